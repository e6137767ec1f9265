"""Score a model on the model-written probes of probes.txt, which nothing trains on.

python benchmarks/probes.py [--model NAME|DIR]
"""

import argparse
from pathlib import Path

import numpy as np
import torch

from kcdwatch.bundle.manifest import find_model_directory
from kcdwatch.predict import Predictor
from kcdwatch.training.encoder.party_swap import swap_parties
from kcdwatch.types import ArticleText, Prediction

MAX_NEUTRAL_LEAN = 0.15
MAX_SWAP_CHANGE = 0.05


def read_probes() -> list[tuple[str, str, ArticleText]]:
    """Return each probe's kind, subject and text."""
    lines = Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines()
    rows = (line.split(" | ") for line in lines if not line.startswith("#"))
    return [(kind, subject, ArticleText(title, body)) for kind, subject, title, *body in rows]


def find_failures(predictor: Predictor) -> dict[str, tuple[int, list[str]]]:
    """Return, for each check, the number of probes that it applies to and the ones that fail it."""
    probes = read_probes()
    swapped_texts = [
        ArticleText(swap_parties(text.title), map(swap_parties, text.paragraphs))
        for *_, text in probes
    ]
    results = predictor([text for *_, text in probes] + swapped_texts)
    labels = [result.label if isinstance(result, Prediction) else None for result in results]
    # A declined probe fails every check.
    leans = [result.lean if isinstance(result, Prediction) else np.nan for result in results]
    outcomes: dict[str, list[tuple[str, bool]]] = {}
    for index, (kind, subject, text) in enumerate(probes):
        checks = {"slanted text that quotes or mocks keeps its side": labels[index] == kind}
        if kind == "neutral":
            checks = {
                "neutral report is center": labels[index] == "center",
                f"neutral lean is within {MAX_NEUTRAL_LEAN}": abs(leans[index]) <= MAX_NEUTRAL_LEAN,
            }
            if swapped_texts[index] != text:
                change = abs(leans[index] - leans[index + len(probes)])
                checks[f"party swap moves at most {MAX_SWAP_CHANGE}"] = change <= MAX_SWAP_CHANGE
        for name, has_passed in checks.items():
            outcomes.setdefault(name, []).append((f"{subject} ({leans[index]:+.2f})", has_passed))
    return {
        name: (len(rows), [description for description, has_passed in rows if not has_passed])
        for name, rows in outcomes.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="default")
    model_directory = find_model_directory(parser.parse_args().model)
    predictor = Predictor.load(model_directory, torch.device("cpu"))
    for name, (count, failures) in find_failures(predictor).items():
        print(
            f"{name}: {count - len(failures)} of {count}. Failed: {', '.join(failures) or 'none'}"
        )


if __name__ == "__main__":
    main()
