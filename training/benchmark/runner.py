"""Run benchmark jobs in parallel, and predict under both epoch selection methods."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from time import monotonic
from typing import NamedTuple

import numpy as np
import torch
from joblib import Parallel, delayed
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from kcdwatch import __version__
from kcdwatch.errors import UsageError
from kcdwatch.presets import FitSettings, Preset
from kcdwatch.training.benchmark.trial import ExperimentConfig, Trial
from kcdwatch.training.cache import Cache, compute_digest
from kcdwatch.training.calibration import fit_calibration
from kcdwatch.training.data.corpora import Example
from kcdwatch.training.data.splits import Split
from kcdwatch.training.default_model import get_resources
from kcdwatch.training.fit import DatasetSplits, Logits
from kcdwatch.training.lexicon.fit import fit_lexical_model
from kcdwatch.training.resources.prepare import CachedEncoders
from kcdwatch.training.trainer import Trainer, check_trainable

logger = logging.getLogger(__name__)

SELECTIONS = ("validation", "best-test-epoch")
# Each worker uses up to 3 GB of memory.
MAX_WORKERS = 4
# With fewer validation articles, calibration mostly fits noise.
MIN_CALIBRATION_ARTICLES = 100


@dataclass(frozen=True)
class Corpus:
    name: str
    task: str
    labels: Sequence[str]
    examples: Sequence[Example]
    checksum: str
    # Maps a seed to the corpus's splits.
    splits: Callable[[int], list[Split]]
    lexicon_only_examples: Sequence[Example] = ()


class Job(NamedTuple):
    config: ExperimentConfig
    split: Split
    seed: int

    def subsample_training(self) -> "Job":
        """Keep `config.share` of the data, with epochs scaled up to at most the paper's count."""
        fraction, epoch_count = self.config.share, self.config.preset.fit.epochs
        epoch_count = max(epoch_count, min(round(epoch_count / fraction), FitSettings().epochs))
        config = self.config.apply_overrides({"preset.fit.epochs": epoch_count})
        return Job(config, self.split.subsample_training(fraction, self.seed), self.seed)


class JobResult(NamedTuple):
    split: Split
    # Shape: [test articles, labels] for each selection.
    probabilities: Mapping[str, np.ndarray]
    # Shape: [validation articles, labels], at the epoch with the lowest validation loss.
    validation_probabilities: np.ndarray


@dataclass
class BenchmarkRunner:
    corpus: Corpus
    data_directory: Path | None
    cache: Cache
    device: torch.device
    _trainers: dict[str, Trainer] = field(default_factory=dict)

    def run_jobs(self, jobs: Sequence[Job]) -> list[JobResult]:
        jobs = [job.subsample_training() for job in jobs]
        trials = [self._build_trial(job) if job.config.model == "network" else None for job in jobs]
        pending_trials = {
            trial.key: trial for trial in trials if trial and not trial.load_history()
        }
        self._run_trials(list(pending_trials.values()))
        return [
            self._build_result(job, trial) if trial else _run_tf_idf_baseline(job.split)
            for job, trial in zip(jobs, trials, strict=True)
        ]

    @cached_property
    def _source_hash(self) -> str:
        """A hash of a cached trial's inputs, other than its settings and features."""
        return compute_digest(__version__, self.device.type, self.corpus.examples)

    def _get_trainer(self, preset: Preset) -> Trainer:
        """Return a Trainer, shared between presets that produce the same graphs."""
        sizes = preset.network.walk_size, preset.network.entity_size
        key = compute_digest(preset.features, preset.walks, preset.own_graph, sizes)
        if key not in self._trainers:
            corpus, encoders = self.corpus, CachedEncoders(preset.features, self.device, self.cache)
            resources = get_resources(preset, corpus.examples, encoders, self.data_directory)
            tasks = {corpus.task: corpus.labels}
            self._trainers[key] = Trainer(
                preset,
                tasks,
                resources,
                encoders,
                corpus.examples,
                corpus.lexicon_only_examples,
                seed=0,
            )
        return self._trainers[key]

    def _build_trial(self, job: Job) -> Trial:
        trainer, split = self._get_trainer(job.config.preset), job.split
        subsets = split.training, split.validation, split.test
        check_trainable(split.training, trainer.tasks, f"fold {split.name}")
        if not split.validation:
            raise UsageError(
                f"Fold {split.name} has an empty validation set: "
                "at least one label needs 2 or more groups in the other folds."
            )
        config, ids = job.config, [[example.id for example in subset] for subset in subsets]
        settings = config.preset.network, config.preset.fit, sorted(config.removed.items())
        key = compute_digest(settings, trainer.identity, self.corpus.checksum, ids, job.seed)
        return Trial(
            key=f"trial-{self._source_hash}-{key}",
            config=config,
            tasks=trainer.tasks,
            tables=trainer.resources.tables,
            datasets=DatasetSplits(*map(trainer.build_dataset, subsets)),
            seed=job.seed,
            cache=self.cache,
            device=self.device,
        )

    def _run_trials(self, trials: Sequence[Trial]) -> None:
        if not trials:
            return
        core_count = torch.get_num_threads() if self.device.type == "cpu" else 1
        worker_count, start_time = min(core_count, MAX_WORKERS, len(trials)), monotonic()
        logger.info("%d fits to do, %d at a time", len(trials), worker_count)
        pool = Parallel(
            worker_count, return_as="generator_unordered", max_nbytes=None, batch_size=1
        )
        for done_count, _ in enumerate(pool(delayed(trial.run)() for trial in trials), start=1):
            remaining_seconds = (
                (monotonic() - start_time)
                / max(done_count, worker_count)
                * (len(trials) - done_count)
            )
            logger.info(
                "Fit %d of %d done, %s left",
                done_count,
                len(trials),
                timedelta(0, round(remaining_seconds)),
            )

    def _build_result(self, job: Job, trial: Trial) -> JobResult:
        history, split = trial.load_history(), job.split
        assert history
        epoch_probabilities = list(
            self._iter_epoch_probabilities(job, history.validation, history.test)
        )
        targets = np.array([example.label for example in split.test])
        best_test_probabilities = max(
            (test for _, test in epoch_probabilities),
            key=lambda test: (test.argmax(1) == targets).sum(),
        )
        validation_probabilities, test = epoch_probabilities[history.best_epoch]
        return JobResult(
            split,
            dict(zip(SELECTIONS, (test, best_test_probabilities), strict=True)),
            validation_probabilities,
        )

    def _iter_epoch_probabilities(
        self, job: Job, validation: list[Logits], test: list[Logits]
    ) -> Iterator[tuple[np.ndarray, ...]]:
        """Yield the validation and test probabilities of each epoch."""
        preset, split, task = job.config.preset, job.split, self.corpus.task
        evaluation_examples, trainer = [*split.validation, *split.test], self._get_trainer(preset)
        lexical_logits = []
        if preset.words:
            lexical_model = fit_lexical_model(
                trainer.term_counts, [*split.training, *split.lexicon_only_examples], trainer.tasks
            )
            lexical_logits = [lexical_model.compute_logits(evaluation_examples)]
        for validation_logits, test_logits in zip(validation, test, strict=True):
            network_logits = torch.cat([validation_logits[task], test_logits[task]]).numpy()
            component_logits, validation_count = (
                np.hstack([network_logits[:, None], *lexical_logits]),
                len(split.validation),
            )
            logits = component_logits.sum(1)
            if preset.calibrate and validation_count >= MIN_CALIBRATION_ARTICLES:
                logits = fit_calibration(
                    component_logits[:validation_count], split.validation
                ).combine_logits(component_logits)
            yield tuple(np.split(softmax(logits.astype(float), 1), [validation_count]))


def _run_tf_idf_baseline(split: Split) -> JobResult:
    """Fit logistic regression on TF-IDF. It has no epochs, so both selections are equal."""

    def join_texts(examples: Sequence[Example]) -> list[str]:
        return [" ".join([e.text.title, *e.text.paragraphs]) for e in examples]

    model = make_pipeline(
        TfidfVectorizer(sublinear_tf=True, min_df=2),
        LogisticRegression(alpha=0.1, class_weight="balanced"),
    ).fit(join_texts(split.training), [example.label for example in split.training])
    test, validation_probabilities = (
        model.predict_proba(join_texts(subset)) for subset in (split.test, split.validation)
    )
    return JobResult(split, dict.fromkeys(SELECTIONS, test), validation_probabilities)
