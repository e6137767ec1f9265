import json
from pathlib import Path

import pytest


@pytest.mark.parametrize("command", ["report", "export"])
@pytest.mark.parametrize(
    "options",
    [
        *(["--output", f"x.{suffix}"] for suffix in ("parquet", "XLSX", "png", "pdf", "csv.gz")),
        ["--output", "x.xlsx", "--format", "csv"],
        ["--output", "x.json", "--format", "csv"],
    ],
)
def test_extension_of_another_format_is_rejected(report_database, command, options):
    result = report_database.run_cli(command, *options)
    assert (result.exit_code, result.stderr[:19]) == (2, "error: Cannot write")
    assert not list(Path().glob("x.*"))


@pytest.mark.parametrize("article_count", [0, 2])
def test_json_export_is_one_array(report_database, article_count):
    report_database.add_daily_articles("A", 0.1, range(article_count))
    report_database.get_stdout("export", "--output", "x.json")
    assert json.loads(Path("x.json").read_text()) == report_database.export_rows()


@pytest.mark.parametrize("rows", ["topics", "entities", "walks"])
def test_csv_has_every_row(report_database, rows):
    for number in range(30):
        walks = [(f"Person → knows → {number}", 1.0)]
        node = {"topic": f"topic {number}", "entities": [f"Person {number}"], "walks": walks}
        report_database.add_article("A", 0.1, nodes=[node])
    assert len(report_database.read_csv("report", "--rows", rows)) == 30
