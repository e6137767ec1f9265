"""The public functions. Each imports what it needs when called, so `import kcdwatch` is quick.

In every function, `database` is the path of the SQLite file and `config` that of a settings file.
Where one is None, it is found as the command line finds it. Other parameters that are None take
their value from the settings.
"""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from math import inf
from operator import index
from os import PathLike, fspath
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack, get_args

from kcdwatch.errors import UsageError
from kcdwatch.jobs.results import ClassifyResult, FetchResult, ImportResult
from kcdwatch.types import DateOrder, Device

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from kcdwatch.config import ClassifySettings, Settings
    from kcdwatch.jobs.predict_texts import Model
    from kcdwatch.report.analysis.query import ReportQuery
    from kcdwatch.report.story_types import StoryDetail, StoryReport
    from kcdwatch.report.types import Report

StrPath = str | PathLike[str]
SharedCopy = Literal["include", "exclude", "only"]
RetryStatus = Literal[
    "failed", "teaser", "not_article", "robots", "pending_retry", "not_english", "too_large"
]
TrendUnit = Literal["day", "week", "month"]


class ReportFilters(TypedDict, total=False):
    """The filters of `kcdwatch report`, named like its options."""

    outlet: str | Sequence[str] | None
    group: str | Sequence[str] | None
    since: date | str | None
    until: date | str | None
    topic: str | Sequence[str] | None
    entity: str | Sequence[str] | None
    words: str | Sequence[str] | None
    story: int | Sequence[int] | None
    shared_copy: SharedCopy
    model: StrPath | None


def load_model(
    model: StrPath | None = None, device: Device | None = None, *, config: StrPath | None = None
) -> "Model":
    """Load `model`, a bundled model's name or a model directory, onto `device`."""
    settings = _override_classify_settings(_load_settings(None, config), model, device)
    from kcdwatch.jobs.predict_texts import Model

    return Model(settings)


def fetch_feeds(
    database: StrPath | None = None, feeds: StrPath | None = None, *, config: StrPath | None = None
) -> FetchResult:
    """Store the new articles of the feed list at the path `feeds`.

    Raises:
        KcdwatchError: If every feed failed.
    """
    from kcdwatch.jobs.fetch import fetch_articles

    settings = _load_settings(database, config)
    feed_list = Path(feeds or settings.fetch.feeds).expanduser()
    with _hide_main_module():
        return fetch_articles(settings.database, feed_list, settings.fetch)


def retry_articles(
    database: StrPath | None = None,
    *,
    outlet: str | Sequence[str] | None = None,
    since: date | str | None = None,
    until: date | str | None = None,
    status: str | Sequence[str] | None = None,
    config: StrPath | None = None,
) -> int:
    """Queue the items that gave no article for the next `fetch_feeds`, and return their number."""
    from kcdwatch.jobs.retry import queue_retries

    statuses = [status] if isinstance(status, str) else list(status or ())
    for name in statuses:
        _check_choice("status", name, RetryStatus)
    return queue_retries(
        _load_settings(database, config),
        outlet_names=_normalize_filter("outlet", outlet) or (),
        since=_normalize_filter("since", since),
        until=_normalize_filter("until", until),
        statuses=statuses,
    )


def import_articles(
    database: StrPath | None,
    paths: StrPath | Iterable[StrPath],
    *,
    outlet: str | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    config: StrPath | None = None,
) -> ImportResult:
    """Store the articles in the files or directories `paths`.

    Args:
        outlet: The outlet of the articles that name none.
        columns: Maps "text", "title", "url", "outlet" or "published" to a column's name.
        date_order: The order of day, month and year in numeric dates. By default it is inferred.
    """
    from kcdwatch.jobs.importing import ImportOptions, import_files

    paths = [paths] if isinstance(paths, str | PathLike) else paths
    _check_choice("date_order", date_order, DateOrder)
    options = ImportOptions(outlet, columns or {}, date_order)
    with _hide_main_module():
        return import_files(_load_settings(database, config).database, [*map(Path, paths)], options)


def classify_articles(
    database: StrPath | None = None,
    *,
    model: StrPath | None = None,
    device: Device | None = None,
    limit: int | None = None,
    relabel: bool = False,
    relabel_seconds: float = inf,
    config: StrPath | None = None,
) -> ClassifyResult:
    """Label the stored articles that `model` has not processed, newest first.

    Args:
        limit: The maximum number of articles.
        relabel: Also process articles that failed, or were labelled with another knowledge graph.
        relabel_seconds: The time budget for articles that already have a label from any model.
    """
    from kcdwatch.jobs import classify

    if limit is not None and limit < 0:
        raise UsageError(f"limit must be 0 or more, not {limit}.")
    settings = _load_settings(database, config)
    classify_settings = _override_classify_settings(settings, model, device)
    limits = classify.ClassifyLimits(limit, relabel, relabel_seconds)
    with _hide_main_module():
        return classify.classify_articles(settings.database, classify_settings, limits)


def build_report(
    database: StrPath | None = None,
    *,
    by: TrendUnit | None = None,
    all_rows: bool = False,
    min_articles: int = 0,
    config: StrPath | None = None,
    **filters: Unpack[ReportFilters],
) -> "Report":
    """Compute the statistics of `kcdwatch report`, with trends in steps of `by`.

    With `all_rows`, an outlet lists all its topics, entities and walks, not only the commonest.
    Outlets with under `min_articles` classified articles are left out.
    """
    from kcdwatch.report.analysis.compute import compute_report

    _check_choice("by", by, TrendUnit)
    with open_query(database, config=config, **filters) as (connection, report_query):
        return compute_report(connection, report_query, by, all_rows, min_articles)


def list_stories(
    database: StrPath | None = None,
    *,
    limit: int | None = None,
    config: StrPath | None = None,
    **filters: Unpack[ReportFilters],
) -> "StoryReport":
    """Compute the result of `kcdwatch stories`: the `limit` largest stories and blind spots."""
    from kcdwatch.report.analysis.stories import compute_stories

    if limit is not None and limit < 1:
        raise UsageError(f"limit must be 1 or more, not {limit}.")
    with open_query(database, config=config, **filters) as (connection, query):
        return compute_stories(connection, query, _load_settings(database, config), limit)


def get_story(
    database: StrPath | None,
    story_id: int,
    *,
    model: StrPath | None = None,
    config: StrPath | None = None,
) -> "StoryDetail":
    """Compute the result of `kcdwatch story`. Raises KcdwatchError if `story_id` is unknown."""
    from kcdwatch.report.analysis.story_detail import compute_story_detail

    with open_query(database, config=config, story=[story_id], model=model) as (connection, query):
        return compute_story_detail(connection, query, _load_settings(database, config))


@contextmanager
def open_query(
    database: StrPath | None, *, config: StrPath | None, **filters: Unpack[ReportFilters]
) -> Iterator[tuple["Connection", "ReportQuery"]]:
    """Yield a read transaction and the resolved `filters`. For kcdwatch's own commands."""
    from kcdwatch.report.analysis.query import resolve_query
    from kcdwatch.store.database import Database

    settings = _load_settings(database, config)
    arguments = {name: _normalize_filter(name, value) for name, value in filters.items()}
    arguments["model"] = fspath(filters.get("model") or settings.classify.model)
    with Database(settings.database, create=False) as store, store.begin_read() as connection:
        yield connection, resolve_query(connection, settings.aliases, settings.groups, **arguments)


def _normalize_filter(name: str, value: Any) -> Any:
    if name == "shared_copy":
        _check_choice(name, value, SharedCopy)
    if name in ("outlet", "group", "topic", "entity", "words") and value is not None:
        return [value] if isinstance(value, str) else list(value)
    if name == "story" and value is not None:
        try:
            return [*map(index, value if isinstance(value, Iterable) else [value])]
        except TypeError as error:
            raise UsageError(f"story must be one or more integer ids: {value!r}.") from error
    if name in ("since", "until"):
        return _parse_day(name, value)
    return value


def _parse_day(name: str, value: date | str | None) -> date | None:
    if value is None:
        return None
    from kcdwatch.ingest.dates import parse_day

    try:
        # str() also covers a date, a datetime and a pandas Timestamp.
        return parse_day(str(value))
    except ValueError as error:
        raise UsageError(f"{name}: {error}.") from error


def _check_choice(name: str, value: object, literal_type: object) -> None:
    if value not in (None, *get_args(literal_type)):
        raise UsageError(f"{name} must be one of {', '.join(get_args(literal_type))}: {value!r}.")


def _load_settings(database: StrPath | None, config: StrPath | None) -> "Settings":
    from kcdwatch.config import load_settings

    return load_settings(Path(config) if config else None, Path(database) if database else None)


def _override_classify_settings(
    settings: "Settings", model: StrPath | None, device: Device | None
) -> "ClassifySettings":
    _check_choice("device", device, Device)
    defaults = settings.classify
    overrides = {"model": fspath(model or defaults.model), "device": device or defaults.device}
    return defaults.model_copy(update=overrides)


@contextmanager
def _hide_main_module() -> Iterator[None]:
    """Keep worker processes from running the caller's script again, as they do on start-up."""
    main_module = sys.modules["__main__"]
    sys.modules["__main__"] = ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main_module
