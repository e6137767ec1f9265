"""Plan and run a study."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import torch

from kcdwatch.errors import UsageError
from kcdwatch.presets import PRESETS
from kcdwatch.training.benchmark import sources
from kcdwatch.training.benchmark.results import VariantResult
from kcdwatch.training.benchmark.runner import BenchmarkRunner, Corpus, Job
from kcdwatch.training.benchmark.studies import CUSTOM_CORPUS_STUDY, STUDIES, Study, Variant
from kcdwatch.training.benchmark.trial import ExperimentConfig
from kcdwatch.training.cache import Cache
from kcdwatch.training.data.corpora import LEXICON_EXTRA_FACTOR
from kcdwatch.training.data.custom_corpus import scale_epochs
from kcdwatch.training.data.download import ensure_public_data

# Table 1 gives a different head count for AllSides than for SemEval.
ALLSIDES_HEADS = 32


@dataclass(frozen=True)
class StudyRequest:
    # A study's name, or the path of a corpus.
    subject: str
    preset: str | None = None
    # Use the paper's settings, with full grids on all folds.
    full: bool = False
    folds: Sequence[str] = ()
    row: str | None = None
    seed: int = 0
    per_site: int = 100


@dataclass(frozen=True)
class StudyResults:
    name: str
    study: Study
    corpus: Corpus
    preset: str
    seeds: Sequence[int]
    device: torch.device
    results: Sequence[VariantResult]
    # The result of the preset without overrides. None if no variant has overrides.
    reference: VariantResult | None

    @property
    def selected_result(self) -> VariantResult:
        if self.study.selects_variant:
            return min(self.results, key=lambda result: result.validation_loss)
        return self.results[0]


def run_study(
    request: StudyRequest, data_directory: Path | None, cache: Cache, device: torch.device
) -> StudyResults:
    study = STUDIES.get(request.subject, CUSTOM_CORPUS_STUDY)
    preset = request.preset or ("paper" if request.full else study.preset)
    base_config = ExperimentConfig(preset=PRESETS[preset])
    if study is CUSTOM_CORPUS_STUDY:
        corpus = sources.load_custom_corpus(Path(request.subject))
        base_config = ExperimentConfig(
            preset=scale_epochs(base_config.preset, len(corpus.examples))
        )
    elif request.subject == "allsides":
        extra_per_site = request.per_site * LEXICON_EXTRA_FACTOR * base_config.preset.words
        corpus = sources.load_allsides(
            ensure_public_data(data_directory, cache, "allsides"), request.per_site, extra_per_site
        )
        base_config = base_config.apply_overrides(
            {"preset.network.heads": ALLSIDES_HEADS} if preset == "paper" else {}
        )
    else:
        corpus = sources.load_semeval(ensure_public_data(data_directory, cache, "semeval"))
    if (
        base_config.preset.own_graph
        and study.axis
        and "preset.walks.hops" in study.variants[0].overrides
    ):
        raise UsageError("The default preset has the shipped model's walks. Use quick or paper.")

    seeds = range(request.seed, request.seed + study.seeds)
    splits = {seed: {split.name: split for split in corpus.splits(seed)} for seed in seeds}
    split_names = list(splits[request.seed])
    if unknown_folds := set(request.folds) - set(split_names):
        raise UsageError(
            f"{corpus.name} has no fold {min(unknown_folds)}, only {', '.join(split_names)}."
        )
    split_names = [name for name in split_names if name in request.folds] or split_names[
        : None if request.full else study.folds
    ]
    variants = [variant for variant in study.variants if request.full or variant.coarse]
    if request.row and request.row not in (
        variant_names := dict.fromkeys(variant.name for variant in variants)
    ):
        raise UsageError(f"No row is named '{request.row}', only: {'; '.join(variant_names)}.")
    variants = [variant for variant in variants if request.row in (None, variant.name)]
    needs_reference = any(variant.overrides for variant in variants)
    planned_runs = [
        (variant, base_config.apply_overrides(variant.overrides), variant_splits)
        for variant in [*variants, *[Variant("unchanged")] * needs_reference]
        if (
            variant_splits := [
                name for name in split_names if name in (variant.splits or split_names)
            ]
        )
    ]
    if not planned_runs:
        raise UsageError(f"The row '{request.row}' has none of those folds.")
    jobs = [
        Job(config, splits[seed][name], seed)
        for _, config, variant_splits in planned_runs
        for seed in seeds
        for name in variant_splits
    ]
    job_results = iter(BenchmarkRunner(corpus, data_directory, cache, device).run_jobs(jobs))
    results = [
        VariantResult(
            variant, config, [list(islice(job_results, len(variant_splits))) for _ in seeds]
        )
        for variant, config, variant_splits in planned_runs
    ]
    reference = results.pop() if needs_reference else None
    name = Path(request.subject).stem
    return StudyResults(name, study, corpus, preset, seeds, device, results, reference)
