"""Compare the whole-process speed of `kcdwatch classify` with two baselines.

    python benchmarks/classify.py DATA/recent/groundnews_2025.jsonl [--articles 250]

BERT reads each article's first 512 tokens, in float32 batches sorted by length. Its head is
untrained, which costs the same. The plain pipeline is only the paper preset's two transformers, one
paragraph at a time, on a tenth of the articles and excluding start-up time.
"""

import argparse
import json
import tempfile
from pathlib import Path

from process import export_articles, measure_kcdwatch, measure_python, write_copies

BERT = "google-bert/bert-base-cased"
BERT_BATCH_SIZE = 8
PLAIN_SAMPLE_STRIDE = 10
ONLY_AVX2 = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}


def run_baseline(name: str, articles: list[list[str]]) -> None:
    import torch
    import transformers
    from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

    from kcdwatch.presets import ROBERTA, SST2

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if name == "bert":
        texts = sorted(map(" ".join, articles), key=len)
        batches = [
            texts[index : index + BERT_BATCH_SIZE]
            for index in range(0, len(texts), BERT_BATCH_SIZE)
        ]
        models = {BERT: AutoModelForSequenceClassification}
    else:
        batches = [[paragraph] for article in articles for paragraph in article]
        models = {ROBERTA.repository: AutoModel, SST2.repository: AutoModel}
    for repository, model_class in models.items():
        tokenizer = AutoTokenizer.from_pretrained(repository)
        model = model_class.from_pretrained(repository).eval()
        with torch.inference_mode():
            for batch in batches:
                model(**tokenizer(batch, truncation=True, padding=True, return_tensors="pt"))


def compare_speed(source: Path, count: int, directory: Path) -> None:
    sample = write_copies(source, directory / "sample.jsonl", count)
    warmup_database, main_database, avx2_database = (
        directory / f"{name}.db" for name in ("few", "whole", "narrow")
    )
    for database in (warmup_database, main_database, avx2_database):
        measure_kcdwatch(database, "import", sample)
    pending = [row for row in export_articles(main_database) if row["status"] == "pending"]
    articles = [[row["title"], *row["paragraphs"]] for row in pending]

    def time_baseline(name: str, subset: list[list[str]]) -> float:
        (directory / "baseline.json").write_text(json.dumps(subset))
        cost = measure_python(__file__, directory / "baseline.json", f"--baseline={name}")
        print(f"{name}, {len(subset)} articles: {cost}", flush=True)
        return cost.seconds

    # Downloads, and the first read from disk, are not timed.
    measure_kcdwatch(warmup_database, "classify", "--device=cpu", "--limit=1")
    time_baseline("bert", [])
    time_baseline("plain", [])
    print(
        "kcdwatch, 10 articles:",
        measure_kcdwatch(warmup_database, "classify", "--device=cpu", "--limit=10"),
    )
    kcdwatch_costs = {
        "kcdwatch": measure_kcdwatch(main_database, "classify", "--device=cpu"),
        "kcdwatch with only AVX2": measure_kcdwatch(
            avx2_database, "classify", "--device=cpu", **ONLY_AVX2
        ),
    }
    bert_seconds, plain_sample = time_baseline("bert", articles), articles[::PLAIN_SAMPLE_STRIDE]
    scale_factor = sum(len(p) for a in articles for p in a) / sum(
        len(p) for a in plain_sample for p in a
    )
    plain_seconds = (
        time_baseline("plain", plain_sample) - time_baseline("plain", [])
    ) * scale_factor
    print(
        f"a second: bert {len(articles) / bert_seconds:.2f}, plain "
        f"{len(articles) / plain_seconds:.2f}"
    )
    for name, cost in kcdwatch_costs.items():
        ratios = (
            f"{bert_seconds / cost.seconds:.1f}x bert, {plain_seconds / cost.seconds:.0f}x plain"
        )
        print(f"{name}: {cost}, {len(articles) / cost.seconds:.1f} a second, {ratios}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--articles", type=int, default=250)
    parser.add_argument("--baseline", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.baseline:
        run_baseline(options.baseline, json.loads(options.file.read_text()))
    else:
        with tempfile.TemporaryDirectory() as directory:
            compare_speed(options.file, options.articles, Path(directory))


if __name__ == "__main__":
    main()
