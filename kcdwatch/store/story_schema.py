"""The tables of stories. They are shared by all models."""

from sqlalchemy import Column, Float, ForeignKey, Integer, LargeBinary, Table, Text

from kcdwatch.store.schema import metadata

stories = Table(
    "stories",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("title", Text, nullable=False),
)

# One row per processed article. `story_id` is null until another article reports the same event.
story_articles = Table(
    "story_articles",
    metadata,
    Column("article_id", ForeignKey("articles.id", ondelete="CASCADE"), primary_key=True),
    Column("story_id", ForeignKey("stories.id"), index=True),
)

# See kcdwatch.types.StoryCentroid. An update replaces the row, so ids are in order of last update.
story_centroids = Table(
    "story_centroids",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("story_id", ForeignKey("stories.id")),
    Column("article_id", ForeignKey("articles.id", ondelete="CASCADE"), index=True),
    Column("title", Text, nullable=False),
    Column("article_count", Integer, nullable=False),
    Column("day", Integer, nullable=False, index=True),
    Column("mean_day", Float, nullable=False),
    Column("model_id", ForeignKey("models.id", ondelete="SET NULL")),
    Column("terms", LargeBinary, nullable=False),
    Column("embedding", LargeBinary),
)

# A single row: the packed document frequencies of recent articles.
story_terms = Table(
    "story_terms",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("counts", LargeBinary, nullable=False),
)
