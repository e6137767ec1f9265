"""The API functions that manage outlets and prune text."""

import json
from pathlib import Path

import pytest

import kcdwatch
from docs.demo.demo import OUTLETS


@pytest.fixture(autouse=True)
def import_samples():
    rows = [
        json.dumps(articles[0] | {"outlet": name, "published": "2024-03-05"})
        for name, articles in zip(("Alpha", "Beta", "Gamma"), OUTLETS.values(), strict=True)
    ]
    Path("samples.jsonl").write_text("\n".join(rows))
    kcdwatch.import_articles("news.db", "samples.jsonl")


def test_rename_and_merge_outlets():
    kcdwatch.rename_outlet("news.db", "Alpha", "Delta")
    kcdwatch.merge_outlets("news.db", "Beta", "Delta")
    article_counts = {row.outlet: row.articles for row in kcdwatch.list_outlets("news.db")}
    assert article_counts == {"Delta": 2, "Gamma": 1}


def test_prune_keeps_unclassified_text():
    result = kcdwatch.prune_database("news.db", text_before="2025-01-01")
    assert (result.article_count, result.unclassified_count) == (0, 3)
    with pytest.raises(kcdwatch.UsageError, match="text_before"):
        kcdwatch.prune_database("news.db", text_before="soon")
