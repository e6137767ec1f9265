"""A database populated through the store's functions, with labels that each test specifies."""

import csv
import io
import json
from datetime import UTC, datetime, time, timedelta
from itertools import count

import pytest

from kcdwatch.store import articles, labels
from kcdwatch.store.database import Database
from kcdwatch.types import (
    Article,
    ArticleState,
    ArticleText,
    NotPolitical,
    ParagraphAttribution,
    ParagraphCues,
    Prediction,
    Span,
    Walk,
    get_utc_now,
)

LEAN_LABELS = ("left", "center", "right")
HELD_OUT_METRICS = {
    "outlets": 76,
    "accuracy": 0.57,
    "typical": {"left": -0.3, "center": 0.0, "right": 0.3},
    "outlet_spread": 0.1,
    "article_spread": 0.3,
}


class ReportDatabase:
    def __init__(self, database, run):
        self.database, self._run, self._numbers = database, run, count(1)
        self.register_model("test", trust=HELD_OUT_METRICS, sites={"known.com": 120, "go.com": 90})

    def register_model(self, identity, names=LEAN_LABELS, **manifest):
        with self.database.begin_write() as connection:
            return labels.register_model(connection, identity, names, manifest)

    def add_article(
        self, outlet, lean=None, *, day=0, nodes=({},), state=ArticleState.STORED, **fields
    ):
        """Return the article's id. `day` is days ago, a datetime, or None for no date."""
        number = next(self._numbers)
        if isinstance(day, int):
            day = datetime.combine(get_utc_now().date() - timedelta(day), time.min, UTC)
        body = tuple(
            node.get("text", f"Paragraph {index} of {number}.") for index, node in enumerate(nodes)
        )
        text = ArticleText(fields.pop("title", f"Story {number}"), body)
        url = fields.pop("url", f"https://{outlet.lower()}.com/news/{number}")
        with self.database.begin_write() as connection:
            articles.add_imported_article(
                connection, Article(state, text, url=url, outlet=outlet, published=day)
            )
        if lean is not None:
            attributions = tuple(
                _make_attribution(index, body[index - 1], node)
                for index, node in enumerate(nodes, start=1)
            )
            self.save_label(number, lean, attributions, **fields)
        return number

    def save_label(
        self, article, lean, attributions=(), model="test", hyperpartisan=0.1, knowledge="k1"
    ):
        """`lean` may also be "not_political", or the probabilities themselves."""
        if not isinstance(lean, str | dict):
            remainder = (1 - abs(lean)) / 4
            left, right = remainder + max(-lean, 0), remainder + max(lean, 0)
            lean = {"left": left, "center": 2 * remainder, "right": right}
        prediction = (
            NotPolitical(-1.25)
            if lean == NotPolitical.status
            else Prediction(lean, hyperpartisan, attributions)
        )
        identity = self.register_model(model)
        with self.database.begin_write() as connection:
            labels.save_predictions(connection, identity, {article: prediction}, knowledge)

    def add_daily_articles(self, outlet, lean, days, **fields):
        """Add an article on each of `days`, alternately 0.1 above and below `lean`."""
        return [
            self.add_article(outlet, lean + 0.1 * (-1) ** index, day=day, **fields)
            for index, day in enumerate(days)
        ]

    def assign_story(self, story_id, article_ids):
        """`story_id` None marks the articles as processed, but in no story."""
        with self.database.begin_write() as connection:
            if story_id:
                statement = "INSERT OR IGNORE INTO stories VALUES (?, ?)"
                connection.exec_driver_sql(statement, (story_id, f"Event {story_id}"))
            rows = [(article_id, story_id) for article_id in article_ids]
            connection.exec_driver_sql("INSERT INTO story_articles VALUES (?, ?)", rows)

    def execute_sql(self, statement):
        with self.database.begin_write() as connection:
            result = connection.exec_driver_sql(statement)
            return [tuple(row) for row in result] if result.returns_rows else None

    def run_cli(self, *arguments, model="test"):
        return self._run(*arguments, "--model", model)

    def get_stdout(self, *arguments, **model):
        result = self.run_cli(*arguments, **model)
        assert (result.exit_code, result.stderr) == (0, "")
        return result.stdout

    def get_report(self, *options, **model):
        return json.loads(self.get_stdout("report", "--format=json", *options, **model))

    def get_outlet(self, name, *options, **model):
        [stats] = self.get_report("--outlet", name, *options, **model)["outlets"]
        return stats

    def export_rows(self, *options, **model):
        return [
            json.loads(line) for line in self.get_stdout("export", *options, **model).splitlines()
        ]

    def read_csv(self, *arguments, **model):
        return list(
            csv.DictReader(io.StringIO(self.get_stdout(*arguments, "--format=csv", **model)))
        )


def _make_attribution(position, text, node):
    cues = ParagraphCues(
        node.get("topic", "tax budget"),
        node.get("negative", False),
        frozenset(node.get("tenses", ())),
        node.get("quoted", False),
        tuple(node.get("entities", ())),
    )
    walks = tuple(Walk(*walk) for walk in node.get("walks", ()))
    return ParagraphAttribution(
        Span(position, 0, len(text), text), cues, walks, node.get("pull", 0.0)
    )


@pytest.fixture
def report_database(tmp_path, run_cli):
    with Database(tmp_path / "test.db") as database:
        yield ReportDatabase(database, run_cli)
