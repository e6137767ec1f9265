"""Replay each site of tests/fixtures/page-cases.tar.xz."""

import json

import pytest

from tests.fetch.server import Reply

# The state and the number of paragraphs of each item.
EXPECTED_ITEMS = {
    "body_inside_aside": [("stored", 7)],
    "bot_challenge_not_retried": [("stored", 7)],
    "bot_challenge_stored": [("pending_retry", 0)] * 2,
    "embedded_tweet": [("stored", 15)],
    "json_ld_with_preview": [("stored", 12)],
    "listing_page": [("not_article", 0)],
    "live_blog": [("stored", 12)],
    "meta_refresh": [("stored", 7)],
    "multi_page": [("stored", 12)],
    "near_duplicate": [("stored", 12), ("duplicate", 0)],
    "next_article_appended": [("stored", 3)],
    "related_teasers": [("stored", 5)],
    "reused_link": [("stored", 7), ("stored", 6)],
    "scrambled_paywall": [("teaser", 3)],
    "soft_404": [("not_article", 0)],
    "split_body": [("stored", 12)],
    "text_outside_paragraphs": [("stored", 13)],
    "wrong_entry_link": [("stored", 7)],
}


@pytest.fixture
def replay_case(extract_fixture, site, run_fetch, run_cli, get_stored_items):
    def read_template(path):
        alias_url = site.url.replace("127.0.0.1", "localhost")
        return path.read_text("utf-8").replace("ALIAS_URL", alias_url).replace("BASE_URL", site.url)

    def replay(name):
        case = extract_fixture("page-cases") / name
        if (case / "import").exists():
            assert run_cli("import", case / "import").exit_code == 0
        feed_list = f"Harbor Ledger {site.url}/feed.xml"
        if (case / "feeds.txt").exists():
            feed_list = read_template(case / "feeds.txt")
        for directory in (path for path in (case / "site", case / "second_run") if path.exists()):
            for path in (path for path in directory.rglob("*") if path.is_file()):
                site[f"/{path.relative_to(directory).as_posix()}"] = read_template(path)
            if (case / "routes.json").exists():
                routes = json.loads(read_template(case / "routes.json"))
                for path, (status, headers, _) in routes.items():
                    site[path] = Reply(status=status, headers=headers)
            run_fetch(feed_list)
        return get_stored_items()

    return replay


@pytest.mark.parametrize("name", EXPECTED_ITEMS)
def test_case_gives_expected_items(replay_case, name):
    items = replay_case(name)
    assert [(item["state"], len(item["paragraphs"])) for item in items] == EXPECTED_ITEMS[name]


def test_aggregator_does_not_take_the_publishers_article(replay_case):
    [item] = replay_case("aggregator_outlet")
    assert (item["outlet"], item["state"]) == ("Harbor Ledger", "stored")
    assert item["published"].startswith("2026-03-03 15:00")


def test_hidden_inline_text_is_dropped(replay_case):
    [item] = replay_case("hidden_inline_text")
    expected = "Senator Pat Example said after the vote that she had read the audit twice and"
    assert item["paragraphs"][1].startswith(expected)


@pytest.mark.parametrize(("name", "count"), [("page_date_ignored", 1), ("import_date_markup", 4)])
def test_page_supplies_the_date(replay_case, name, count):
    assert [item["published"][:10] for item in replay_case(name)] == ["2021-05-11"] * count


def test_saved_reprint_keeps_its_own_outlet(replay_case):
    items = replay_case("syndicated_canonical_import")
    expected = [("wire.example", True), ("ledger.example", True)]
    assert [(item["outlet"], item["shared"]) for item in items] == expected
