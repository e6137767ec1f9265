"""The current tables. docs/database.md describes them; migrations/ creates them.

The migrations also hold the views, the full-text indexes and the triggers.
"""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Date,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)


class UtcDateTime(TypeDecorator[datetime]):
    """SQLAlchemy drops a zone's offset, so values are converted to UTC and loaded as UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


metadata = MetaData()

outlets = Table(
    "outlets",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
)

# The keys that an outlet had before it was renamed, and those of the outlets merged into it.
outlet_aliases = Table(
    "outlet_aliases",
    metadata,
    Column("key", Text, primary_key=True),
    Column("outlet_id", ForeignKey("outlets.id"), nullable=False),
)

feeds = Table(
    "feeds",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("url", Text, nullable=False, unique=True),
    Column("outlet_id", ForeignKey("outlets.id")),
    Column("listed_in", Text),
    Column("resolved_url", Text),
    Column("etag", Text),
    Column("last_modified", Text),
    Column("body_hash", Text),
    Column("item_hashes", JSON),
    Column("last_full_read", UtcDateTime),
    Column("last_success", UtcDateTime),
    Column("last_new_item", UtcDateTime),
    Column("newest_published", UtcDateTime),
    Column("turned_over", UtcDateTime),
    Column("failures", Integer, nullable=False, server_default="0"),
    Column("failing_since", UtcDateTime),
    Column("error", Text),
    Column("error_is_lasting", Boolean, nullable=False, server_default="0"),
    Column("retry_at", UtcDateTime),
    Column("home_url", Text),
    Column("final_url", Text),
    Column("moved_to", Text),
    Column("entry_hashes", JSON),
    Column("refusal_warned", Boolean, nullable=False, server_default="0"),
    # Of its latest text that proved to be an excerpt of the page.
    Column("excerpt_word_count", Integer),
)

servers = Table(
    "servers",
    metadata,
    Column("name", Text, primary_key=True),
    Column("wait_until", UtcDateTime),
    Column("robots", Text),
    Column("robots_read", UtcDateTime),
)

articles = Table(
    "articles",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("outlet_id", ForeignKey("outlets.id"), nullable=False),
    Column("feed_id", ForeignKey("feeds.id"), index=True),
    Column("url", Text),
    Column("site", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("published", UtcDateTime, nullable=False),
    Column("published_source", Text, nullable=False),
    Column("first_seen", UtcDateTime, nullable=False),
    Column("state", Text, nullable=False, index=True),
    Column("detail", Text, nullable=False, server_default=""),
    Column("text_hash", Text, index=True),
    Column("duplicate_of", ForeignKey("articles.id")),
    Column("guid", Text),
    Column("source_url", Text),
    Column("refused", Boolean, nullable=False, server_default="0"),
    Column("shared", Boolean, nullable=False, server_default="0"),
    Column("pruned", Boolean, nullable=False, server_default="0"),
    Index("ix_articles_outlet_published", "outlet_id", "published"),
    Index("ix_articles_outlet_site", "outlet_id", "site"),
)

imported_rows = Table(
    "imported_rows",
    metadata,
    Column("article_id", ForeignKey("articles.id"), primary_key=True),
    Column("file", Text, nullable=False),
    Column("metadata", JSON, nullable=False),
)

# An article's outlet before a rename in the feed list, so that the rename can be reverted.
former_outlets = Table(
    "former_outlets",
    metadata,
    Column("article_id", ForeignKey("articles.id"), primary_key=True),
    Column("outlet_id", ForeignKey("outlets.id"), nullable=False),
)

addresses = Table(
    "addresses",
    metadata,
    Column("key", Text, primary_key=True),
    Column("article_id", ForeignKey("articles.id"), nullable=False),
    sqlite_with_rowid=False,
)

queue = Table(
    "queue",
    metadata,
    Column("article_id", ForeignKey("articles.id"), primary_key=True),
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("retry_at", UtcDateTime),
    Column("feed_html", Text),
    # The article that had this item's link before.
    Column("predecessor_id", Integer),
    Column("prefers_page_date", Boolean, nullable=False, server_default="0"),
    # A newer item has taken the link, so that only `feed_html` can supply the text.
    Column("superseded", Boolean, nullable=False, server_default="0"),
)

paragraphs = Table(
    "paragraphs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("article_id", ForeignKey("articles.id"), nullable=False),
    Column("position", Integer, nullable=False),
    Column("text", Text, nullable=False),
    UniqueConstraint("article_id", "position"),
)

fingerprints = Table(
    "fingerprints",
    metadata,
    Column("hash", Integer, primary_key=True),
    Column("article_id", ForeignKey("articles.id"), primary_key=True),
    sqlite_with_rowid=False,
)

models = Table(
    "models",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("identity", Text, nullable=False, unique=True),
    Column("labels", JSON, nullable=False),
    Column("manifest", JSON, nullable=False),
)

labels = Table(
    "labels",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("article_id", ForeignKey("articles.id"), nullable=False),
    Column("model_id", ForeignKey("models.id"), nullable=False),
    Column("status", Text, nullable=False),
    Column("label", Text),
    Column("probabilities", JSON(none_as_null=True)),
    Column("lean", Float),
    Column("p_hyperpartisan", Float),
    Column("topic_id", ForeignKey("topics.id")),
    Column("knowledge", Text),
    Column("classified_at", UtcDateTime, nullable=False),
    Column("gate_logit", Float),
    UniqueConstraint("article_id", "model_id"),
)

topics, entities, walks = (
    Table(
        name,
        metadata,
        Column("id", Integer, primary_key=True),
        Column("name", Text, nullable=False, unique=True),
    )
    for name in ("topics", "entities", "walks")
)

cues = Table(
    "cues",
    metadata,
    Column("label_id", ForeignKey("labels.id", ondelete="CASCADE"), primary_key=True),
    Column("node", Integer, primary_key=True),
    Column("paragraph", Integer, nullable=False),
    Column("span_start", Integer, nullable=False),
    Column("span_end", Integer, nullable=False),
    Column("topic_id", ForeignKey("topics.id"), nullable=False),
    Column("negative", Boolean, nullable=False),
    Column("quoted", Boolean, nullable=False),
    Column("tenses", Integer, nullable=False),
    Column("pull", Float),
    sqlite_with_rowid=False,
)

mentions = Table(
    "mentions",
    metadata,
    Column("label_id", Integer, primary_key=True),
    Column("node", Integer, primary_key=True),
    Column("entity_id", ForeignKey("entities.id"), primary_key=True, index=True),
    ForeignKeyConstraint(["label_id", "node"], ["cues.label_id", "cues.node"], ondelete="CASCADE"),
    sqlite_with_rowid=False,
)

attended_walks = Table(
    "attended_walks",
    metadata,
    Column("label_id", Integer, primary_key=True),
    Column("node", Integer, primary_key=True),
    Column("walk_id", ForeignKey("walks.id"), primary_key=True),
    Column("weight", Float, nullable=False),
    ForeignKeyConstraint(["label_id", "node"], ["cues.label_id", "cues.node"], ondelete="CASCADE"),
    sqlite_with_rowid=False,
)

# One packed row per label, clustered in a report's scan order. See label_summaries.py.
digests = Table(
    "digests",
    metadata,
    Column("model_id", Integer, primary_key=True),
    Column("outlet_id", Integer, primary_key=True),
    Column("day", Integer, primary_key=True),
    Column("label_id", ForeignKey("labels.id", ondelete="CASCADE"), primary_key=True),
    Column("dated", Boolean, nullable=False),
    Column("summary", LargeBinary, nullable=False),
    Column("mentions", LargeBinary, nullable=False),
    # A copy of story_articles.story_id, which a trigger updates.
    Column("story_id", Integer),
    Index("ix_digests_label_id", "label_id"),
    sqlite_with_rowid=False,
)

alerts = Table(
    "alerts",
    metadata,
    Column("outlet_id", ForeignKey("outlets.id", ondelete="CASCADE"), primary_key=True),
    Column("subject", Text, primary_key=True),
    Column("day", Date, primary_key=True),
    sqlite_with_rowid=False,
)
