"""Word F1 and CPU time of kcdwatch's extraction and of plain trafilatura, on the Fundus set.

    python benchmarks/extraction.py DATA/pages [--show]

`--show` prints the extra (+) and missing (-) paragraphs of each page.
"""

import argparse
import gzip
import json
import re
from collections import Counter
from pathlib import Path
from statistics import mean
from time import process_time

from kcdwatch.ingest.extraction import trafilatura
from kcdwatch.ingest.pages import parse_page

# A page that scores this much below trafilatura is listed.
MAX_F1_DEFICIT = 0.05


def count_words(paragraphs: list[str]) -> Counter[str]:
    return Counter(re.findall(r"\w+", " ".join(paragraphs).lower()))


def compute_word_f1(actual: list[str], expected: list[str]) -> float:
    """Words of the [bracketed] paragraphs of `expected` are neither required nor penalized."""
    optional = [line for line in expected if line.startswith("[") and line.endswith("]")]
    required_words, actual_words = (
        count_words(expected) - count_words(optional),
        count_words(actual),
    )
    true_positives = (actual_words & required_words).total()
    false_positives = (actual_words - count_words(expected)).total()
    return 2 * true_positives / (true_positives + false_positives + required_words.total())


def print_differences(actual: list[str], expected: list[str]) -> None:
    for sign, lines, other_lines in (("+", actual, expected), ("-", expected, actual)):
        other_text = re.sub(r"\W", "", "".join(other_lines))
        for line in lines:
            if re.sub(r"\W", "", line) not in other_text and not line.startswith("["):
                print(f"  {sign} {line[:160]}")


EXTRACTORS = {
    "kcdwatch": lambda html, url: list(parse_page(html, url, "").article.text.paragraphs),
    "trafilatura": lambda html, url: [trafilatura.extract(html) or ""],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path)
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    ground_truth = json.loads((options.pages / "ground_truth.json").read_bytes())
    scores: dict[str, list[float]] = {name: [] for name in EXTRACTORS}
    cpu_seconds = dict.fromkeys(EXTRACTORS, 0.0)
    for file_name, expected in ground_truth.items():
        html = gzip.decompress((options.pages / "html" / file_name).read_bytes())
        for name, extract in EXTRACTORS.items():
            extract(html, expected["url"])  # Warms up both libraries' caches.
            start_time = process_time()
            paragraphs = extract(html, expected["url"])
            cpu_seconds[name] += process_time() - start_time
            scores[name].append(compute_word_f1(paragraphs, expected["body"]))
            if options.show and name == "kcdwatch":
                print(f"{file_name} {scores[name][-1]:.3f}")
                print_differences(paragraphs, expected["body"])
        score, baseline_score = scores["kcdwatch"][-1], scores["trafilatura"][-1]
        if score < baseline_score - MAX_F1_DEFICIT:
            print(f"{file_name}: {score:.3f}, below trafilatura's {baseline_score:.3f}")
    for name, page_scores in scores.items():
        milliseconds = 1000 * cpu_seconds[name] / len(page_scores)
        print(f"{name}: word F1 {mean(page_scores):.3f}, {milliseconds:.1f} ms of CPU a page")


if __name__ == "__main__":
    main()
