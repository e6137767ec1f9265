"""Profile `kcdwatch classify` by stage, and compare the encoder with peak matmul throughput.

python benchmarks/stages.py DATA/recent/groundnews_2025.jsonl [--articles 250]
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path
from time import perf_counter
from timeit import repeat

import torch
from process import measure_kcdwatch, write_copies

from kcdwatch.config import ClassifySettings
from kcdwatch.cues.tense import TenseDetector
from kcdwatch.features import featuriser
from kcdwatch.jobs.classify import ClassifyLimits, classify_articles
from kcdwatch.jobs.prediction_pool import PredictorSpec
from kcdwatch.knowledge.linker import Linker
from kcdwatch.model.batching import BatchRunner
from kcdwatch.model.encoder import Encoder
from kcdwatch.model.int8 import Int8Linear
from kcdwatch.model.lexicon import Lexicon
from kcdwatch.model.network import KCD
from kcdwatch.store import labels

STAGES = {
    "loading the model": (PredictorSpec, "load_predictor"),
    "masking": (featuriser, "extract_spans"),
    "encoder": (Encoder, "__call__"),
    "sentiment": (featuriser.Featuriser, "_compute_negative_logits"),
    "tenses": (TenseDetector, "__call__"),
    "linking": (Linker, "__call__"),
    "network": (KCD, "forward"),
    "words": (Lexicon, "__call__"),
    "storing": (labels, "save_predictions"),
}
# One multiplication and one addition for each weight of two encoder layers.
OPERATIONS_PER_TOKEN = 2 * 2 * 12 * 768**2

seconds = Counter[str]()


def wrap_with_timer(name: str, function):
    def run_timed(*arguments):
        start_time = perf_counter()
        result = function(*arguments)
        seconds[name] += perf_counter() - start_time
        return result

    return run_timed


@torch.no_grad()
def measure_peak_throughput() -> float:
    """Return the operations per second of one large int8 matmul on all cores."""
    layer = Int8Linear(
        torch.nn.Linear(768, 3072), torch.tensor([[-4.0], [4], [0], [64]]).expand(4, 768)
    )
    inputs = torch.randn(2048, 768)
    return 2 * inputs.numel() * 3072 / min(repeat(lambda: layer(inputs), number=1, repeat=50))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--articles", type=int, default=250)
    options = parser.parse_args()
    for name, (namespace, attribute) in STAGES.items():
        setattr(namespace, attribute, wrap_with_timer(name, getattr(namespace, attribute)))
    token_counts, run_batches = [], BatchRunner.run_batches

    def count_tokens(runner, sequences, *rest):
        token_counts.extend(map(len, sequences))
        return run_batches(runner, sequences, *rest)

    BatchRunner.run_batches = count_tokens
    with tempfile.TemporaryDirectory() as directory:
        database, sample = Path(directory, "a.db"), Path(directory, "a.jsonl")
        measure_kcdwatch(database, "import", write_copies(options.file, sample, options.articles))
        wrap_with_timer("all", classify_articles)(
            database, ClassifySettings(device="cpu"), ClassifyLimits()
        )
    total_seconds = seconds.pop("all")
    seconds["the rest"] = total_seconds - seconds.total()
    for name, stage_seconds in seconds.most_common():
        print(f"{name}: {stage_seconds:.2f} s, {stage_seconds / total_seconds:.0%}")
    throughput = sum(token_counts) * OPERATIONS_PER_TOKEN / seconds["encoder"]
    print(
        f"{sum(token_counts)} tokens: {throughput / 1e9:.0f} of "
        f"{measure_peak_throughput() / 1e9:.0f} G operations a second"
    )


if __name__ == "__main__":
    main()
