"""Import articles from files."""

import logging
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, groupby, islice
from operator import itemgetter
from pathlib import Path
from tempfile import SpooledTemporaryFile

from kcdwatch.errors import KcdwatchError, UsageError
from kcdwatch.ingest.columns import FIELDS, ColumnMapping
from kcdwatch.ingest.discovery import find_files
from kcdwatch.ingest.files import iter_records
from kcdwatch.ingest.language import check_language, is_language_doubtful
from kcdwatch.ingest.records import SourceRecord, parse_record
from kcdwatch.ingest.rows import ROW_SUFFIXES, get_format_suffix
from kcdwatch.io.processes import map_in_processes
from kcdwatch.io.status_text import format_status_counts
from kcdwatch.io.terminal import show_progress
from kcdwatch.jobs.results import ImportResult
from kcdwatch.limits import MEGABYTE
from kcdwatch.paragraphs.split import normalize_text
from kcdwatch.store.database import Database
from kcdwatch.store.import_matching import CandidateFinder
from kcdwatch.store.imported_rows import PreparedImport, prepare_import
from kcdwatch.store.importer import FileImporter
from kcdwatch.types import DateOrder, ImportedArticle

logger = logging.getLogger(__name__)

# One batch is one transaction, so that other writers never wait for long.
BATCH_RECORDS = 250
BATCH_CHARACTERS = MEGABYTE
# This much is parsed in the main process, since a worker takes a second to start.
MIN_CHARACTERS_FOR_WORKERS = 3 * MEGABYTE
# The one database writer limits the rate, so more would not help.
WORKER_COUNT = 2


@dataclass(frozen=True, slots=True)
class _UncheckedRecord:
    """An article whose language the main process still has to check."""

    location: str
    imported: ImportedArticle


@dataclass(frozen=True, slots=True)
class _InvalidRecord:
    message: str


# The file's index, and a batch of its records.
RecordBatch = tuple[int, list[SourceRecord]]
ParsedRecord = PreparedImport | _UncheckedRecord | _InvalidRecord
ParsedBatch = tuple[int, list[ParsedRecord]]


@dataclass(frozen=True)
class ImportOptions:
    # For the articles that name none.
    outlet: str | None = None
    # Maps a field to the name of its column.
    columns: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None


def import_files(
    database_path: Path, paths: Sequence[Path], options: ImportOptions
) -> ImportResult:
    if unknown_fields := sorted(options.columns.keys() - set(FIELDS)):
        raise UsageError(f"No field is named '{unknown_fields[0]}'. Use {', '.join(FIELDS)}.")
    files, errors = find_files(paths)
    for message in errors:
        logger.warning("%s", message)
    status_counts, undated_count = Counter[str](), 0
    batches = _parse_batches(_iter_batches(files, options), options.outlet)
    with Database(database_path) as database, show_progress("Importing", None) as advance:
        with database.begin_read() as connection:
            finder = CandidateFinder(connection)
        for file_index, file_batches in groupby(batches, itemgetter(0)):
            with SpooledTemporaryFile(10 * MEGABYTE) as spool:
                importer = FileImporter(database, files[file_index], finder, spool)
                for _, results in file_batches:
                    for invalid in (r for r in results if isinstance(r, _InvalidRecord)):
                        logger.warning("%s", invalid.message)
                        errors.append(invalid.message)
                    importer.add_batch(
                        [_finish_record(r) for r in results if not isinstance(r, _InvalidRecord)]
                    )
                    advance(len(results))
                importer.finish(get_format_suffix(files[file_index]) not in ROW_SUFFIXES)
            status_counts += importer.status_counts
            undated_count += importer.undated_count
    if not status_counts:
        raise KcdwatchError("No article was found to import.")
    note = f" Without a date, and so in no period or trend: {undated_count}." * bool(undated_count)
    logger.info("Imported: %s.%s", format_status_counts(status_counts), note)
    return ImportResult(dict(status_counts), undated_count, tuple(errors))


def _iter_batches(files: Sequence[Path], options: ImportOptions) -> Iterator[RecordBatch]:
    mapping = ColumnMapping(options.columns)
    for file_index, path in enumerate(files):
        batch: list[SourceRecord] = []
        size = record_count = 0
        try:
            for record in iter_records(path, mapping, options.date_order):
                batch.append(record)
                record_count += 1
                size += record.estimate_size()
                if len(batch) >= BATCH_RECORDS or size >= BATCH_CHARACTERS:
                    yield file_index, batch
                    batch, size = [], 0
        except UsageError as error:
            if len(files) == 1 and not record_count:
                raise
            note = " The rest of the file was not read." * bool(record_count)
            batch.append(SourceRecord("", error=f"{error}{note}"))
        else:
            if not record_count and len(files) > 1:
                batch.append(SourceRecord("", error=f"Skipped {path}: it has no rows."))
        yield file_index, batch


def _parse_batches(batches: Iterator[RecordBatch], outlet: str | None) -> Iterator[ParsedBatch]:
    parse = partial(_parse_batch, normalize_text(outlet or "") or None)
    size = 0
    for batch in batches:
        yield parse(batch)
        size += sum(record.estimate_size() for record in batch[1])
        if size > MIN_CHARACTERS_FOR_WORKERS and (os.cpu_count() or 1) > 1:
            break
    if next_batches := list(islice(batches, 1)):
        try:
            yield from map_in_processes(parse, chain(next_batches, batches), WORKER_COUNT)
        except BrokenProcessPool as error:
            raise KcdwatchError("A worker process was killed. Import the files again.") from error


def _parse_batch(default_outlet: str | None, batch: RecordBatch) -> ParsedBatch:
    def parse_one(record: SourceRecord) -> ParsedRecord:
        try:
            imported = parse_record(record)
        except ValueError as error:
            return _InvalidRecord(f"{record.location}: {error}" if record.location else str(error))
        if default_outlet and not imported.article.outlet:
            imported = replace(imported, article=replace(imported.article, outlet=default_outlet))
        if not imported.is_exported and is_language_doubtful(imported.article):
            return _UncheckedRecord(record.location, imported)
        return prepare_import(record.location, imported)

    file_index, records = batch
    return file_index, list(map(parse_one, records))


def _finish_record(result: PreparedImport | _UncheckedRecord) -> PreparedImport:
    if isinstance(result, PreparedImport):
        return result
    article = check_language(result.imported.article)
    return prepare_import(result.location, replace(result.imported, article=article))
