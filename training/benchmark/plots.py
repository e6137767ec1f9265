"""Plot a study's accuracy, with one panel per epoch selection method."""

from itertools import groupby
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kcdwatch.training.benchmark.output import format_run_summary
from kcdwatch.training.benchmark.run import StudyResults
from kcdwatch.training.benchmark.runner import SELECTIONS


def plot_study(study_results: StudyResults, path: Path) -> None:
    is_line_plot = bool(study_results.study.axis)
    height = 3.8 if is_line_plot else 1.8 + 0.28 * len(study_results.results)
    figure = Figure((9, height), dpi=90, layout="constrained")
    panels = figure.subplots(1, len(SELECTIONS), sharex=True, sharey=True)
    for axes, selection in zip(panels, SELECTIONS, strict=True):
        (_plot_lines if is_line_plot else _plot_points)(axes, study_results, selection)
        axes.set_title(selection, size="medium")
        axes.spines[["top", "right"]].set_visible(False)
    if is_line_plot:
        panels[0].set_ylabel("accuracy, %")
        panels[1].legend(frameon=False, fontsize="small")
    figure.suptitle(study_results.study.title, parse_math=False)
    figure.supxlabel(format_run_summary(study_results), size="small", parse_math=False)
    figure.savefig(path, metadata={"Software": None})


def _plot_lines(axes: Axes, study_results: StudyResults, selection: str) -> None:
    for name, results in groupby(study_results.results, key=lambda result: result.variant.name):
        points = [(r.variant.x, r.compute_metrics(selection)["accuracy"].mean) for r in results]
        axes.plot(*zip(*points, strict=True), marker="o", label=name)
    assert study_results.reference
    reference_accuracy = study_results.reference.compute_metrics(selection)["accuracy"].mean
    margin = np.median(
        [
            r.compare_accuracy(study_results.reference, selection).margin
            for r in study_results.results
        ]
    )
    label = f"noise around {study_results.preset} PA"
    axes.axhspan(
        reference_accuracy - margin,
        reference_accuracy + margin,
        color="0.92",
        zorder=0,
        label=label,
    )
    axes.set_xlabel(study_results.study.axis)


def _plot_points(axes: Axes, study_results: StudyResults, selection: str) -> None:
    results, reference = study_results.results[::-1], study_results.reference
    scores = [result.compute_metrics(selection)["accuracy"].mean for result in results]
    margins = (
        [r.compare_accuracy(reference, selection).margin for r in results] if reference else None
    )
    axes.errorbar(scores, [result.variant.name for result in results], xerr=margins, fmt="o")
    axes.margins(y=0.5 / len(results))
    axes.set_xlabel("accuracy, %")
    if reference:
        axes.axvline(reference.compute_metrics(selection)["accuracy"].mean, color="0.6", zorder=0)
        axes.set_xlabel(f"accuracy, %, and margin to {study_results.preset} PA")
