"""Read a user's labelled corpus."""

import logging
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from kcdwatch.errors import UsageError
from kcdwatch.ingest.cells import extract_row_blocks, get_cell_text
from kcdwatch.ingest.columns import ColumnMapping
from kcdwatch.ingest.json_rows import InvalidRow
from kcdwatch.ingest.labelled_rows import normalize_label
from kcdwatch.ingest.rows import iter_rows
from kcdwatch.ingest.validation import is_too_large
from kcdwatch.paragraphs import clean_article
from kcdwatch.presets import Preset
from kcdwatch.training.cache import compute_digest
from kcdwatch.training.data.corpora import TASK_LABELS, Example
from kcdwatch.types import ArticleText
from kcdwatch.urls import get_site, is_url_like, normalize_name

logger = logging.getLogger(__name__)

DEFAULT_FOLD_COUNT = 5
MAX_FOLDS = 20
MAX_LABELS = 20
MAX_ARTICLES = 200_000
MAX_LABEL_CHARACTERS = 40
MIN_ARTICLES_PER_LABEL = 10
MIN_TRAINING_STEPS = 250
MAX_EPOCHS = 20
# Its hash determines an article's fold, so this literal must never change.
_GROUP_KEY = "Text(title={!r}, paragraphs={!r})"


class CorpusEntry(NamedTuple):
    id: str
    text: ArticleText
    label: str
    outlet: str
    site: str
    fold: str


def read_corpus(path: Path) -> tuple[str, tuple[str, ...], list[Example]]:
    """Return the task name, its labels and the examples. Any invalid row raises UsageError."""
    entries = _read_entries(path)
    counts = Counter(entry.label for entry in entries)
    if not 2 <= len(counts) <= MAX_LABELS:
        raise UsageError(f"{path} has {len(counts)} labels, and needs from 2 to {MAX_LABELS}.")
    rarest_label, count = counts.most_common()[-1]
    if count < MIN_ARTICLES_PER_LABEL:
        first_id = next(entry.id for entry in entries if entry.label == rarest_label)
        raise UsageError(
            f"{path}: article {first_id} is labelled '{rarest_label}', which only {count} are. "
            f"A label needs {MIN_ARTICLES_PER_LABEL}."
        )
    matching_tasks = (task for task in TASK_LABELS.items() if set(task[1]) == counts.keys())
    task, labels = next(matching_tasks, ("label", tuple(sorted(counts))))
    groups = _assign_groups(entries)
    folds = _parse_folds(entries, path) or _assign_folds(entries, groups)
    examples = [
        Example(e.id, task, labels.index(e.label), e.text, e.site, group, fold, scored=True)
        for e, group, fold in zip(entries, groups, folds, strict=True)
    ]
    for label_index, label in enumerate(labels):
        if len({example.fold for example in examples if example.label == label_index}) < 2:
            raise UsageError(f"{path} has all its '{label}' articles in one fold.")
    return task, labels, examples


def scale_epochs(preset: Preset, article_count: int) -> Preset:
    """Increase the epoch count so that a small corpus gets about MIN_TRAINING_STEPS steps."""
    if preset.fit.stop_epochs:
        return preset
    epochs = min(MAX_EPOCHS, MIN_TRAINING_STEPS * preset.fit.batch_size // article_count)
    return preset.apply_overrides({"fit.epochs": max(preset.fit.epochs, epochs)})


def _read_entries(path: Path) -> list[CorpusEntry]:
    mapping = ColumnMapping()
    rows = list(islice(iter_rows(path, mapping.has_text_column), MAX_ARTICLES + 1))
    if len(rows) > MAX_ARTICLES:
        raise UsageError(f"{path} is over the limit of {MAX_ARTICLES:,} articles.")
    entries: dict[str, CorpusEntry] = {}
    for row_number, (location, fields) in enumerate(rows, start=1):
        try:
            entry = _parse_entry(fields, row_number, mapping)
            if entry.id in entries:
                raise ValueError(f"the id '{entry.id}' is used twice")
        except ValueError as error:
            raise UsageError(f"{path}, {location}: {error}.") from error
        entries[entry.id] = entry
    return list(entries.values())


def _parse_entry(
    fields: dict[str, Any] | InvalidRow, row_number: int, mapping: ColumnMapping
) -> CorpusEntry:
    if isinstance(fields, InvalidRow):
        raise ValueError(fields.reason)
    # Only the text has alternative names: a new title or outlet would change existing folds.
    text_column = mapping.resolve_columns(fields).get("text", "text")
    fields = {name.lower(): value for name, value in fields.items()} | {
        "text": fields.get(text_column)
    }
    # A spreadsheet or a data frame may have saved 1 as 1.0.
    id, label, fold = (
        get_cell_text(fields, name).removesuffix(".0") for name in ("id", "label", "fold")
    )
    text = clean_article(get_cell_text(fields, "title"), extract_row_blocks(fields))
    if not (text.paragraphs or text.title):
        raise ValueError("no text")
    if is_too_large(text.paragraphs):
        raise ValueError("the text is over the limit for one article")
    if not label:
        raise ValueError("no label")
    if len(label) > MAX_LABEL_CHARACTERS:
        raise ValueError(f"the label is over {MAX_LABEL_CHARACTERS} characters long")
    outlet, label = (
        get_cell_text(fields, "outlet") or get_cell_text(fields, "url"),
        normalize_label(label),
    )
    site = get_site(outlet) if is_url_like(outlet) else ""
    # Normalize so that "Daily Kos" and dailykos.com are the same outlet.
    outlet = normalize_name(site.partition(".")[0] or outlet)
    return CorpusEntry(id or str(row_number), text, label, outlet, site, fold.lower())


def _assign_groups(entries: Sequence[CorpusEntry]) -> list[str]:
    """Return each entry's split group: its outlet if possible, else a hash of its text."""
    outlets, folds = defaultdict(set), defaultdict(set)
    for entry in entries:
        outlets[entry.label].add(entry.outlet)
        folds[entry.outlet].add(entry.fold)
    has_enough_outlets = min(map(len, outlets.values())) >= DEFAULT_FOLD_COUNT and "" not in folds
    if has_enough_outlets and max(map(len, folds.values())) == 1:
        return [entry.outlet for entry in entries]
    logger.warning(
        "Outlets are not held out, so scores overestimate accuracy on new ones. That needs an "
        "outlet in each row, %d outlets for each label, and each outlet in one fold.",
        DEFAULT_FOLD_COUNT,
    )
    return [
        compute_digest(_GROUP_KEY.format(entry.text.title, entry.text.paragraphs))
        for entry in entries
    ]


def _parse_folds(entries: Sequence[CorpusEntry], path: Path) -> list[int]:
    """Return each entry's fold, or [] if none has one. Names are numbered in sorted order."""
    names = sorted({entry.fold for entry in entries})
    if names == [""]:
        return []
    if "" in names:
        missing_id = next(entry.id for entry in entries if not entry.fold)
        raise UsageError(f"{path}: article {missing_id} has no fold, and others do.")
    if not 2 <= len(names) <= MAX_FOLDS:
        raise UsageError(f"{path} has {len(names)} folds, and needs from 2 to {MAX_FOLDS}.")
    if all(name.isdecimal() for name in names):
        return [int(entry.fold) for entry in entries]
    logger.info("The folds are numbered from 0: %s.", ", ".join(names))
    return [names.index(entry.fold) for entry in entries]


def _assign_folds(entries: Sequence[CorpusEntry], groups: Sequence[str]) -> list[int]:
    """Assign each label's groups to the folds round-robin, and return each entry's fold."""
    label_by_group = {group: entry.label for group, entry in zip(groups, entries, strict=True)}
    shuffled_groups = random.Random(0).sample(sorted(label_by_group), len(label_by_group))
    fold_by_group = {
        group: index % DEFAULT_FOLD_COUNT
        for index, group in enumerate(sorted(shuffled_groups, key=label_by_group.__getitem__))
    }
    return [fold_by_group[group] for group in groups]
