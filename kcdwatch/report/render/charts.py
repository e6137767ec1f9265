"""Coordinates and colors for the HTML charts.

Coordinates are percentages, so that a chart fills any width while its text keeps its size.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from kcdwatch.report.analysis.statistics import MIN_ARTICLES_FOR_INTERVAL
from kcdwatch.report.render.text_charts import compute_axis_limit
from kcdwatch.report.types import LeanEstimate, OutletStats, PeriodUnit, TrendPoint

# Blue-orange and teal-purple ramps are distinguishable under common color vision deficiencies.
COLOR_RAMPS = {
    "lean": ((33, 102, 172), (194, 77, 15)),
    "tone": ((1, 112, 103), (118, 42, 131)),
}
NEUTRAL_COLOR = (244, 243, 240)
# The difference in negative share at which the color saturates.
TONE_AXIS_LIMIT = 0.3


def scale_to_percent(value: float, low: float, high: float) -> float:
    return round(100 * min(max((value - low) / (high - low), 0), 1), 1)


def get_color_class(estimate: LeanEstimate) -> str:
    """Return a side only for an outlet with that verdict, or an interval that excludes 0."""
    if isinstance(estimate, OutletStats):
        return estimate.verdict if estimate.verdict in ("left", "right") else "plain"
    low, high = estimate.lean_low, estimate.lean_high
    if low is None or high is None or low <= 0 <= high:
        return "plain"
    return "left" if high < 0 else "right"


def interpolate_color(value: float, axis_limit: float, ramp: str) -> tuple[str, str]:
    """Return a heatmap cell's fill color and text color."""
    strength = min(abs(value) / axis_limit, 1)
    channel_pairs = zip(NEUTRAL_COLOR, COLOR_RAMPS[ramp][value > 0], strict=True)
    fill = "".join(
        f"{round(neutral + strength * (saturated - neutral)):02x}"
        for neutral, saturated in channel_pairs
    )
    return f"#{fill}", "#fff" if strength > 0.85 else "#000"


@dataclass(frozen=True)
class TrendChart:
    """SVG paths in a 100 by 100 box, right at the top, with gaps at periods with no interval."""

    line: str
    band: str
    dots: list[tuple[float, float, TrendPoint]]


def build_trend_chart(
    outlet: OutletStats, periods: Sequence[date], axis_limit: float
) -> TrendChart:
    points_by_start = {point.start: point for point in outlet.trend}
    step = 100 / len(periods)
    positions = [
        (round(step * (index + 0.5), 1), points_by_start.get(day))
        for index, day in enumerate(periods)
    ]

    def scale_lean(lean: float | None) -> float:
        return scale_to_percent(lean or 0, axis_limit, -axis_limit)

    def format_path(vertices: Iterable[tuple[float, float | None]]) -> str:
        return "M" + "L".join(f"{x:g} {scale_lean(lean):g}" for x, lean in vertices)

    line = band = ""
    for has_interval, group in groupby(
        positions, lambda position: position[1] and position[1].lean_low is not None
    ):
        segment = [(x, point) for x, point in group if point]
        if has_interval:
            line += format_path((x, point.lean) for x, point in segment)
            # The padding gives a single period's band a nonzero width.
            padded_segment = [
                (segment[0][0] - step / 4, segment[0][1]),
                *segment,
                (segment[-1][0] + step / 4, segment[-1][1]),
            ]
            upper_edge = [(x, point.lean_high) for x, point in padded_segment]
            band += (
                format_path(
                    upper_edge + [(x, point.lean_low) for x, point in reversed(padded_segment)]
                )
                + "Z"
            )
    return TrendChart(
        line, band, [(x, scale_lean(point.lean), point) for x, point in positions if point]
    )


def select_trend_outlets(
    outlets: Sequence[OutletStats], periods: Sequence[date]
) -> list[OutletStats]:
    """Return the outlets with articles in two periods, and enough for two intervals."""
    axis_periods = set(periods)
    return [
        outlet
        for outlet in outlets
        if outlet.classified >= 2 * MIN_ARTICLES_FOR_INTERVAL
        and sum(point.start in axis_periods for point in outlet.trend) > 1
    ]


def compute_lean_axis_limit(outlets: Sequence[OutletStats]) -> float:
    """Return a limit that contains the interval and the model error, so that neither is clipped."""
    extents = [
        max(-outlet.lean_low, outlet.lean_high, abs(outlet.lean or 0) + (outlet.model_error or 0))
        for outlet in outlets
        if outlet.lean_low is not None and outlet.lean_high is not None
    ]
    return max(
        compute_axis_limit(outlets),
        next((limit for limit in (0.5, 0.75) if max(extents, default=0) <= limit), 1),
    )


def compute_trend_axis_limit(outlets: Sequence[OutletStats]) -> float:
    return compute_axis_limit(point for outlet in outlets for point in outlet.trend)


def format_period_label(start: date, unit: PeriodUnit) -> str:
    return f"{start:%b %Y}" if unit == "month" else f"{start.day} {start:%b %Y}"


HeatmapCells = list[tuple[OutletStats, list[tuple[float, int] | None]]]


def build_topic_cells(outlets: Sequence[OutletStats], topics: Sequence[str]) -> HeatmapCells:
    values_by_outlet = [
        {topic.topic: (topic.lean, topic.classified) for topic in outlet.top_topics}
        for outlet in outlets
    ]
    return _build_cells(outlets, values_by_outlet, topics)


def build_tone_cells(outlets: Sequence[OutletStats], entities: Sequence[str]) -> HeatmapCells:
    values_by_outlet = [
        {entity.entity: (entity.above_own, entity.articles) for entity in outlet.top_entities}
        for outlet in outlets
    ]
    return _build_cells(outlets, values_by_outlet, entities)


def _build_cells(
    outlets: Sequence[OutletStats], values_by_outlet: Sequence[dict], names: Sequence[str]
) -> HeatmapCells:
    """Return (value, article count) by outlet and name, or None under MIN_ARTICLES_FOR_INTERVAL."""
    rows = []
    for outlet, values in zip(outlets, values_by_outlet, strict=True):
        pairs = (values.get(name, (None, 0)) for name in names)
        cells = [
            (value, count) if value is not None and count >= MIN_ARTICLES_FOR_INTERVAL else None
            for value, count in pairs
        ]
        if any(cells):
            rows.append((outlet, cells))
    return rows
