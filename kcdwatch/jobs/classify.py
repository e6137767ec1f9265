"""Label the stored articles that the model has not processed, with a commit per chunk."""

import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import batched, takewhile
from math import inf
from pathlib import Path
from time import perf_counter

from kcdwatch.bundle.checksums import read_graph
from kcdwatch.bundle.manifest import find_model_directory, read_manifest
from kcdwatch.config import ClassifySettings
from kcdwatch.io.status_text import format_status_counts
from kcdwatch.io.terminal import show_progress
from kcdwatch.jobs.results import ClassifyResult
from kcdwatch.knowledge.edits import read_overlay
from kcdwatch.store import articles, labels, stories
from kcdwatch.store.database import Database
from kcdwatch.store.labels import PendingArticle
from kcdwatch.types import ArticleText, Prediction

logger = logging.getLogger(__name__)

# Upper bounds on a chunk, which is one transaction.
CHUNK_ARTICLES = 64
CHUNK_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class ClassifyLimits:
    """Selects the articles that one run processes."""

    limit: int | None = None
    # Include the articles that failed, or that the model labelled with another knowledge graph.
    relabel: bool = False
    # The time budget for articles that already have a label. It does not apply to new articles.
    relabel_seconds: float = inf


def classify_articles(
    database_path: Path, settings: ClassifySettings, limits: ClassifyLimits
) -> ClassifyResult:
    model_directory = find_model_directory(settings.model)
    manifest = read_manifest(model_directory)
    get_overlay = cache(
        lambda: read_overlay(settings.knowledge, read_graph(model_directory, manifest))
    )
    with Database(database_path) as database, database.try_lock("classify") as lock_acquired:
        if not lock_acquired:
            return ClassifyResult(manifest.identity, skipped=True)
        with database.begin_read() as connection:
            graph_identity = get_overlay().identity if limits.relabel else None
            pending_articles = labels.get_unlabelled_articles(
                connection, manifest.identity, limits.limit, graph_identity
            )
        if not pending_articles:
            logger.info("Nothing to classify.")
            _assign_remaining_stories(database, manifest.identity)
            return ClassifyResult(manifest.identity)
        limit_kernel_caches()
        # PyTorch takes seconds to import, and most runs from cron do not need it.
        from kcdwatch.jobs.assign_stories import StoryWriter
        from kcdwatch.jobs.prediction_pool import (
            PredictorSpec,
            predict_chunk,
            predict_in_pool,
            select_storable_results,
        )

        spec = PredictorSpec(model_directory, settings.device, get_overlay())
        graph_identity = spec.overlay.identity
        pending_count = len(pending_articles)
        logger.info(
            "Classifying %d articles with %s on %s.", pending_count, manifest.identity, spec.device
        )
        worker_count = settings.workers or spec.choose_worker_count(pending_count)
        # Loaded even with a pool, so that the download and the overlay's walks happen only once.
        predict = spec.load_predictor()
        with database.begin_write() as connection:
            model_id = labels.register_model(
                connection, manifest.identity, manifest.labels, manifest.model_dump(mode="json")
            )
        story_writer = StoryWriter(database, model_id)
        status_counts = Counter[str]()
        start_time = perf_counter()
        with show_progress("Classifying", pending_count) as advance:
            text_hashes = {article.id: article.text_hash for article in pending_articles}
            chunks = _iter_chunks_by_priority(database, pending_articles, limits.relabel_seconds)
            chunk_results = (
                (predict_chunk(predict, chunk) for chunk in chunks)
                if worker_count == 1
                else predict_in_pool(chunks, spec, worker_count)
            )
            for results in map(select_storable_results, chunk_results):
                with database.begin_write() as connection:
                    results = labels.drop_outdated(connection, results, text_hashes)
                    labels.save_predictions(connection, model_id, results, graph_identity)
                story_writer.add_stored_articles(
                    {
                        article_id: result.embedding if isinstance(result, Prediction) else None
                        for article_id, result in results.items()
                    }
                )
                status_counts.update(result.status for result in results.values())
                advance(len(results))
        story_writer.flush()
        seconds = perf_counter() - start_time
        _assign_remaining_stories(database, manifest.identity)
    processed_count = status_counts.total()
    logger.info(
        "Read %d articles in %.1f s (%.1f a second): %s.",
        processed_count,
        seconds,
        processed_count / seconds,
        format_status_counts(status_counts),
    )
    if processed_count < pending_count:
        logger.info("%d are left for the next run.", pending_count - processed_count)
    return ClassifyResult(manifest.identity, dict(status_counts))


def _assign_remaining_stories(database: Database, model_identity: str) -> None:
    """Assign the articles that an earlier release or an interrupted run has labelled."""
    with database.begin_read() as connection:
        article_ids = stories.get_unassigned_articles(connection)
        model = labels.find_stored_model(connection, model_identity)
    if article_ids:
        from kcdwatch.jobs.assign_stories import backfill_stories

        logger.info("Assigning %d labelled articles to stories.", len(article_ids))
        backfill_stories(database, article_ids, model.id if model else None)


def limit_kernel_caches() -> None:
    """By default, oneDNN caches a kernel for each of 1,024 batch shapes, which takes 400 MB."""
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "32")


def _iter_chunks_by_priority(
    database: Database, pending_articles: Sequence[PendingArticle], relabel_seconds: float
) -> Iterator[dict[int, ArticleText]]:
    """Yield all articles without a label, then the others until `relabel_seconds` have elapsed."""
    new_ids = [article.id for article in pending_articles if not article.has_label]
    relabel_ids = [article.id for article in pending_articles if article.has_label]
    yield from _iter_chunks(database, new_ids)
    deadline = perf_counter() + relabel_seconds
    yield from takewhile(lambda _: perf_counter() < deadline, _iter_chunks(database, relabel_ids))


def _iter_chunks(
    database: Database, article_ids: Sequence[int]
) -> Iterator[dict[int, ArticleText]]:
    for batch_ids in batched(article_ids, CHUNK_ARTICLES):
        with database.begin_read() as connection:
            texts = articles.get_texts(connection, batch_ids)
        chunk: dict[int, ArticleText] = {}
        character_count = 0
        for article_id, text in texts.items():
            if text.paragraphs:  # A concurrent `prune` may have deleted them.
                chunk[article_id] = text
                character_count += sum(map(len, text.paragraphs))
            if character_count >= CHUNK_CHARACTERS:
                yield chunk
                chunk, character_count = {}, 0
        if chunk:
            yield chunk
