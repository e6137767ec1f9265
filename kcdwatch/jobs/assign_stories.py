"""The database step of story assignment."""

from collections.abc import Mapping, Sequence
from itertools import batched

from sqlalchemy import Connection

from kcdwatch.io.terminal import show_progress
from kcdwatch.store import stories
from kcdwatch.store.database import Database
from kcdwatch.store.texts import get_texts
from kcdwatch.stories.assignment import assign_articles, build_article_centroid
from kcdwatch.stories.features import StoryFeatures, extract_features
from kcdwatch.stories.similarity import MAX_GAP_DAYS
from kcdwatch.stories.vectors import DocumentFrequencies

BATCH_SIZE = 1000
# A batch is compared with at most this many stored centroids, which bounds the cost per article.
MAX_STORED_CENTROIDS = 20_000


class StoryWriter:
    """Buffers articles, since a larger batch is clustered both faster and more accurately.

    Articles that are still buffered when the process is killed are left to `backfill_stories`.
    """

    def __init__(self, database: Database, model_id: int | None = None) -> None:
        """`model_id` identifies the model that computes the embeddings, if there are any."""
        self.database, self.model_id = database, model_id
        self.buffer: dict[int, StoryFeatures] = {}

    def add_articles(self, features: Mapping[int, StoryFeatures]) -> None:
        """`features` is keyed by article id. An article that was assigned before is ignored."""
        self.buffer.update(features)
        if len(self.buffer) >= BATCH_SIZE:
            self.flush()

    def add_stored_articles(self, embeddings: Mapping[int, Sequence[float] | None]) -> None:
        """Extract the features from the stored texts. `embeddings` is keyed by article id."""
        with self.database.begin_read() as connection:
            texts = get_texts(connection, [*stories.get_unassigned_days(connection, embeddings)])
        self.add_articles({key: extract_features(texts[key], embeddings[key]) for key in texts})

    def flush(self) -> None:
        with self.database.begin_write() as connection:
            days = stories.get_unassigned_days(connection, self.buffer)
            for is_dated in (True, False):
                if batch := {key: day for key, day in days.items() if bool(day) == is_dated}:
                    self._assign_batch(connection, batch)
        self.buffer.clear()

    def _assign_batch(self, connection: Connection, days: Mapping[int, int]) -> None:
        frequencies = DocumentFrequencies(stories.get_term_counts(connection))
        frequencies.add_articles([self.buffer[article_id] for article_id in days])
        idf = frequencies.compute_idf()
        articles = [
            build_article_centroid(article_id, day, self.buffer[article_id], idf)
            for article_id, day in days.items()
        ]
        nearby_days = _get_nearby_days(set(days.values()))
        stored = stories.get_centroids(connection, nearby_days, self.model_id, MAX_STORED_CENTROIDS)
        stories.save_centroids(connection, assign_articles(articles, stored, idf), self.model_id)
        stories.save_term_counts(connection, frequencies.pack())


def _get_nearby_days(days: set[int]) -> set[int] | None:
    """Day 0 means undated, which is near every day. None stands for all days."""
    if 0 in days:
        return None
    return {0} | {day + gap for day in days for gap in range(1 - MAX_GAP_DAYS, MAX_GAP_DAYS)}


def backfill_stories(database: Database, article_ids: Sequence[int], model_id: int | None) -> None:
    """Assign articles from their stored text, without embeddings."""
    writer = StoryWriter(database, model_id)
    with show_progress("Assigning stories", len(article_ids)) as advance:
        for batch in batched(article_ids, BATCH_SIZE):
            writer.add_stored_articles(dict.fromkeys(batch))
            advance(len(batch))
        writer.flush()
