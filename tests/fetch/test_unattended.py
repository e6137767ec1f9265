"""Fetching as cron runs it: overlapping, killed, out of disk space, and silent."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from kcdwatch.store.database import Database
from tests.fetch.server import (
    Reply,
    generate_paragraphs,
    render_item,
    render_page,
    render_rss,
    wait_until,
)


@pytest.fixture
def populated_site(site, write_config):
    """Three feeds with validators, and 60 items of which some are duplicates or fail."""
    for feed in range(3):
        paths = [f"/{feed}/{number}" for number in range(20)]
        for number, path in enumerate(paths[:-1]):
            site[path] = render_page(generate_paragraphs((feed, number % 17), 12))
        entries = [render_item(path, extra_xml="<pubDate>2024-03-05</pubDate>") for path in paths]
        site[f"/{feed}.xml"] = Reply(render_rss(*entries), headers={"ETag": "v1"})
    write_config(*(f"Outlet {feed} {site.url}/{feed}.xml" for feed in range(3)))
    return site


@pytest.fixture
def assert_matches_clean_run(run_cli, get_stored_items, assert_integrity):
    def check():
        assert_integrity()
        for database in ("test.db", "clean.db"):
            assert run_cli("fetch", "--db", database).exit_code == 0
        actual, clean = (
            [row | {"first_seen": None} for row in get_stored_items(database=database)]
            for database in ("test.db", "clean.db")
        )
        assert actual == clean
        assert [row["state"] for row in actual].count("stored") == 51

    return check


def test_kills_at_random_moments_lose_nothing(
    populated_site, spawn_cli, assert_integrity, assert_matches_clean_run
):
    rng = random.Random(3)
    kill_conditions = [lambda: Path("test.db").exists()]
    kill_conditions += [lambda n=n: len(populated_site.requests) >= n for n in (3, 9, 22, 40)]
    for kill_condition in kill_conditions:
        process = spawn_cli("fetch")
        wait_until(kill_condition, process)
        time.sleep(rng.uniform(0, 0.02))
        process.kill()
        process.wait()
        assert_integrity()
    assert_matches_clean_run()


def test_a_full_disk_is_one_line_and_loses_nothing(
    populated_site, spawn_cli, get_stored_items, assert_matches_clean_run
):
    for file_bytes in (20_000, 900_000):
        process = spawn_cli("fetch", "--quiet", "--log", "fetch.log", file_bytes=file_bytes)
        [line] = process.communicate()[0].splitlines()
        assert process.returncode == 1
        assert line.startswith("error: Cannot use the database")
    assert {"stored", "pending_retry"} <= set(get_stored_items("state"))
    assert_matches_clean_run()


def test_concurrent_fetch_exits_without_requests(
    site, write_config, spawn_cli, run_cli, get_stored_items
):
    release = threading.Event()
    site["/b"] = lambda: release.wait() and render_page(generate_paragraphs(1))
    write_config(site.publish_articles("/a", "/b"), timeout_seconds=300)
    first = spawn_cli("fetch", "--quiet")
    wait_until(lambda: site.get_requests("/b"), first)
    second = run_cli("fetch", "--quiet")
    assert (second.exit_code, second.stdout, second.stderr) == (0, "", "")
    assert "1 of 2 items" in run_cli("feeds").stdout
    release.set()
    assert (first.communicate()[0], first.returncode) == ("", 0)
    assert get_stored_items("state") == ["stored", "stored"]
    assert [request.path for request in site.requests] == ["/feed", "/robots.txt", "/a", "/b"]


def test_classify_lock_does_not_block_fetch(site, run_fetch, get_stored_items):
    with Database(Path("test.db")) as database, database.try_lock("classify") as lock_acquired:
        assert lock_acquired
        run_fetch(site.publish_articles("/a"))
    assert get_stored_items("state") == ["stored"]


def test_a_writer_waits_for_another_and_a_reader_does_not(
    site, run_fetch, run_cli, get_stored_items
):
    run_fetch(site.publish_articles("/a"))
    write_started, read = threading.Event(), threading.Event()

    def write():
        with Database(Path("test.db")) as database, database.begin_write() as connection:
            connection.exec_driver_sql("UPDATE articles SET state = 'failed'")
            write_started.set()
            read.wait(60)
            time.sleep(0.5)

    with ThreadPoolExecutor() as threads:
        threads.submit(write)
        write_started.wait(60)
        assert "1 stored" in run_cli("feeds").stdout
        read.set()
        run_fetch(site.publish_articles("/a", "/b"))
    assert get_stored_items("state") == ["failed", "stored"]


def test_commands_that_start_together_make_one_database(tmp_path):
    barrier = threading.Barrier(4)

    def open_and_write(path, number):
        barrier.wait(60)
        with Database(path) as database, database.begin_write() as connection:
            connection.exec_driver_sql(f"INSERT INTO servers (name) VALUES ('{number}')")
            return connection.exec_driver_sql("SELECT count(*) FROM servers").scalar()

    with ThreadPoolExecutor(4) as threads:
        for round_index in range(5):
            counts = threads.map(open_and_write, [tmp_path / f"{round_index}.db"] * 4, range(4))
            assert sorted(counts) == [1, 2, 3, 4]


def test_transient_failures_are_only_logged(site, write_config, run_cli):
    site["/b"], site["/down"] = Reply(status=404), Reply(status=503)
    write_config(site.publish_articles("/a", "/b"), f"{site.url}/down")
    for _ in range(2):
        result = run_cli("fetch", "--quiet", "--log", "fetch.log")
        assert (result.exit_code, result.stdout, result.stderr) == (0, "", "")
    log = Path("fetch.log").read_text()
    assert f"{site.url}/b: failed HTTP 404 Not Found" in log
    assert log.count("/down failed: HTTP 503") == 2
    assert "INFO Read 1 of 2 feeds: 2 new items. Pages: 1 failed, 1 stored." in log


def test_a_log_that_cannot_be_written_is_wrong_usage(run_cli):
    result = run_cli("fetch", "--log", "missing/fetch.log")
    assert (result.exit_code, result.stderr.startswith("error: Cannot write the log")) == (2, True)
