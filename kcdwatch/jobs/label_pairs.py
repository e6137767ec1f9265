"""Pair each of the user's labels with the model's label for the same article."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

from kcdwatch.bundle.manifest import Manifest
from kcdwatch.config import ClassifySettings
from kcdwatch.errors import KcdwatchError
from kcdwatch.ingest.labelled_rows import LabelledRow
from kcdwatch.io.status_text import format_status_counts
from kcdwatch.io.terminal import show_progress
from kcdwatch.store.articles import find_article, get_texts
from kcdwatch.store.database import Database
from kcdwatch.store.labels import CLASSIFIED, find_stored_model
from kcdwatch.store.selection import PENDING, ArticleFilter, get_label_rows
from kcdwatch.types import Article, ArticleState, LabelPair
from kcdwatch.urls import get_site, is_url_like

BATCH_ARTICLES = 256


@dataclass(slots=True)
class _Outcome:
    """The model's result for one row. It has `article` while `status` is PENDING."""

    status: str
    # Equal for rows of the same article.
    key: object = None
    label: str | None = None
    article: Article | None = None
    url: str = ""
    outlet: str = ""


def pair_labels(
    rows: Sequence[LabelledRow], database_path: Path, settings: ClassifySettings, manifest: Manifest
) -> tuple[list[LabelPair], dict[str, int]]:
    """Return the pairs, and the count of the other rows by status. Nothing is stored."""
    labelled_rows = [row for row in rows if row.label]
    references = {row.url or row.id for row in labelled_rows if row.article is None} - {""}
    stored = _read_stored_outcomes(database_path, references, manifest.identity)
    outcomes = [
        _Outcome(PENDING, row.article.text, article=row.article)
        if row.article
        else stored.get(row.url or row.id, _Outcome("no_text"))
        for row in labelled_rows
    ]
    _predict_pending([outcome for outcome in outcomes if outcome.status == PENDING], settings)
    pairs, unscored = [], Counter({"no_label": len(rows) - len(labelled_rows)})
    article_numbers: dict[object, int] = {}
    for row, outcome in zip(labelled_rows, outcomes, strict=True):
        if outcome.status != CLASSIFIED or outcome.label is None:
            unscored[outcome.status] += 1
            continue
        url = row.url or outcome.url
        site = get_site(url) if is_url_like(url) else ""
        pairs.append(
            LabelPair(
                expected=row.label,
                predicted=outcome.label,
                article=article_numbers.setdefault(outcome.key, len(article_numbers)),
                outlet=outcome.outlet or row.outlet or site,
                is_training_site=site in manifest.sites,
            )
        )
    if not pairs:
        raise KcdwatchError(f"No row could be scored: {format_status_counts(unscored)}.")
    return pairs, dict(+unscored)


def _read_stored_outcomes(
    database_path: Path, references: set[str], identity: str
) -> Mapping[str, _Outcome]:
    """Return the outcome for each id or URL in `references`."""
    if not references:
        return {}
    outcomes: dict[int | None, _Outcome] = {None: _Outcome("not_stored")}
    with Database(database_path, create=False) as database, database.begin_read() as connection:
        model = find_stored_model(connection, identity)
        article_filter = ArticleFilter(model.id if model else None)
        article_ids = {reference: find_article(connection, reference) for reference in references}
        for batch in batched(filter(None, set(article_ids.values())), BATCH_ARTICLES):
            rows = get_label_rows(connection, article_filter, batch)
            texts = get_texts(connection, [row.id for row in rows if row.status == PENDING])
            for row in rows:
                article = Article(ArticleState.STORED, texts[row.id]) if row.id in texts else None
                outcomes[row.id] = _Outcome(
                    row.status, row.id, row.label, article, row.url or "", row.outlet
                )
    return {reference: outcomes[article_id] for reference, article_id in article_ids.items()}


def _predict_pending(outcomes: Sequence[_Outcome], settings: ClassifySettings) -> None:
    """Set the `status` and `label` of each of `outcomes`."""
    if not outcomes:
        return
    from kcdwatch.jobs.predict_texts import Model

    model = Model(settings)
    with show_progress("Classifying", len(outcomes)) as advance:
        for batch in batched(outcomes, BATCH_ARTICLES):
            articles = [outcome.article for outcome in batch if outcome.article]
            for outcome, prediction in zip(batch, model.predict_articles(articles), strict=True):
                outcome.status, outcome.label = prediction.status, prediction.label
            advance(len(batch))
