"""Log each shift once, as a warning, so that cron mails it."""

import logging
from pathlib import Path

from kcdwatch.report.render import formatting
from kcdwatch.report.types import Report
from kcdwatch.store.alerts import claim_alert
from kcdwatch.store.database import Database

logger = logging.getLogger(__name__)


def emit_alerts(database_path: Path, report: Report) -> None:
    filter_text = f" ({'; '.join(report.filters)})" if report.filters else ""
    for outlet in report.outlets:
        shift = outlet.shift
        if not shift or shift.status != "shifted":
            continue
        key = "; ".join([formatting.format_shift_direction(shift), *report.filters])
        with Database(database_path) as database, database.begin_write() as connection:
            is_new = claim_alert(connection, outlet.outlet, key, shift.until)
            # An alert about subjects does not suppress a later one about framing.
            if shift.cause in ("framing", "both"):
                is_new = claim_alert(connection, outlet.outlet, f"framing {key}", shift.until)
            if is_new:
                text = formatting.format_shift(outlet)
                logger.warning("%s%s %s. Model %s.", outlet.outlet, filter_text, text, report.model)
