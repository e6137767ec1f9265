"""Story assignment through `classify`, on synthetic articles that already have labels."""

import json
import random
import struct
from datetime import UTC, datetime, timedelta
from string import ascii_lowercase

import pytest

from kcdwatch.bundle.manifest import find_model_directory, read_manifest
from kcdwatch.jobs import assign_stories
from kcdwatch.store import articles, labels, pruning, stories, texts
from kcdwatch.store.database import Database
from kcdwatch.types import Article, ArticleState, ArticleText, NotPolitical, Prediction

FIRST_DAY = datetime(2025, 3, 1, tzinfo=UTC)
PREDICTION = Prediction({"left": 0.2, "center": 0.5, "right": 0.3}, None, ())


def generate_words(seed, count):
    rng = random.Random(seed)
    return ["".join(rng.choices(ascii_lowercase, k=6)) for _ in range(count)]


class StoryDatabase:
    def __init__(self, database, run_cli):
        self.database, self.run_cli, self.article_count = database, run_cli, 0
        manifest = read_manifest(find_model_directory("default"))
        self.identity = manifest.identity
        with database.begin_write() as connection:
            self.model_id = labels.register_model(
                connection, manifest.identity, manifest.labels, {}
            )

    def add_article(self, event, day=0, title=None, prediction=PREDICTION, footer=()):
        """Articles about one `event` draw most of their words from one vocabulary."""
        self.article_count += 1
        number = self.article_count
        event_words = random.Random(number).sample(generate_words(event, 40), 30)
        body = " ".join(event_words + generate_words(number, 10) + [*footer])
        article = Article(
            ArticleState.STORED,
            ArticleText(" ".join(event_words[:6]) if title is None else title, [body]),
            url=f"https://outlet{number % 3}.example/{number}",
            published=None if day is None else FIRST_DAY + timedelta(day),
        )
        with self.database.begin_write() as connection:
            articles.add_imported_article(connection, article)
        self.save_label(number, prediction)

    def save_label(self, article_id, prediction=PREDICTION):
        with self.database.begin_write() as connection:
            labels.save_predictions(connection, self.model_id, {article_id: prediction}, "")

    def run_json(self, *arguments):
        result = self.run_cli(*arguments, "--format=json")
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    def assign(self):
        """Run `classify`, and return each article's story."""
        result = self.run_cli("classify")
        assert result.exit_code == 0, result.stderr
        return [row["story"] for row in self.run_json("export")]


@pytest.fixture
def database(tmp_path, run_cli):
    with Database(tmp_path / "test.db") as database:
        yield StoryDatabase(database, run_cli)


@pytest.mark.parametrize("day", [0, None])
def test_story_ids_are_stable_across_runs(database, day):
    for event in "aabc":
        database.add_article(event, day)
    assert database.assign() == [1, 1, None, None]
    for event in "dba":
        database.add_article(event, day, prediction=NotPolitical(-1.0))
    assert database.assign() == database.assign() == [1, 1, 2, None, None, 2, 1]


def test_distant_dates_separate_stories(database):
    for day in (0, 1, 30):
        database.add_article("a", day)
    assert database.assign() == [1, 1, None]
    for day in (3, 31, 60):
        database.add_article("a", day)
    first, _, later, *new_ids = database.assign()
    assert new_ids == [first, later, None] and later not in (first, None)


def test_undated_article_joins_dated_story(database):
    for day in (0, 1, None):
        database.add_article("a", day)
    assert database.assign() == [1, 1, 1]
    assert database.run_json("story", 1)["articles"] == 3


def test_title_is_the_most_central_headline(database):
    central_title = " ".join(generate_words("a", 20))
    for title in ("Live updates", "", central_title, "What to know"):
        database.add_article("a", title=title)
        database.assign()
    assert database.run_json("stories")["stories"][0]["title"] == central_title


def test_shared_boilerplate_is_not_a_story(database):
    for event in "ab":
        database.add_article(event, footer=generate_words("footer", 60) * 4)
    assert database.assign() == [None, None]


def test_centroid_keeps_the_mean_of_available_embeddings(database):
    for _ in range(3):
        database.add_article("a")
    for embeddings in ({1: (1.0, 0.0), 2: None}, {3: (0.0, 1.0)}):
        writer = assign_stories.StoryWriter(database.database, database.model_id)
        writer.add_stored_articles(embeddings)
        writer.flush()
    with database.database.begin_read() as connection:
        [centroid] = stories.get_centroids(connection, None, database.model_id, 10)
        [other_model_centroid] = stories.get_centroids(connection, None, None, 10)
    assert struct.unpack("<2e", centroid.embedding) == pytest.approx((2 / 3, 1 / 3), abs=1e-3)
    assert other_model_centroid.embedding is None


def test_comparisons_are_bounded(database, monkeypatch):
    monkeypatch.setattr(assign_stories, "MAX_STORED_CENTROIDS", 2)
    for event in "abcca":
        database.add_article(event, day=None)
        story_ids = database.assign()
    assert story_ids == [None, None, 1, 1, None]


def test_story_survives_replaced_text_pruning_and_outlet_merge(database):
    for event in "aab":
        database.add_article(event)
    database.assign()
    with database.database.begin_write() as connection:
        fuller_text = ArticleText("New title", ["A corrected text."])
        texts.replace_text(connection, 1, Article(ArticleState.STORED, fuller_text))
    database.save_label(1)
    with database.database.begin_write() as connection:
        pruning.delete_prunable(connection, database.identity, (FIRST_DAY + timedelta(5)).date())
    database.add_article("b")
    assert database.assign() == [1, 1, 2, 2]
    outlets = database.run_json("report")["outlets"]
    assert sum(outlet["framing_stories"] for outlet in outlets) == 4
    assert database.run_cli("outlets", "merge", "outlet1", "outlet2").exit_code == 0
    assert database.assign() == [1, 1, 2, 2]
    assert [story["outlets"] for story in database.run_json("stories")["stories"]] == [1, 2]


def test_article_without_words_stays_alone(database):
    database.add_article("a")
    with database.database.begin_write() as connection:
        texts.replace_text(connection, 1, Article(ArticleState.STORED, ArticleText("?", ["1 !"])))
    database.save_label(1)
    assert database.assign() == [None]
