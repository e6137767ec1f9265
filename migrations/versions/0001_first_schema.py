"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


_SEARCH = """
CREATE VIRTUAL TABLE {index} USING fts5 (
    {column}, content="{table}", content_rowid="id", columnsize=0,
    tokenize="unicode61 remove_diacritics 2"
);

CREATE TRIGGER {index}_insert AFTER INSERT ON {table} BEGIN
    INSERT INTO {index} (rowid, {column}) VALUES (new.id, new.{column});
END;

CREATE TRIGGER {index}_delete AFTER DELETE ON {table} BEGIN
    INSERT INTO {index} ({index}, rowid, {column}) VALUES ('delete', old.id, old.{column});
END;

CREATE TRIGGER {index}_update AFTER UPDATE OF {column} ON {table}
WHEN new.{column} != old.{column} BEGIN
    INSERT INTO {index} ({index}, rowid, {column}) VALUES ('delete', old.id, old.{column});
    INSERT INTO {index} (rowid, {column}) VALUES (new.id, new.{column});
END;
"""

# `day` is Python's ordinal of the date. An article's import time does not count as its date.
_DIGESTS = """
CREATE VIEW digest_keys AS
SELECT labels.id AS label_id, model_id, article_id, outlet_id,
    CAST(julianday(substr(published, 1, 10)) - 1721424.5 AS INTEGER) AS day,
    published_source != 'first_seen' OR feed_id IS NOT NULL AS dated
FROM labels JOIN articles ON articles.id = article_id;

CREATE TRIGGER digests_follow
AFTER UPDATE OF outlet_id, published, published_source, feed_id ON articles BEGIN
    UPDATE digests SET (outlet_id, day, dated) = (
        SELECT outlet_id, day, dated FROM digest_keys WHERE label_id = digests.label_id
    )
    WHERE label_id IN (SELECT id FROM labels WHERE article_id = new.id);
END;
"""

_VIEWS = """
CREATE VIEW tenses (bit, name) AS VALUES
    (1, 'present simple'), (2, 'present continuous'), (4, 'present perfect'),
    (8, 'present perfect continuous'), (16, 'past simple'), (32, 'past continuous'),
    (64, 'past perfect'), (128, 'past perfect continuous'), (256, 'future simple'),
    (512, 'future continuous'), (1024, 'future perfect'), (2048, 'future perfect continuous'),
    (4096, 'conditional simple'), (8192, 'conditional continuous'), (16384, 'conditional perfect'),
    (32768, 'conditional perfect continuous'), (65536, 'going-to future');

CREATE VIEW article_labels AS
SELECT labels.id AS label_id, article_id, identity AS model, outlets.name AS outlet, url, title,
    published, shared AS shared_copy, label,
    json_extract(probabilities, '$.left') AS p_left,
    json_extract(probabilities, '$.center') AS p_center,
    json_extract(probabilities, '$.right') AS p_right,
    lean, p_hyperpartisan, topics.name AS topic, knowledge
FROM labels
    JOIN articles ON articles.id = article_id
    JOIN outlets ON outlets.id = outlet_id
    JOIN models ON models.id = model_id
    LEFT JOIN topics ON topics.id = topic_id
WHERE status = 'classified';

CREATE VIEW paragraph_cues AS
SELECT label_id, a.article_id, model, outlet, published, node, paragraph,
    substr(CASE paragraph WHEN 0 THEN title ELSE text END, span_start + 1, span_end - span_start)
        AS text,
    pull, topics.name AS topic, negative, quoted,
    (SELECT group_concat(name, '; ') FROM tenses WHERE bit & cues.tenses) AS tenses
FROM article_labels AS a
    JOIN cues USING (label_id)
    JOIN topics ON topics.id = topic_id
    LEFT JOIN paragraphs ON paragraphs.article_id = a.article_id AND position = paragraph;

CREATE VIEW paragraph_entities AS
SELECT label_id, article_id, model, outlet, published, node, paragraph, name AS entity, negative,
    pull
FROM article_labels
    JOIN cues USING (label_id)
    JOIN mentions USING (label_id, node)
    JOIN entities ON entities.id = entity_id;

CREATE VIEW paragraph_walks AS
SELECT label_id, article_id, model, outlet, published, node, paragraph, name AS walk, weight
FROM article_labels
    JOIN cues USING (label_id)
    JOIN attended_walks USING (label_id, node)
    JOIN walks ON walks.id = walk_id;
"""


def upgrade() -> None:
    _create_tables()
    for script in (
        _SEARCH.format(index="paragraph_search", table="paragraphs", column="text"),
        _SEARCH.format(index="title_search", table="articles", column="title"),
        _DIGESTS,
        _VIEWS,
    ):
        for statement in script.split("\n\n"):
            op.execute(statement.strip())


def _create_tables() -> None:
    op.create_table(
        "entities",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
    )
    op.create_table(
        "models",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("identity", sa.Text(), nullable=False),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.Column("manifest", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("identity"),
    )
    op.create_table(
        "outlets",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("key"),
    )
    op.create_table(
        "servers",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("wait_until", sa.DateTime()),
        sa.Column("robots", sa.Text()),
        sa.Column("robots_read", sa.DateTime()),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "topics",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
    )
    op.create_table(
        "walks",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
    )
    op.create_table(
        "feeds",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("outlet_id", sa.Integer()),
        sa.Column("listed_in", sa.Text()),
        sa.Column("resolved_url", sa.Text()),
        sa.Column("etag", sa.Text()),
        sa.Column("last_modified", sa.Text()),
        sa.Column("body_hash", sa.Text()),
        sa.Column("item_hashes", sa.JSON()),
        sa.Column("last_full_read", sa.DateTime()),
        sa.Column("last_success", sa.DateTime()),
        sa.Column("last_new_item", sa.DateTime()),
        sa.Column("newest_published", sa.DateTime()),
        sa.Column("turned_over", sa.DateTime()),
        sa.Column("failures", sa.Integer(), server_default="0", nullable=False),
        sa.Column("failing_since", sa.DateTime()),
        sa.Column("error", sa.Text()),
        sa.Column("error_is_lasting", sa.Boolean(), server_default="0", nullable=False),
        sa.Column("retry_at", sa.DateTime()),
        sa.ForeignKeyConstraint(["outlet_id"], ["outlets.id"]),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("url"),
    )
    op.create_table(
        "articles",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("outlet_id", sa.Integer(), nullable=False),
        sa.Column("feed_id", sa.Integer()),
        sa.Column("url", sa.Text()),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("published", sa.DateTime(), nullable=False),
        sa.Column("published_source", sa.Text(), nullable=False),
        sa.Column("first_seen", sa.DateTime(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), server_default="", nullable=False),
        sa.Column("text_hash", sa.Text()),
        sa.Column("duplicate_of", sa.Integer()),
        sa.Column("shared", sa.Boolean(), server_default="0", nullable=False),
        sa.Column("pruned", sa.Boolean(), server_default="0", nullable=False),
        sa.ForeignKeyConstraint(["duplicate_of"], ["articles.id"]),
        sa.ForeignKeyConstraint(["feed_id"], ["feeds.id"]),
        sa.ForeignKeyConstraint(["outlet_id"], ["outlets.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_articles_feed_id", "articles", ["feed_id"])
    op.create_index("ix_articles_outlet_published", "articles", ["outlet_id", "published"])
    op.create_index("ix_articles_outlet_site", "articles", ["outlet_id", "site"])
    op.create_index("ix_articles_state", "articles", ["state"])
    op.create_index("ix_articles_text_hash", "articles", ["text_hash"])
    op.create_table(
        "addresses",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("article_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["article_id"], ["articles.id"]),
        sa.PrimaryKeyConstraint("key"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "fingerprints",
        sa.Column("hash", sa.Integer(), nullable=False),
        sa.Column("article_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["article_id"], ["articles.id"]),
        sa.PrimaryKeyConstraint("hash", "article_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "labels",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("article_id", sa.Integer(), nullable=False),
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("label", sa.Text()),
        sa.Column("probabilities", sa.JSON()),
        sa.Column("lean", sa.Float()),
        sa.Column("p_hyperpartisan", sa.Float()),
        sa.Column("topic_id", sa.Integer()),
        sa.Column("knowledge", sa.Text()),
        sa.Column("classified_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["article_id"], ["articles.id"]),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"]),
        sa.ForeignKeyConstraint(["topic_id"], ["topics.id"]),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("article_id", "model_id"),
    )
    op.create_table(
        "paragraphs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("article_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["article_id"], ["articles.id"]),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("article_id", "position"),
    )
    op.create_table(
        "queue",
        sa.Column("article_id", sa.Integer(), nullable=False),
        sa.Column("attempts", sa.Integer(), server_default="0", nullable=False),
        sa.Column("retry_at", sa.DateTime()),
        sa.Column("feed_html", sa.Text()),
        sa.ForeignKeyConstraint(["article_id"], ["articles.id"]),
        sa.PrimaryKeyConstraint("article_id"),
    )
    op.create_table(
        "cues",
        sa.Column("label_id", sa.Integer(), nullable=False),
        sa.Column("node", sa.Integer(), nullable=False),
        sa.Column("paragraph", sa.Integer(), nullable=False),
        sa.Column("span_start", sa.Integer(), nullable=False),
        sa.Column("span_end", sa.Integer(), nullable=False),
        sa.Column("topic_id", sa.Integer(), nullable=False),
        sa.Column("negative", sa.Boolean(), nullable=False),
        sa.Column("quoted", sa.Boolean(), nullable=False),
        sa.Column("tenses", sa.Integer(), nullable=False),
        sa.Column("pull", sa.Float()),
        sa.ForeignKeyConstraint(["label_id"], ["labels.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["topic_id"], ["topics.id"]),
        sa.PrimaryKeyConstraint("label_id", "node"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "attended_walks",
        sa.Column("label_id", sa.Integer(), nullable=False),
        sa.Column("node", sa.Integer(), nullable=False),
        sa.Column("walk_id", sa.Integer(), nullable=False),
        sa.Column("weight", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(
            ["label_id", "node"], ["cues.label_id", "cues.node"], ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["walk_id"], ["walks.id"]),
        sa.PrimaryKeyConstraint("label_id", "node", "walk_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "mentions",
        sa.Column("label_id", sa.Integer(), nullable=False),
        sa.Column("node", sa.Integer(), nullable=False),
        sa.Column("entity_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["entity_id"], ["entities.id"]),
        sa.ForeignKeyConstraint(
            ["label_id", "node"], ["cues.label_id", "cues.node"], ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("label_id", "node", "entity_id"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_mentions_entity_id", "mentions", ["entity_id"])
    op.create_table(
        "digests",
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("outlet_id", sa.Integer(), nullable=False),
        sa.Column("day", sa.Integer(), nullable=False),
        sa.Column("label_id", sa.Integer(), nullable=False),
        sa.Column("dated", sa.Boolean(), nullable=False),
        sa.Column("summary", sa.LargeBinary(), nullable=False),
        sa.Column("mentions", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["label_id"], ["labels.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("model_id", "outlet_id", "day", "label_id"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_digests_label_id", "digests", ["label_id"])
    op.create_table(
        "alerts",
        sa.Column("outlet_id", sa.Integer(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.ForeignKeyConstraint(["outlet_id"], ["outlets.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("outlet_id", "subject", "day"),
        sqlite_with_rowid=False,
    )
