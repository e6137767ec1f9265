from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcdwatch.ingest.feedlist import read_feed_list
from kcdwatch.types import ListedFeed

A, B = "https://a.test/feed?ids=1,2&x=3", "https://b.test/rss.xml"
NAMED = [ListedFeed(A, "Café News"), ListedFeed(B, None)]
SPELLINGS = {
    "plain": f"Café News {A}\n{B}",
    "name after": f"{A}\tCafé News\n{B}\n",
    "comments": f"# {B}x\n\n  Café  News   {A} # daily\n{B}\n{B}\n",
    "csv": f'Outlet,URL\r\n"Café News","{A}"\r\n,\r\n,{B}\r\n',
    "semicolons": f"sep=;\nurl;name\n{A};Café News\n{B};",
    "notes": f'url,name,notes\n"{A}",Café News,politics\n{B},,"daily, see https://b.test/"',
    "notes first": f"Category;Outlet;Feed URL\npolitics;Café News;{A}\nworld;;{B}",
    "notes without header": f"{A}\tCafé News\tpolitics\n{B}",
    "title row": f"My reading list, 2026\n\nCafé News: {A}\n- {B}",
    "bullets": f"* Café News {A}\n• {B}",
    "numbers": f"1. {A} Café News\n2) {B}",
    "table": f"| Name | Feed |\n|---|---|\n| Café News | <{A}> |\n| | {B} |",
    "no scheme": f"Café News - {A.replace('https', 'HTTPS')}\nb.test/rss.xml",
    "opml": '<?xml version="1.0" encoding="UTF-8"?><opml version="2.0"><body><outline text="All">'
    f'<outline text="Café News" xmlUrl="{A.replace("&", "&amp;")}"/>'
    f'<outline text="Top Stories" xmlUrl="{B}"/></outline></body></opml>',
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_list_reads_the_same_however_it_was_saved(spelling, encoding):
    Path("list").write_bytes(SPELLINGS[spelling].encode(encoding))
    assert read_feed_list(Path("list")) == (NAMED, [])


@given(st.from_regex(r"[A-Z][a-z]{1,8}( (&|[A-Z][a-z]{1,8}))?\w", fullmatch=True), st.booleans())
def test_name_may_precede_or_follow_url(tmp_path_factory, name, first):
    path = tmp_path_factory.getbasetemp() / "sides.txt"
    name = name.encode("ascii", "ignore").decode().strip()
    for separator in (" ", "\t", ",", ";", " | "):
        path.write_text(separator.join([name, B] if first else [B, name]))
        assert read_feed_list(path) == ([ListedFeed(B, name)], [])


def test_invalid_line_is_reported_and_skipped(site, run_fetch, get_stored_items):
    lines = ["htps://a.test/feed", f"One {site.publish_articles('/a')}", "stray words", f"{A} {B}"]
    warnings = run_fetch(*lines, f"Two {site.feed}").stderr.splitlines()[:-1]
    assert [line.split("feeds.txt, line ")[1][0] for line in warnings] == ["1", "3", "4", "5"]
    assert get_stored_items("outlet") == ["One"]


@pytest.mark.parametrize(
    ("line", "name"),
    [
        (f"{B},Daily Example,politics", "Daily Example"),
        (f"Daily Example,{B},politics", "Daily Example"),
        (f'{B},"Example, Inc.",politics', "Example, Inc."),
        (f"Example, Inc. {B}", "Example, Inc."),
        (f"url,paper\n{B},Daily Example", "Daily Example"),
        (f"url,notes\n{B},politics", None),
    ],
)
def test_other_columns_are_not_part_of_the_name(line, name):
    Path("list").write_text(line)
    assert read_feed_list(Path("list")) == ([ListedFeed(B, name)], [])


@pytest.mark.parametrize(
    "line",
    [
        "htps://me:hunter2@a.test/feed",
        "me:hunter2@intranet",
        "https://me:hunter2|x@a.test/feed",
        "https://me:12#hunter2@a.test/feed",
        "https://me:x/hunter2@a.test/feed",
        "https://me:12/hunter2@a.test/feed",
        "https://me:12/hunter2/@a.test/feed",
        "https://me@b.test:12/hunter2@a.test/feed",
        "https://me@b.test:/hunter2@a.test/feed",
        "my.name:12/hunter2@a.test/feed",
        "https://me:hunter2@a.test:port/feed",
        "https://me:p@ss hunter2@a.test/feed",
        "https://me:p@ss#hunter2@a.test/feed",
        "https://me:12 hunter2@a.test/feed",
        "https://me:p@ss.test/hunter2@a.test/feed",
        "https://me:12/hunter2 x@a.test",
        "https://a.test/feed me:hunter2@b.test/feed",
        "https://me:hunter2@a.test/1 https://a.test/2",
    ],
)
def test_malformed_line_does_not_reveal_its_password(site, run_cli, write_config, line):
    write_config()
    Path("feeds.txt").write_text(f"{line}\n{site.publish_articles()}")
    result = run_cli("fetch", "--feeds", "feeds.txt", "--log", "run.log")
    assert "line 1" in result.stderr
    assert "hunter2" not in result.stderr + Path("run.log").read_text()


def test_opml_password_that_parses_as_a_port_is_rejected():
    urls = ("https://me:12/hunter2@a.test/feed", B)
    outlines = "".join(f'<outline type="rss" xmlUrl="{url}"/>' for url in urls)
    Path("list").write_text(f"<opml><body>{outlines}</body></opml>")
    feeds, [message] = read_feed_list(Path("list"))
    assert [feed.url for feed in feeds] == [B]
    assert "hunter2" not in message


@pytest.mark.parametrize(
    "url",
    [
        "https://a.test/@me.rss",
        "https://a.test:8443/%40me.rss",
        "https://me:12%2Fabc@a.test:8443/feed",
        "http://localhost:1200/user/@me",
        "http://127.0.0.1:1200/user/@me",
    ],
)
def test_unambiguous_at_sign_is_accepted(url):
    Path("list").write_text(url)
    assert read_feed_list(Path("list")) == ([ListedFeed(url, None)], [])


def test_database_with_a_login_is_not_world_readable(site, run_fetch):
    run_fetch(site.publish_articles())
    Path("test.db").chmod(0o664)
    run_fetch(site.feed.replace("://", "://me:secret@"))
    assert Path("test.db").stat().st_mode & 0o777 == 0o660


def test_a_missing_or_empty_list_is_wrong_usage(run_fetch):
    assert "No feed list at" in run_fetch(status=2).stderr
    assert "lists no feeds" in run_fetch("# nothing yet", status=2).stderr


def test_opml_is_fetched_and_only_its_outlet_names_are_kept(
    site, run_cli, write_config, get_stored_items
):
    titles = ["Gazette", "World", "Gazette > Politics"]
    outlines = ""
    for number, title in enumerate(titles):
        site[f"/{number}.xml"] = site.routes[
            site.publish_articles(f"/{number}").removeprefix(site.url)
        ]
        outlines += f'<outline type="rss" text="{title}" xmlUrl="{site.url}/{number}.xml"/>'
    Path("export.opml").write_text(f"<opml><body>{outlines}</body></opml>")
    write_config()
    assert run_cli("fetch", "--feeds", "export.opml").exit_code == 0
    assert get_stored_items("outlet") == ["Gazette", "127.0.0.1", "127.0.0.1"]


def test_a_feed_lost_to_malformed_opml_is_reported(site, run_fetch):
    outlines = (
        f'<outline\xa0xmlUrl="{site.publish_articles("/a")}"/>'
        f'<outline text="x xmlUrl="{site.url}"/>'
    )
    Path("feeds.txt").write_text(f"<opml><body>{outlines}</body></opml>", encoding="utf-8")
    assert "warning: The OPML is malformed: read 1 of its 2 feeds." in run_fetch().stderr


def test_the_starter_list_is_well_formed():
    feeds, problems = read_feed_list(Path(__file__).parents[2] / "feeds.txt")
    assert problems == []
    assert len(feeds) >= 30
    assert all(feed.outlet and feed.url.startswith("https://") for feed in feeds)
