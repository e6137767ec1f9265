"""The released keys of `report` and `export`, with their JSON types, and their CSV columns."""

import csv
import io
import json
from collections import defaultdict
from statistics import fmean

import pytest

from kcdwatch.store.database import Database
from tests.report.conftest import ReportDatabase

OUTLET_OPTIONS = ["--outlet", "West", "--outlet", "East"]
REPORT_ROWS = [
    *("outlets", "trend", "topics", "entities", "cues"),
    *("walks", "extremes", "coverage", "differences"),
]
EXPORT_ROWS = ["articles", "paragraphs", "walks"]
JSON_TYPES = {bool: "boolean", int: "number", float: "number", str: "string"}


@pytest.fixture
def two_outlets(tmp_path, run_cli):
    """Enough articles, cues and days that every key of the report has a value."""
    with Database(tmp_path / "test.db") as database:
        report_database = ReportDatabase(database, run_cli)
        for outlet, lean in {"West": -0.5, "East": 0.5}.items():
            for index in range(60):
                node = {
                    "entities": ["Joe Biden"],
                    "negative": lean > 0,
                    "tenses": ["past simple"],
                    "walks": [("Joe Biden -> Democratic Party", 1.0)],
                    "pull": lean,
                }
                nodes = [node, {"quoted": True, "entities": ["Ted Cruz"] * (lean > 0)}]
                report_database.add_article(
                    outlet, lean + 0.1 * (-1) ** index, day=index, nodes=nodes
                )
        yield report_database


def collect_types(value, types, path=""):
    """Add to `types` the JSON type at each path in `value`, such as `.outlets[].lean`."""
    if isinstance(value, dict):
        for key, item in value.items():
            collect_types(item, types, f"{path}.{key}")
    elif isinstance(value, list):
        types[path].add("array")
        for item in value:
            collect_types(item, types, f"{path}[]")
    else:
        types[path].update([] if value is None else [JSON_TYPES[type(value)]])


def describe_json(value):
    types = defaultdict(set)
    collect_types(value, types)
    return {path: sorted(names) for path, names in types.items()}


def test_released_json_keys_exist(two_outlets, assert_golden):
    keys = {"report": describe_json(two_outlets.get_report(*OUTLET_OPTIONS))}
    for rows in EXPORT_ROWS:
        keys[f"export {rows}"] = describe_json(two_outlets.export_rows("--rows", rows))
    assert_golden("json_keys", keys)


def test_released_csv_columns_exist(two_outlets, assert_golden):
    columns = {}
    for command, row_types in {"report": REPORT_ROWS, "export": EXPORT_ROWS}.items():
        for rows in row_types:
            output = two_outlets.get_stdout(
                command, "--format=csv", "--rows", rows, *OUTLET_OPTIONS
            )
            columns[f"{command} {rows}"] = next(csv.reader(io.StringIO(output)))
    assert_golden("csv_columns", columns)


def test_released_keys_keep_their_meaning(two_outlets):
    articles = two_outlets.export_rows("--outlet", "East")
    for article in articles:
        assert article["lean"] == pytest.approx(article["p_right"] - article["p_left"], abs=1e-3)
        assert (article["status"], article["label"]) == ("classified", "right")
    outlet = json.loads(two_outlets.get_stdout("report", "--format=json", "--outlet", "East"))[
        "outlets"
    ][0]
    assert (outlet["articles"], outlet["classified"]) == (60, 60)
    assert outlet["lean"] == pytest.approx(fmean(article["lean"] for article in articles), abs=1e-3)
    assert outlet["lean_low"] < outlet["lean"] < outlet["lean_high"]
    assert outlet["shares"] == {"left": 0, "center": 0, "right": 1}
