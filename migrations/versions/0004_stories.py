"""Add stories. The next `classify` assigns the articles that are already stored."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_COPY_STORY_TO_DIGESTS = """
CREATE TRIGGER digests_follow_story AFTER INSERT ON story_articles
WHEN new.story_id IS NOT NULL BEGIN
    UPDATE digests SET story_id = new.story_id
    WHERE label_id IN (SELECT id FROM labels WHERE article_id = new.article_id);
END
"""


def upgrade() -> None:
    op.create_table(
        "stories",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("title", sa.Text, nullable=False),
    )
    op.create_table(
        "story_articles",
        _make_reference("article_id", "articles.id", "CASCADE", primary_key=True),
        _make_reference("story_id", "stories.id", index=True),
    )
    op.create_table(
        "story_centroids",
        sa.Column("id", sa.Integer, primary_key=True),
        _make_reference("story_id", "stories.id"),
        _make_reference("article_id", "articles.id", "CASCADE", index=True),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("article_count", sa.Integer, nullable=False),
        sa.Column("day", sa.Integer, nullable=False, index=True),
        sa.Column("mean_day", sa.Float, nullable=False),
        _make_reference("model_id", "models.id", "SET NULL"),
        sa.Column("terms", sa.LargeBinary, nullable=False),
        sa.Column("embedding", sa.LargeBinary),
    )
    op.create_table(
        "story_terms",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("counts", sa.LargeBinary, nullable=False),
    )
    op.add_column("digests", sa.Column("story_id", sa.Integer))
    op.execute(_COPY_STORY_TO_DIGESTS.strip())


def _make_reference(
    name: str,
    target: str,
    ondelete: str | None = None,
    *,
    primary_key: bool = False,
    index: bool = False,
) -> sa.Column:
    foreign_key = sa.ForeignKey(target, ondelete=ondelete)
    return sa.Column(name, sa.Integer, foreign_key, primary_key=primary_key, index=index)
