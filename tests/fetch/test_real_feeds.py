"""Feeds and OPML files as publishers and feed readers wrote them. No link in them is followed."""

import csv

from kcdwatch.ingest.feedlist import read_feed_list
from kcdwatch.ingest.feeds import read_feed

# The index has feedparser's counts, and it reads nothing from these.
COUNTS = {
    "ffp_blog_malformed.xml": 35,
    "rsparser_DaringFireball.json": 48,
    "rsparser_inessential.json": 20,
    "rsparser_pxlnv.json": 20,
}
# One has no dates, and one names its months in Portuguese.
UNDATED = {"miniflux_rdf_UTF8.xml", "rssparser_uolNoticias.rss"}


def read_items(public_data, name, content_type=""):
    body = (public_data / "feeds" / name).read_bytes()
    return read_feed(body, "http://feeds.test/feed", content_type)


def test_all_61_feeds_are_read(public_data):
    with (public_data / "feeds" / "INDEX.tsv").open() as file:
        index = list(csv.DictReader(file, delimiter="\t"))
    assert len(index) == 61
    for row in index:
        name, items = row["file"], read_items(public_data, row["file"], "text/xml")
        assert len(items) == COUNTS.get(name, int(row["entries"])), name
        assert sum(not item.url for item in items) == int(row["no_link"]), name
        assert {not item.published for item in items} == {name in UNDATED}, name
        assert not any("\ufffd" in item.title or "</" in item.title for item in items), name
        assert not {item.site for item in items} & {"google.com", "feedburner.com"}, name


def test_legacy_encodings_give_the_right_letters(public_data):
    words = {
        "miniflux_encoding_WINDOWS-1251.xml": "Цитата",
        "miniflux_no_encoding_ISO-8859-1.xml": "é",
        "rsparser_kc0011.rss": "纪念",
        "rssparser_encoding.rss": "Mãe",
    }
    for name, word in words.items():
        assert any(word in item.title for item in read_items(public_data, name)), name


def test_real_opml_exports_are_read(public_data):
    lists = {path.stem: read_feed_list(path) for path in (public_data / "opml").glob("*.opml")}
    assert {name: (len(feeds), problems) for name, (feeds, problems) in lists.items()} == {
        "plenary_news": (11, []),
        "plenary_united_states": (10, []),
        "rsparser_Subs": (207, []),
    }
    # The rest are titled "World", "NYT > Top Stories" and the like.
    names = {feed.outlet for feed in lists["plenary_united_states"][0]}
    assert names == {None, "FOX News", "Playbook"}
