"""Select the outlets that the table and the HTML page show by default."""

from dataclasses import dataclass

from kcdwatch.report.types import OutletStats, Report

MAX_OUTLETS_SHOWN = 30


@dataclass(frozen=True)
class OutletSelection:
    # In the report's order.
    outlets: list[OutletStats]
    # States what was omitted, or is "".
    note: str = ""


def select_outlets(report: Report, show_all: bool) -> OutletSelection:
    """Unless `show_all` is set, keep the MAX_OUTLETS_SHOWN with the most classified articles."""
    if show_all or len(report.outlets) <= MAX_OUTLETS_SHOWN:
        return OutletSelection(report.outlets)
    ranked = sorted(report.outlets, key=lambda stats: (-stats.classified, stats.outlet.casefold()))
    shown_ids = {id(outlet) for outlet in ranked[:MAX_OUTLETS_SHOWN]}
    return OutletSelection(
        [outlet for outlet in report.outlets if id(outlet) in shown_ids],
        f"Showing the {MAX_OUTLETS_SHOWN} of {len(ranked):,} outlets with the most classified "
        "articles. --all shows every outlet; --min-articles, --group and --outlet select some.",
    )
