"""The paragraph that a publication can quote as its method."""

from collections import Counter
from collections.abc import Sequence
from datetime import date

from kcdwatch import __version__
from kcdwatch.io.status_text import format_status_counts
from kcdwatch.report.analysis.phrases import format_count, format_percent, format_rating_means
from kcdwatch.report.analysis.query import ReportQuery
from kcdwatch.report.types import OutletStats
from kcdwatch.store.labels import CLASSIFIED


def build_methods_paragraph(
    query: ReportQuery,
    outlets: Sequence[OutletStats],
    days: tuple[date, date] | None,
    min_articles: int,
) -> str:
    """`days` are the first and last publication day of the classified articles."""
    statuses = sum((Counter(outlet.statuses) for outlet in outlets), Counter[str]())
    item_count, classified_count = statuses.total(), statuses.pop(CLASSIFIED, 0)
    filters = [*query.filters]
    if min_articles:
        filters.append(f"outlets with {min_articles:,} or more classified articles")
    sentences = [
        f"Articles were labelled ({', '.join(query.labels)}) from their title and text by kcdwatch "
        f"{__version__} with the KCD model {query.model} (method: Zhang et al. 2022).",
        f"Of {format_count(item_count, 'item')} from {format_count(len(outlets), 'outlet')}"
        + (f" ({'; '.join(filters)})" if filters else "")
        + f", {classified_count:,} {'was' if classified_count == 1 else 'were'} classified"
        + (f"; those with a date are from {days[0]} to {days[1]} (UTC)." if days else "."),
    ]
    if statuses:
        sentences.append(f"Left out: {format_status_counts(statuses)}.")
    if query.has_lean:
        sentences.append(
            "An outlet's lean is the mean of p(right) minus p(left) over its articles. Its 95% "
            "interval allows for clustering by day, story and topic, but not for the model's error."
        )
    if metrics := query.trust:
        sentences += [
            f"On {metrics.outlets} outlets held out of training, the model's balanced accuracy "
            f"against each article's outlet rating was {format_percent(metrics.accuracy)} (chance: "
            f"{format_percent(1 / len(metrics.typical))}), and the mean lean of 95% of large "
            f"outlets is within {metrics.compute_error_margin(float('inf')):.2f} of that of their "
            "rating.",
            format_rating_means(metrics),
        ]
        if query.article_filter.has_content_filter:
            sentences.append("That error was measured on whole outlets, not on one subject.")
    else:
        sentences.append("The model's error on unseen outlets was not measured.")
    return " ".join(sentences)
