"""Format a study's table, JSON record and predictions."""

import json
import subprocess
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from kcdwatch import __version__
from kcdwatch.io.csv_writer import write_rows
from kcdwatch.model.device import choose_matmul_dtype
from kcdwatch.training.benchmark.results import VariantResult
from kcdwatch.training.benchmark.run import StudyResults
from kcdwatch.training.benchmark.runner import SELECTIONS
from kcdwatch.training.benchmark.studies import CUSTOM_CORPUS_STUDY


def format_table(study_results: StudyResults) -> str:
    """Return the results as a Markdown table, padded for display in a terminal."""
    lines = [
        _format_row(study_results, result, selection)
        for selection in SELECTIONS
        for result in study_results.results
    ]
    columns = [name for name in lines[0] if any(line[name] for line in lines)]
    widths = [max(len(name), *(len(line[name]) for line in lines)) for name in columns]
    cells = [columns, ["-" * width for width in widths]]
    cells += [[line[name] for name in columns] for line in lines]
    grid = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells]
    notes = [
        "`validation` is the true figure. `best-test-epoch` takes each fold's best epoch as judged",
        "on that test fold, as the paper does.",
    ]
    if study_results.study is CUSTOM_CORPUS_STUDY:
        notes.append(
            "These scores are of new models, each trained on the file's other folds. They are not "
            "those of the current model: `kcdwatch validate FILE` gives them."
        )
    if study_results.reference and len(study_results.seeds) == 1:
        notes.append("A margin is from one seed, and leaves out some of the spread between seeds.")
    if study_results.study.selects_variant:
        notes.append(
            f"Chosen by its validation loss: {study_results.selected_result.variant.name}."
        )
        notes.append("The highest published accuracy is KALM's, 91.45.")
    return "\n".join(
        [
            study_results.study.title + ".",
            format_run_summary(study_results),
            "",
            *grid,
            "",
            *notes,
            "",
        ]
    )


def format_run_summary(study_results: StudyResults) -> str:
    preset = (study_results.reference or study_results.results[0]).config.preset
    job_results = {
        job_result.split.name: job_result
        for result in study_results.results
        for job_result in result.runs[0]
    }
    article_ids = {
        example.id for job_result in job_results.values() for example in job_result.split.test
    }
    has_varied_epochs = any(
        r.config.preset.fit != preset.fit or r.config.share < 1 for r in study_results.results
    )
    caveat = ", unless a row changes that" if has_varied_epochs else ""
    return (
        f"{study_results.corpus.name}, {len(article_ids):,} test articles "
        f"in folds {', '.join(job_results)}. "
        f"Preset {study_results.preset} ({preset.network.hidden_size} wide, at most "
        f"{preset.fit.epochs} epochs{caveat}), seed {', '.join(map(str, study_results.seeds))}."
    )


def _format_row(
    study_results: StudyResults, result: VariantResult, selection: str
) -> dict[str, str]:
    variant, reference, is_validation = (
        result.variant,
        study_results.reference,
        selection == "validation",
    )
    difference = str(result.compare_accuracy(reference, selection)) if reference else ""
    shows_loss = is_validation and study_results.study.selects_variant
    return {
        "selection": selection,
        "row": variant.name,
        study_results.study.axis: "" if variant.x is None else f"{variant.x:g}",
        **{name: str(metric) for name, metric in result.compute_metrics(selection).items()},
        "published": variant.published
        if is_validation == study_results.study.published_validated
        else "",
        f"against {study_results.preset} PA": difference,
        "validation loss": f"{result.validation_loss:.3f}" if shows_loss else "",
    }


def format_json_record(study_results: StudyResults) -> str:
    base_config = (study_results.reference or study_results.results[0]).config
    rows = [
        {
            "name": result.variant.name,
            "changes": result.variant.overrides,
            "folds": [job_result.split.name for job_result in result.runs[0]],
            "validation_loss": result.validation_loss,
            **{
                selection: {
                    name: asdict(metric)
                    for name, metric in result.compute_metrics(selection).items()
                }
                for selection in SELECTIONS
            },
        }
        for result in study_results.results
    ]
    fields = {
        "version": __version__,
        "commit": _get_git_commit(),
        "data_checksum": study_results.corpus.checksum,
        "device": study_results.device.type,
        "precision": str(choose_matmul_dtype(study_results.device)).removeprefix("torch."),
        "seeds": list(study_results.seeds),
        "settings": base_config.model_dump(mode="json"),
    }
    head = "".join(f' "{name}": {json.dumps(value)},\n' for name, value in fields.items())
    body = ",\n".join(f"  {json.dumps(row, sort_keys=True)}" for row in rows)
    return f'{{\n{head} "rows": [\n{body}\n ]\n}}\n'


def _get_git_commit() -> str | None:
    """Return the checkout's commit, or None if kcdwatch is not run from a checkout."""
    checkout = Path(__file__).resolve().parents[2]
    if (checkout / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            command = ["git", "describe", "--always", "--dirty", "--abbrev=12"]
            return subprocess.check_output(command, cwd=checkout, text=True).strip()
    return None


def write_predictions(study_results: StudyResults, path: Path) -> None:
    """Write the first seed's probabilities as CSV. With two labels, only the second's."""
    probability_columns = [f"p_{label}" for label in study_results.corpus.labels]
    covers_all_splits = all(result.variant.splits for result in study_results.results)
    results = study_results.results if covers_all_splits else [study_results.selected_result]
    records = (
        {"id": example.id, "fold": job_result.split.name, "selection": selection}
        | dict(zip(probability_columns, probabilities.round(6).tolist(), strict=True))
        for selection in SELECTIONS
        for result in results
        for job_result in result.runs[0]
        for example, probabilities in zip(
            job_result.split.test, job_result.probabilities[selection], strict=True
        )
    )
    with path.open("w", encoding="utf-8", newline="") as file:
        write_rows(
            ["id", "fold", "selection", *probability_columns[len(probability_columns) == 2 :]],
            records,
            file,
        )
