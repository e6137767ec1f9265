"""Monochrome text charts."""

from collections.abc import Iterable

from kcdwatch.report.types import LeanEstimate, OutletStats, Report

# Characters on each side of a scale's zero.
SCALE_HALF_WIDTH = 10
SPARKLINE_WIDTH = 12
SPARKLINE_CHARACTERS = "▁▂▃▄▅▆▇█"
# A sparkline spans at least this much lean, so that noise is not magnified.
MIN_SPARKLINE_RANGE = 0.4


def compute_axis_limit(estimates: Iterable[LeanEstimate]) -> float:
    """Return the smallest of 0.5, 0.75 and 1 that leaves a 20% margin around every mean."""
    max_magnitude = max((abs(estimate.lean or 0) for estimate in estimates), default=0)
    return next((axis_limit for axis_limit in (0.5, 0.75) if max_magnitude < 0.8 * axis_limit), 1)


def format_scale_heading(axis_limit: float, half_width: int = SCALE_HALF_WIDTH) -> str:
    directions = f"{'left':<{half_width}} {'right':>{half_width}}"
    return f"{directions}\n{-axis_limit:<{half_width}g}0{axis_limit:>+{half_width}g}"


def format_scale(
    estimate: LeanEstimate, axis_limit: float, half_width: int = SCALE_HALF_WIDTH
) -> str:
    """Return a scale such as "····──●──·|··········". An arrow marks a clipped interval."""
    cells = list("·" * half_width + "|" + "·" * half_width)

    def get_cell_index(lean: float) -> int:
        return half_width + round(half_width * max(-1, min(1, lean / axis_limit)))

    low, high = estimate.lean_low, estimate.lean_high
    if low is not None and high is not None:
        for index in range(get_cell_index(low), get_cell_index(high) + 1):
            cells[index] = "┼" if index == half_width else "─"
        cells[0], cells[-1] = (
            "<" if low < -axis_limit else cells[0],
            ">" if high > axis_limit else cells[-1],
        )
    if estimate.lean is not None:
        cells[get_cell_index(estimate.lean)] = "○" if low is None else "●"
    return "".join(cells)


def format_sparkline(outlet: OutletStats, report: Report) -> str:
    """Plot the last periods' lean, with right at the top. A period with no interval is a dot."""
    leans_by_start = {
        point.start: point.lean or 0 for point in outlet.trend if point.lean_low is not None
    }
    leans = [leans_by_start.get(start) for start in report.periods[-SPARKLINE_WIDTH:]]
    plotted_leans = [lean for lean in leans if lean is not None] or [0]
    midpoint, value_range = (
        (max(plotted_leans) + min(plotted_leans)) / 2,
        max(max(plotted_leans) - min(plotted_leans), MIN_SPARKLINE_RANGE),
    )
    max_level = len(SPARKLINE_CHARACTERS) - 1
    return "".join(
        "·"
        if lean is None
        else SPARKLINE_CHARACTERS[round(max_level * (0.5 + (lean - midpoint) / value_range))]
        for lean in leans
    )
