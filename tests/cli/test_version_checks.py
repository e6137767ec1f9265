"""An unsupported SQLite, Python or PyTorch version gives an error that names the required one."""

import sqlite3
import sys
from pathlib import Path

import pytest

from kcdwatch.cli import training_options


def test_old_sqlite_is_rejected_before_a_file_is_created(run_cli, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    result = run_cli("classify")
    assert result.exit_code == 1
    assert "SQLite 3.35 or later" in result.stderr
    assert "3.34.1" in result.stderr
    assert not Path("test.db").exists()


@pytest.mark.parametrize(
    "command", ["train --corpus a.csv --output model", "benchmark semeval --data ."]
)
@pytest.mark.parametrize(("python", "torch"), [((3, 15), "2.15.0"), ((3, 14), "2.16.0+cpu")])
def test_training_names_required_versions(run_cli, monkeypatch, command, python, torch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", (*python, 0, "final", 0))
        patch.setattr(training_options, "_get_torch_version", lambda: torch)
        result = run_cli(*command.split())
    assert result.exit_code == 1
    assert "Python 3.14 with PyTorch 2.15" in result.stderr
    assert f"Python 3.{python[1]} with PyTorch {torch}" in result.stderr
    assert not Path("model").exists()
