"""The whole of `run`, and `classify`, as cron runs them, with the shipped model."""

import json
import multiprocessing
import random
import shutil
import time
from pathlib import Path

import pytest

from kcdwatch.bundle.manifest import find_model_directory, read_manifest
from kcdwatch.cli.app import invoke_cli
from kcdwatch.jobs import classify
from kcdwatch.store.database import Database
from tests.fetch.server import Reply, generate_paragraphs, render_page


@pytest.fixture(scope="module", autouse=True)
def download_encoder():
    """Downloaded, if need be, before a test is cut off from the network."""
    from kcdwatch.model.hub import ensure_checkpoint

    ensure_checkpoint(read_manifest(find_model_directory("default")).preset.features.encoder)


@pytest.fixture
def export_rows(run_cli):
    def rows(database="test.db"):
        return list(map(json.loads, run_cli("export", "--db", database).stdout.splitlines()))

    return rows


def test_healthy_quiet_run_prints_nothing(site, write_config, spawn_cli, export_rows):
    site["/a"], site["/gone"] = render_page(generate_paragraphs(1)), Reply(status=404)
    write_config(f"Gazette {site.publish_articles('/a', '/gone')}")
    for _ in ("with articles to label", "with nothing new"):
        process = spawn_cli("run", "--quiet")
        assert (process.communicate()[0], process.returncode) == ("", 0)
    article, failed_row = export_rows()
    assert (article["outlet"], article["url"]) == ("Gazette", f"{site.url}/a")
    assert (article["status"], article["paragraphs"]) == ("classified", generate_paragraphs(1))
    assert (failed_row["status"], failed_row["label"]) == ("failed", None)


def classify_two_at_a_time(database):
    classify.CHUNK_ARTICLES = 2
    invoke_cli(["classify", "--quiet", "--db", database])


def test_classify_survives_a_full_disk_kills_and_a_second_copy(
    site, run_fetch, run_cli, execute_query, assert_integrity, export_rows, monkeypatch
):
    paths = [f"/{number}" for number in range(24)]
    for path in paths:
        site[path] = render_page(generate_paragraphs(path, 3))
    run_fetch(site.publish_articles(*paths))
    shutil.copy("test.db", "clean.db")

    def count_labels():
        return len(execute_query("SELECT id FROM labels"))

    def limit_page_count(database):
        database.execute_pragma(f"max_page_count = {Path('test.db').stat().st_size // 4096}")
        return database

    with monkeypatch.context() as patch:
        patch.setattr(Database, "__enter__", limit_page_count)
        result = run_cli("classify", "--quiet")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert "disk is full" in result.stderr
    assert_integrity()

    # Each process is forked from one that has spent the seconds that importing PyTorch takes.
    processes, rng = multiprocessing.get_context("forkserver"), random.Random(3)
    processes.set_forkserver_preload(["kcdwatch.predict"])
    for _ in range(3):
        before = count_labels()
        process = processes.Process(target=classify_two_at_a_time, args=["test.db"])
        process.start()
        while process.is_alive() and count_labels() == before:
            time.sleep(0.01)
        time.sleep(rng.uniform(0, 0.05))
        process.kill()
        process.join()
        assert_integrity()
    assert count_labels() > 0

    with Database(Path("test.db")) as database, database.try_lock("classify"):
        before, second = count_labels(), run_cli("classify", "--quiet")
        assert (second.exit_code, second.stderr, count_labels()) == (0, "", before)

    for database in ("test.db", "clean.db"):
        assert run_cli("classify", "--db", database).exit_code == 0
    for actual, clean in zip(export_rows(), export_rows("clean.db"), strict=True):
        for key in ("paragraphs", "metadata"):
            assert actual.pop(key) == clean.pop(key)
        assert actual == pytest.approx(clean, abs=1e-3)
    cues = "SELECT count(*) FROM cues"
    assert count_labels() == len(paths)
    assert execute_query(cues) == execute_query(cues, "clean.db")
