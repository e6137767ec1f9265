import logging
from pathlib import Path
from typing import Annotated

import typer

from kcdwatch.cli.global_options import DeviceOption, GlobalOptions
from kcdwatch.cli.training_options import (
    CacheOption,
    PerSiteOption,
    PresetName,
    SeedOption,
    prepare_training_environment,
)
from kcdwatch.errors import UsageError
from kcdwatch.io.terminal import strip_control_characters

logger = logging.getLogger(__name__)

STUDY_NAMES = (
    "semeval",
    "variants",
    "selection",
    "allsides",
    "table2",
    "table4",
    *(f"figure{n}" for n in "3456"),
)


def benchmark(
    global_options: GlobalOptions,
    subject: Annotated[
        str,
        typer.Argument(
            metavar="NAME|FILE",
            help=f"{', '.join(STUDY_NAMES)}; or a labelled corpus as JSONL or CSV.",
        ),
    ],
    data: Annotated[
        Path | None, typer.Option(help="The public data directory. Default: download it.")
    ] = None,
    preset: Annotated[PresetName | None, typer.Option(help="Default: the study's.")] = None,
    full: Annotated[
        bool, typer.Option("--full", help="The paper's settings, with full grids on all folds.")
    ] = False,
    fold: Annotated[
        list[str] | None, typer.Option(help="Only this fold or split. May be repeated.")
    ] = None,
    row: Annotated[str | None, typer.Option(help="Only the rows of this name.")] = None,
    seed: SeedOption = 0,
    output: Annotated[
        Path, typer.Option(help="The directory for the table, plot and JSON record.")
    ] = Path("kcdwatch-results"),
    predictions: Annotated[
        Path | None, typer.Option(help="Write each test article's probabilities here, as CSV.")
    ] = None,
    per_site: PerSiteOption = 100,
    cache: CacheOption = None,
    device: DeviceOption = None,
) -> None:
    """Train and test new models, on the paper's experiments or your corpus. See also validate."""
    if subject not in STUDY_NAMES and not Path(subject).is_file():
        raise UsageError(f"'{subject}' is no file, and none of: {', '.join(STUDY_NAMES)}.")
    if predictions and (predictions.is_dir() or not predictions.parent.is_dir()):
        raise UsageError(f"--predictions must be a file in an existing directory: {predictions}")
    if predictions and predictions.resolve() == Path(subject).resolve():
        raise UsageError(f"--predictions would overwrite the corpus, {subject}.")
    if subject not in STUDY_NAMES:
        logger.info("Training new models on %s. 'validate' scores the current model.", subject)
    environment = prepare_training_environment(global_options, data, cache, device)
    output.mkdir(parents=True, exist_ok=True)

    from kcdwatch.training.benchmark.output import (
        format_json_record,
        format_table,
        write_predictions,
    )
    from kcdwatch.training.benchmark.plots import plot_study
    from kcdwatch.training.benchmark.run import StudyRequest, run_study

    request = StudyRequest(subject, preset, full, fold or (), row, seed, per_site)
    study_results = run_study(request, data, *environment)
    # Without the suffix, a result file could have the corpus's name and overwrite it.
    stem = study_results.name if subject in STUDY_NAMES else f"{study_results.name}-scores"
    stem += "-part" if fold or row else ""
    text = format_table(study_results)
    (output / f"{stem}.md").write_text(text, encoding="utf-8")
    (output / f"{stem}.json").write_text(format_json_record(study_results), encoding="utf-8")
    if len(study_results.results) > 1:
        plot_study(study_results, output / f"{stem}.png")
    if predictions:
        write_predictions(study_results, predictions)
    if not global_options.quiet:
        print(*map(strip_control_characters, text.splitlines()), sep="\n")
