"""The API functions that take a database, and the documented examples."""

import asyncio
import json
import os
import re
import subprocess
import sys
import textwrap
from datetime import UTC, date, datetime
from pathlib import Path

import pandas
import pytest

import kcdwatch
from docs.demo.demo import OUTLETS, serve_sample_outlets
from tests.conftest import ROOT

ROWS = [
    article | {"outlet": outlet, "published": f"2026-03-0{day}"}
    for outlet, articles in OUTLETS.items()
    for day, article in enumerate(articles[:2], start=1)
]
EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text("utf-8"), re.DOTALL)


@pytest.fixture
def articles_csv():
    pandas.DataFrame(ROWS).to_csv("articles.csv", index=False)
    return "articles.csv"


def run_script(source):
    Path("script.py").write_text(source)
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.check_output([sys.executable, "script.py"], env=environment, text=True)


def test_import_classify_and_report(articles_csv, run_cli):
    Path("invalid.jsonl").write_text(json.dumps(ROWS[0]) + '\n{"text": ""}\n')
    imported = kcdwatch.import_articles("news.db", [articles_csv, Path("invalid.jsonl")])
    assert imported.status_counts == {"stored": 6, "duplicate": 1}
    assert imported.errors == ("invalid.jsonl, line 2: no text",)
    assert kcdwatch.classify_articles("news.db", limit=4).status_counts == {"classified": 4}
    classified = kcdwatch.classify_articles(Path("news.db"))
    assert classified.status_counts == {"classified": 2}

    report = kcdwatch.build_report("news.db")
    assert isinstance(report, kcdwatch.Report)
    assert report.model == classified.model
    expected = json.loads(run_cli("report", "--db=news.db", "--format=json").stdout)["outlets"]
    assert [outlet.lean for outlet in report.outlets] == [outlet["lean"] for outlet in expected]


@pytest.mark.parametrize(
    "since",
    [
        "2026-03-02",
        date(2026, 3, 2),
        datetime(2026, 3, 2, 9, tzinfo=UTC),
        pandas.Timestamp(2026, 3, 2),
    ],
)
def test_report_filters_take_python_values(articles_csv, since):
    kcdwatch.import_articles(None, articles_csv)
    [outlet] = kcdwatch.build_report(outlet=ROWS[0]["outlet"], since=since).outlets
    assert (outlet.outlet, outlet.articles) == (ROWS[0]["outlet"], 1)


@pytest.mark.parametrize("arguments", [{"since": "soon"}, {"by": "year"}, {"shared_copy": "no"}])
def test_invalid_report_argument_is_named(arguments):
    with pytest.raises(kcdwatch.UsageError, match=f"^{next(iter(arguments))}"):
        kcdwatch.build_report(**arguments)


def test_fetch_works_in_a_running_event_loop():
    async def run_notebook_cell():
        return kcdwatch.fetch_feeds("news.db", "feeds.txt")

    with serve_sample_outlets(Path.cwd()):
        result = asyncio.run(run_notebook_cell())
    assert result == kcdwatch.FetchResult(3, 0, new_item_count=18, status_counts={"stored": 18})


def test_fetch_runs_a_script_without_main_guard_once():
    with serve_sample_outlets(Path.cwd()):
        output = run_script(
            "import kcdwatch\n"
            "with open('runs.txt', 'a') as file: file.write('run')\n"
            "print(kcdwatch.fetch_feeds('news.db').status_counts)"
        )
    assert (output, Path("runs.txt").read_text()) == ("{'stored': 18}\n", "run")


def test_importing_the_package_loads_no_large_library():
    modules = run_script("import sys, kcdwatch; print(*sys.modules)").split()
    assert not {"torch", "numpy", "sqlalchemy", "pydantic", "rich", "typer"} & set(modules)


def test_package_docstring_example_runs(capsys):
    exec(textwrap.dedent("\n".join(re.findall("(?m)^    .*", kcdwatch.__doc__))), {})
    assert capsys.readouterr().out.startswith("classified ")


def test_documented_examples_run(articles_csv):
    variables = {}
    for example in EXAMPLES:
        exec(example, variables)
    assert variables["prediction"].status == "classified"
    assert set(variables["articles"]["status"]) == {"classified"}
    means = variables["articles"].groupby("outlet")["lean"].mean().to_dict()
    reported = variables["outlets"].set_index("outlet")["lean"].to_dict()
    assert reported == pytest.approx(means, abs=1e-3)
