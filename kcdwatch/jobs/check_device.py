"""Run a model as `classify` does on a device, and in float32 on the CPU, and compare."""

import random
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from kcdwatch.bundle.checksums import read_graph
from kcdwatch.bundle.manifest import read_manifest
from kcdwatch.errors import KcdwatchError
from kcdwatch.model.device import choose_device
from kcdwatch.predict import Predictor
from kcdwatch.types import ArticleText, Prediction

ARTICLE_COUNT = 32
TOLERANCE = 0.02

_SENTENCES = (
    "Voters in {} will decide in the autumn.",
    "“We have been waiting for {},” a spokesperson said.",
    "The bill, which {} had opposed, is moving again.",
    "Nobody expects that {} would agree to a failing plan.",
)


@dataclass(frozen=True)
class DeviceComparison:
    device: str
    max_difference: float

    @property
    def is_within_tolerance(self) -> bool:
        return self.max_difference <= TOLERANCE

    def __str__(self) -> str:
        return (
            f"{self.device} against the CPU in float32, {ARTICLE_COUNT} articles: "
            f"probabilities differ by {self.max_difference:.5f} at most."
        )


def verify_device(model_directory: Path, device_name: str) -> DeviceComparison:
    """Return the comparison, or raise KcdwatchError if its difference exceeds TOLERANCE."""
    comparison = compare_devices(model_directory, choose_device(device_name))
    if not comparison.is_within_tolerance:
        raise KcdwatchError(f"{comparison} That is over the tolerance of {TOLERANCE}.")
    return comparison


def compare_devices(model_directory: Path, device: torch.device) -> DeviceComparison:
    graph = read_graph(model_directory, read_manifest(model_directory))
    articles = _generate_articles([entity.name for entity in graph.entities])
    probabilities = []
    for predictor in (
        Predictor.load(model_directory, device),
        Predictor.load(model_directory, torch.device("cpu"), full_precision=True),
    ):
        predictor.components = replace(predictor.components, gate=None)
        # A batch without entities or walks takes other code paths.
        results = predictor(articles) + predictor([ArticleText(text=_SENTENCES[0].format("town"))])
        rows = [_get_probabilities(result) for result in results if isinstance(result, Prediction)]
        probabilities.append(torch.tensor(rows))
    return DeviceComparison(device.type, (probabilities[0] - probabilities[1]).abs().max().item())


def _get_probabilities(prediction: Prediction) -> list[float]:
    return [*prediction.probabilities.values(), prediction.p_hyperpartisan or 0.0]


def _generate_articles(names: list[str]) -> list[ArticleText]:
    """Return seeded articles that mention `names`. One paragraph exceeds the encoder's window."""
    rng = random.Random(0)

    def generate_paragraph(sentence_count: int) -> str:
        return " ".join(
            rng.choice(_SENTENCES).format(rng.choice(names)) for _ in range(sentence_count)
        )

    shapes = [[rng.randint(1, 4) for _ in range(rng.randint(10, 24))] for _ in range(ARTICLE_COUNT)]
    shapes[0][0] = 70
    return [
        ArticleText(generate_paragraph(1), tuple(map(generate_paragraph, shape)))
        for shape in shapes
    ]
