from pathlib import Path

import pytest

from kcdwatch.store import labels
from kcdwatch.store.database import Database
from kcdwatch.types import Prediction
from tests.fetch.server import generate_paragraphs, render_item, render_page, render_rss

DAYS = {"/old": "2024-02-29", "/old-unread": "2024-02-29", "/on-the-day": "2024-03-01"}


@pytest.fixture(autouse=True)
def archive(site, run_fetch):
    """Three long articles, of which a model has labelled the first and the last."""
    for path in DAYS:
        site[path] = render_page(generate_paragraphs(path, 200))
    site["/feed"] = render_rss(
        *(render_item(path, extra_xml=f"<pubDate>{DAYS[path]}</pubDate>") for path in DAYS)
    )
    run_fetch(site.feed)
    prediction = Prediction({"left": 0.2, "center": 0.3, "right": 0.5}, 0.1, ())
    with Database(Path("test.db")) as db, db.begin_write() as connection:
        model = labels.register_model(connection, "test", list(prediction.probabilities), {})
        labels.save_predictions(connection, model, {1: prediction, 3: prediction}, "")


def test_text_is_kept_by_default(run_cli, get_stored_items, execute_query, advance_clock):
    before = get_stored_items()
    assert run_cli("prune").stdout.startswith("Removed the text of 0 articles")
    assert len(execute_query("SELECT * FROM servers")) == 1
    advance_clock(days=2)
    assert run_cli("prune", "--quiet").stdout == ""
    assert (get_stored_items(), execute_query("SELECT * FROM servers")) == (before, [])


def test_dry_run_changes_nothing(run_cli):
    before = Path("test.db").read_bytes()
    result = run_cli("prune", "--model=test", "--text-before", "2024-03-01", "--dry-run")
    assert result.stdout.startswith("Would remove the text of 1 articles")
    assert Path("test.db").read_bytes() == before


def test_old_text_is_deleted_and_label_is_kept(
    run_cli, get_stored_items, execute_query, assert_integrity
):
    size, label_rows = Path("test.db").stat().st_size, execute_query("SELECT * FROM labels")
    index = "SELECT sum(length(block)) AS bytes FROM paragraph_search_data"
    indexed = execute_query(index)[0]["bytes"]
    report = run_cli("report", "--model", "test", "--format", "csv")
    assert report.exit_code == 0
    assert "of 1 articles" in run_cli("prune", "--model=test", "--text-before", "2024-03-01").stdout
    assert [len(text) for text in get_stored_items("paragraphs")] == [0, 200, 200]
    assert Path("test.db").stat().st_size < size - 40_000
    assert execute_query(index)[0]["bytes"] < indexed
    assert execute_query("SELECT * FROM labels") == label_rows
    assert run_cli("report", "--model", "test", "--format", "csv").stdout == report.stdout
    assert_integrity()


def test_a_pruned_article_is_not_fetched_or_counted_again(
    site, run_cli, run_fetch, get_stored_items
):
    run_cli("prune", "--model=test", "--text-before", "2024-03-01")
    site["/new-slug"] = site.routes["/old"]
    run_fetch(site.publish_articles("/old", "/new-slug"))
    assert get_stored_items("state")[3:] == ["duplicate"]
    assert len(site.get_requests("/old")) == 1


def test_text_that_only_another_model_labelled_is_kept(run_cli, get_stored_items):
    result = run_cli("prune", "--text-before", "2024-03-02")
    assert "Kept the text of 3 that default-" in result.stdout
    assert [len(text) for text in get_stored_items("paragraphs")] == [200, 200, 200]


def test_import_restores_pruned_text_and_keeps_labels(run_cli, get_stored_items, execute_query):
    before = get_stored_items("paragraphs"), execute_query("SELECT * FROM labels")
    run_cli("export", "--output", "backup.jsonl")
    run_cli("prune", "--model=test", "--text-before", "2024-03-02")
    assert run_cli("import", "backup.jsonl").stderr == "Imported: 2 restored, 1 duplicate.\n"
    assert (get_stored_items("paragraphs"), execute_query("SELECT * FROM labels")) == before
