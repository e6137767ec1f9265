"""Diagnostics go to stderr, one line each, and to the --log file."""

import logging
import sys
from pathlib import Path

from kcdwatch.errors import UsageError
from kcdwatch.io.terminal import strip_control_characters


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time: a progress bar replaces sys.stderr while it is displayed.
        prefix = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        print(prefix + strip_control_characters(record.getMessage()), file=sys.stderr, flush=True)


class _FileFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return strip_control_characters(super().formatMessage(record))


def configure_logging(quiet: bool = False, file: Path | None = None) -> None:
    """Libraries' warnings and logs reach the file only, since cron mails whatever is printed."""
    package_logger, root_logger = logging.getLogger("kcdwatch"), logging.getLogger()
    stderr = _StderrHandler(logging.WARNING if quiet else logging.INFO)
    stderr.name = "stderr"
    package_logger.setLevel(logging.DEBUG)
    package_logger.handlers = [stderr]
    for handler in root_logger.handlers:
        handler.close()
    root_logger.handlers = [logging.NullHandler()]
    logging.captureWarnings(True)
    # A failed write to the log file must not print a traceback.
    logging.raiseExceptions = False
    if file:
        try:
            file_handler = logging.FileHandler(file.expanduser(), encoding="utf-8")
        except OSError as error:
            raise UsageError(f"Cannot write the log {file}: {error.strerror}.") from error
        file_handler.setFormatter(
            _FileFormatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z")
        )
        root_logger.addHandler(file_handler)
