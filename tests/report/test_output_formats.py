import json
import re
import subprocess
import sys
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import get_args

import pytest
from lxml import html

from kcdwatch.cli.report import RowKind
from kcdwatch.report import types
from kcdwatch.report.render.text_charts import format_scale
from kcdwatch.report.types import LeanEstimate
from kcdwatch.types import ArticleState

BOTH_OUTLETS = ("--outlet=alpha", "--outlet=beta")
UNTRUSTED_TEXT = "=1+[bold]x[/]<script>alert(1)</script>\x1b[2J\x9b\u202e\r:smile:\"'"


@pytest.fixture
def two_outlets(report_database):
    for outlet, lean, negative in (("Alpha", -0.4, True), ("Beta", 0.3, False)):
        walk = (
            f"Ann Lee → is from → Ohio → is home to → Bob Stone → is a member of → {outlet} Party"
        )
        node = {"entities": ["Ann Lee"], "negative": negative, "pull": lean, "walks": [(walk, 1.0)]}
        nodes = [
            node | {"topic": "immigration deportation administration sanctuary undocumented"},
            {},
        ]
        report_database.add_daily_articles(
            outlet, lean, [day // 2 for day in range(56)], nodes=nodes
        )
    report_database.add_article("Beta", state=ArticleState.TEASER)
    return report_database


@pytest.mark.parametrize("options", [(), BOTH_OUTLETS])
def test_terminal_output_fits_80_columns_without_color(two_outlets, options):
    two_outlets.add_article("The Extraordinarily Long-Named Intelligencer", 0.1, url=None)
    stdout = two_outlets.get_stdout("report", *options)
    assert max(map(len, stdout.splitlines())) <= 80
    assert not re.search(r"\x1b|…| \n", stdout)
    assert re.search(r"Alpha +[·─<]*●.* -0\.40 +-0\.\d\d to -0\.\d\d +±0\.21 +56\n", stdout)
    assert re.search(r"Alpha +left +100% +0% +0% +0% +[·▁-█]{4,}\n", stdout)
    for expected in ("57 seen, 56 classified; left out: 1 paywall", "Ann Lee → is from", "50%"):
        assert expected in stdout


def test_long_site_name_is_not_wrapped(two_outlets):
    two_outlets.add_article("washingtonexaminer.com", 0.1, url=None)
    assert (
        len(
            re.findall(
                r"^washingtonexaminer\.com\b", two_outlets.get_stdout("report"), re.MULTILINE
            )
        )
        == 3
    )


def test_single_outlet_report_has_detail_tables(two_outlets):
    stdout = two_outlets.get_stdout("report", "--outlet=alpha")
    for pattern in ("By week", "By topic", r"Ann Lee +56 +100% .* \+50\n", r"negative +50% +0%"):
        assert re.search(pattern, stdout)
    assert "https://alpha.com/news/" in stdout and "Beta" not in stdout


def test_scale_marks_mean_and_interval():
    assert format_scale(LeanEstimate(9, -0.25, -0.4, 0.05), 0.5) == "··───●────┼─·········"
    assert format_scale(LeanEstimate(9, 0.4, 0.3, 0.9), 0.5) == "··········|·····──●─>"
    assert format_scale(LeanEstimate(1, 0.1, None, None), 1) == "··········|○·········"


def test_all_formats_report_the_same_values(two_outlets):
    alpha = two_outlets.get_report()["outlets"][0]
    row = two_outlets.read_csv("report")[0]
    assert [float(row[field]) for field in ("lean", "lean_low")] == [
        alpha["lean"],
        alpha["lean_low"],
    ]
    interval = f"{alpha['lean_low']:+.2f} to {alpha['lean_high']:+.2f}"
    assert interval in two_outlets.get_stdout("report") and interval in two_outlets.get_stdout(
        "report", "--format=html"
    )


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("outlets", {"outlet": "Alpha", "share_left": "1.0", "verdict": "left", "seen": "56"}),
        ("trend", {"outlet": "Alpha", "classified": "2"}),
        ("topics", {"classified": "56"}),
        ("entities", {"entity": "Ann Lee", "above_own": "0.5"}),
        ("cues", {"cue": "negative", "share": "0.5", "other_outlets_share": "0.0"}),
        ("walks", {"articles": "56"}),
        ("extremes", {"lean": "-0.5"}),
        ("coverage", {"status": "classified", "items": "56"}),
        ("differences", {"first_outlet": "Alpha", "second_outlet": "Beta", "measure": "lean"}),
    ],
)
def test_tidy_csv(two_outlets, rows, expected):
    first = two_outlets.read_csv("report", *BOTH_OUTLETS, "--by=day", "--rows", rows)[0]
    assert first | expected | {"model": "test"} == first


def test_html_has_charts_and_no_external_resources(two_outlets):
    source = two_outlets.get_stdout("report", "--format=html", *BOTH_OUTLETS)
    page = html.fromstring(source)
    assert not page.xpath("//script | //link | //img | //*[@src]") and "url(" not in source
    # The scale runs from -0.75 to +0.75.
    x_positions = page.xpath("//table[@class='estimates']//circle/@cx")
    assert [float(x[:-1]) for x in x_positions] == pytest.approx([23.3, 70], abs=0.1)
    assert len(page.xpath("//figure//path[@class='line']")) == 2
    assert page.xpath("//table[@class='heatmap']//text/text()") == ["-0.40", "+0.30", "+50", "0"]
    assert page.xpath("//blockquote[@class='left']/mark")[0].text.startswith("Paragraph 0 of")


def test_untrusted_text_is_escaped(report_database):
    node = {
        "text": UNTRUSTED_TEXT,
        "topic": UNTRUSTED_TEXT,
        "entities": [UNTRUSTED_TEXT],
        "walks": [(UNTRUSTED_TEXT, 1.0)],
    }
    for day in range(12):
        nodes = [node | {"pull": -1.0}, {"text": str(day)}]
        report_database.add_article(
            UNTRUSTED_TEXT, -0.5, day=day, title=UNTRUSTED_TEXT, url=None, nodes=nodes
        )
    report_database.execute_sql("UPDATE articles SET url = 'javascript:alert(1)'")
    report_database.add_daily_articles("Beta", 0, range(6))
    outlet_options = ("--outlet", UNTRUSTED_TEXT, "--outlet=beta")
    for command in (["report"], ["report", *outlet_options], ["explain", 1]):
        stdout = report_database.get_stdout(*command)
        assert "[bold]x[/]<script>" in stdout and ":smile:" in stdout
        assert not re.search("[\x1b\x9b\u202e\r]", stdout)
    page = html.fromstring(report_database.get_stdout("report", "--format=html", *outlet_options))
    assert not page.xpath("//script") and "<script>alert(1)" in page.text_content()
    assert all(link.startswith(("https://", "#")) for link in page.xpath("//@href"))
    tables = [("report", *outlet_options, "--rows", rows) for rows in get_args(RowKind)]
    for command in (
        *tables,
        *(("export", "--rows", row_kind) for row_kind in ("articles", "paragraphs", "walks")),
    ):
        cells = [cell for row in report_database.read_csv(*command) for cell in row.values()]
        assert any(cell.startswith("'=1+") for cell in cells)
        assert not any(re.search("^=|[\x1b\x9b\r]", cell) for cell in cells)
    assert report_database.export_rows()[0]["title"] == UNTRUSTED_TEXT


@pytest.mark.parametrize(
    ("output_format", "expected"),
    [
        ("table", "No articles."),
        ("json", '"outlets": []'),
        ("csv", "outlet,"),
        ("html", "0 articles"),
    ],
)
def test_empty_database(report_database, output_format, expected):
    assert expected in report_database.get_stdout("report", "--format", output_format)


@pytest.mark.parametrize("output_format", ["table", "json", "csv", "html"])
def test_named_outlets_without_articles_are_listed(two_outlets, output_format):
    assert "Alpha" in two_outlets.get_stdout(
        "report", *BOTH_OUTLETS, "--until=0001-01-02", "--format", output_format
    )


def test_output_extension_selects_format_under_quiet(two_outlets):
    assert two_outlets.get_stdout("report", "--quiet", "--output=lean.json") == ""
    assert len(json.loads(Path("lean.json").read_text())["outlets"]) == 2
    for path in ("test.db", "missing/lean.csv", "."):
        assert two_outlets.run_cli("report", "--output", path).exit_code == 2


def test_read_commands_import_no_slow_module(two_outlets):
    program = (
        "import sys; from kcdwatch.cli.app import invoke_cli\n"
        "for command in (['report'], ['explain', '1'], ['export']):\n"
        "    assert invoke_cli([*command, '--model=test']) == 0\n"
        "slow_modules = {'torch', 'scipy.stats', 'alembic', 'jinja2'}\n"
        "sys.exit(' '.join(slow_modules & sys.modules.keys()) or 0)"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_every_json_field_is_documented():
    documentation = (Path(__file__).parents[2] / "docs" / "reports.md").read_text("utf-8")
    dataclasses = filter(is_dataclass, vars(types).values())
    assert [
        field.name
        for dataclass_type in dataclasses
        for field in fields(dataclass_type)
        if f"`{field.name}`" not in documentation
    ] == []
