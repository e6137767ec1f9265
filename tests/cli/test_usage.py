import sys
from pathlib import Path

import pytest

from kcdwatch import __version__
from kcdwatch.jobs import classify
from tests.conftest import ROOT


@pytest.mark.parametrize(
    ("line", "exit_code", "cause"),
    [
        ("clasify", 2, "Did you mean 'classify'?"),
        ("--quiet", 2, "Missing command"),
        ("--colour", 2, "--colour"),
        ("fetch extra", 2, "extra"),
        ("fetch --feeds", 2, "--feeds"),
        ("fetch", 2, "kcdwatch init"),
        ("run --feeds missing.txt", 2, "missing.txt"),
        ("fetch --feeds directory", 2, "directory"),
        ("fetch --feeds notes.txt", 2, "notes.txt"),
        ("import", 2, "Missing argument"),
        ("import missing.csv", 2, "missing.csv"),
        ("import directory", 2, "holds no file to import"),
        ("classify --device tpu", 2, "'tpu'"),
        ("classify --limit -1", 2, "--limit"),
        ("classify --limit many", 2, "--limit"),
        ("classify --model missing", 1, "No model 'missing'"),
        ("classify --model directory", 1, "No model 'directory'"),
        ("check-device --model missing", 1, "No model 'missing'"),
        ("classify --config missing.toml", 2, "missing.toml"),
        ("classify --config directory", 2, "directory"),
        ("classify --log missing/run.log", 2, "missing/run.log"),
        ("classify --db notes.txt", 1, "notes.txt"),
        ("classify --db directory", 1, "directory"),
        ("classify --db notes.txt/a.db", 1, "notes.txt"),
        ("report --format xml", 2, "'xml'"),
        ("report --since soon", 2, "'soon'"),
        ("report --since 2024-02-01 --until 2024-01-01", 2, "2024-02-01"),
        ("report --outlet nobody", 1, "'nobody'"),
        ("report --output missing/report.html", 2, "missing/report.html"),
        ("export --output test.db", 2, "database"),
        ("export --format table", 2, "'table'"),
        ("explain", 2, "Missing argument"),
        ("explain 99", 1, "99"),
        ("prune --text-before never", 2, "'never'"),
        ("train --data missing --output model", 2, "missing"),
    ],
)
def test_invalid_usage_prints_one_line_error(run_cli, imported_database, line, exit_code, cause):
    Path("directory").mkdir()
    Path("notes.txt").write_text("# Neither a feed list nor a database.\n")
    result = run_cli(*line.split())
    assert (result.exit_code, result.stdout) == (exit_code, "")
    (message,) = result.stderr.splitlines()
    assert message.startswith("error: ")
    assert cause in message
    assert "Unexpected" not in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"format": 1}', "name: field required"),
        *((text, '"format"') for text in ("{", "{}", "[]")),
    ],
)
def test_invalid_manifest_error_names_the_field(run_cli, content, cause):
    Path("manifest.json").write_text(content)
    result = run_cli("classify", "--model", ".")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert "is not a kcdwatch manifest" in result.stderr
    assert cause in result.stderr


def test_internal_error_prints_one_line_and_logs_traceback(run_cli, monkeypatch):
    monkeypatch.setattr(classify, "classify_articles", lambda *_, **__: 1 / 0)
    result = run_cli("classify", "--log", "run.log")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert "ZeroDivisionError" in result.stderr
    assert "Traceback (most recent call last)" in Path("run.log").read_text()


def test_an_interrupt_prints_nothing(run_cli, monkeypatch):
    def raise_interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(classify, "classify_articles", raise_interrupt)
    result = run_cli("classify")
    assert (result.exit_code, result.stderr.strip()) == (130, "")


def test_log_file_has_messages_suppressed_by_quiet(run_cli):
    for line in ("--quiet --log run.log init", "init -q --log run.log"):
        result = run_cli(*line.split())
        assert (result.exit_code, result.stdout, result.stderr) == (0, "", "")
    messages = [line.split()[1:3] for line in Path("run.log").read_text().splitlines()]
    assert messages == [["INFO", "Wrote"]] * 2 + [["INFO", "Kept"]] * 2


def test_the_version_and_the_help_go_to_stdout(run_cli):
    assert run_cli("--version").stdout == f"kcdwatch {__version__}\n"
    assert run_cli() == run_cli("-h") == run_cli("--help")
    assert run_cli().exit_code == 0


def test_broken_pipe_prints_no_error(run_python, imported_database):
    script = (
        "import os, subprocess; read, write = os.pipe(); os.close(read);"
        f"subprocess.call([{sys.executable!r}, '-m', 'kcdwatch', 'export'], stdout=write)"
    )
    assert run_python("-c", script).stderr == ""


def test_output_is_utf8_in_c_locale(run_python, imported_database):
    result = run_python("-m", "kcdwatch", "export", "--format=csv", LC_ALL="C", PYTHONUTF8="0")
    assert "“They are taking groceries off the table" in result.stdout


def test_the_command_reference_is_current(run_python):
    page = run_python(ROOT / "docs/commands.py", "--print").stdout
    assert page == (ROOT / "docs/commands.md").read_text("utf-8"), "Run 'make docs'."
