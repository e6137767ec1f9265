"""Predict chunks of articles, in this process or in a process pool."""

import logging
import pickle
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from functools import cache, partial
from pathlib import Path

import torch

from kcdwatch.errors import KcdwatchError
from kcdwatch.io.processes import map_in_processes
from kcdwatch.knowledge.edits import GraphOverlay
from kcdwatch.model.device import choose_device
from kcdwatch.predict import Predictor
from kcdwatch.types import ArticleText, PredictionFailure, PredictionResult

logger = logging.getLogger(__name__)

# CPU-bound tagging and linking limit a GPU's throughput. Each worker holds a copy of the model.
MAX_GPU_WORKERS = 12
GPU_BYTES_PER_WORKER = 3_000_000_000
# Amortizes a worker's start-up time of several seconds.
MIN_ARTICLES_PER_WORKER = 500
# Only CUDA's allocator has an exception type. Other allocators raise a plain RuntimeError.
_ALLOCATION_FAILURE = re.compile(
    r"(?:can.t|cannot|could not|failed to|unable to) allocate|(?:out of|not enough) memory"
    r"|bad.alloc|alloc_failed|can.t start new thread"
    r"|could not (?:create|execute) a (?:primitive|memory)",  # oneDNN
    re.IGNORECASE,
)

PredictFn = Callable[[Sequence[ArticleText]], Sequence[PredictionResult]]
PredictionResults = dict[int, PredictionResult]


class PredictorSpec:
    """The picklable arguments from which a process loads its own predictor."""

    def __init__(self, model_directory: Path, device: str, overlay: GraphOverlay) -> None:
        self.model_directory = model_directory
        self.device = choose_device(device)
        self.overlay = overlay

    def load_predictor(self) -> PredictFn:
        return Predictor.load(self.model_directory, self.device, self.overlay)

    def choose_worker_count(self, article_count: int) -> int:
        """Return 1 except on CUDA: on a CPU, one process already uses every core."""
        if self.device.type != "cuda":
            return 1
        memory_limit = torch.cuda.mem_get_info()[0] // GPU_BYTES_PER_WORKER
        workload_limit = article_count // MIN_ARTICLES_PER_WORKER
        return max(1, min(MAX_GPU_WORKERS, memory_limit, workload_limit, torch.get_num_threads()))


def _is_out_of_memory(error: BaseException) -> bool:
    return (
        isinstance(error, MemoryError | torch.OutOfMemoryError)
        or bool(_ALLOCATION_FAILURE.search(str(error)))
        or (error.__cause__ is not None and _is_out_of_memory(error.__cause__))
    )


def predict_chunk(predict: PredictFn, texts: dict[int, ArticleText]) -> PredictionResults:
    """Bisect a failing batch, which isolates a failing article and reduces peak memory."""
    try:
        return dict(zip(texts, predict(list(texts.values())), strict=True))
    except Exception as error:
        reason = f"{type(error).__name__}: {error}".partition("\n")[0]
        failure = PredictionFailure(reason, _is_out_of_memory(error))
    items = list(texts.items())
    if half := len(items) // 2:
        return predict_chunk(predict, dict(items[:half])) | predict_chunk(
            predict, dict(items[half:])
        )
    try:
        predict([ArticleText("", ("The Senate voted.",))])
    except Exception as error:
        raise KcdwatchError(f"The model cannot run: {reason}") from error
    return dict.fromkeys(texts, failure)


def predict_in_pool(
    chunks: Iterable[dict[int, ArticleText]], spec: PredictorSpec, worker_count: int
) -> Iterator[PredictionResults]:
    """Yield the results in the order of `chunks`, with a bounded number of chunks in memory."""
    # Sent with each chunk. As a start-up argument it would make the workers start serially.
    predict = partial(_predict_in_worker, pickle.dumps(spec))
    try:
        yield from map_in_processes(predict, chunks, worker_count)
    except BrokenProcessPool as error:
        raise KcdwatchError(
            "A worker was stopped, perhaps for lack of memory. Set classify.workers lower."
        ) from error


def _predict_in_worker(pickled_spec: bytes, chunk: dict[int, ArticleText]) -> PredictionResults:
    return predict_chunk(_load_predictor(pickled_spec), chunk)


@cache
def _load_predictor(pickled_spec: bytes) -> PredictFn:
    torch.set_num_threads(1)
    return pickle.loads(pickled_spec).load_predictor()


def select_storable_results(results: PredictionResults) -> PredictionResults:
    """Log each failure, and drop the out-of-memory ones so that their articles stay pending."""
    storable_results = dict(results)
    for article_id, result in results.items():
        if isinstance(result, PredictionFailure):
            logger.warning("Article %d could not be classified: %s", article_id, result.reason)
            if result.is_out_of_memory:
                del storable_results[article_id]
    return storable_results
