"""PyTorch takes seconds to import, and most runs from cron do not need it."""

from pathlib import Path

import pytest

from docs.demo.demo import serve_sample_outlets

MODEL_LIBRARIES = {"torch", "torch_geometric", "transformers", "nltk"}


@pytest.fixture
def get_imported_modules(run_python):
    """Return the modules that a command line imports."""

    def trace_imports(*arguments):
        result = run_python("-m", "kcdwatch", *arguments, PYTHONPROFILEIMPORTTIME="1")
        assert result.returncode == 0, result.stderr[-1000:]
        names = {line.rpartition("| ")[2].strip() for line in result.stderr.splitlines()}
        assert "typer" in names
        return names

    return trace_imports


def test_help_imports_no_large_library(get_imported_modules):
    assert not get_imported_modules("--help") & {
        *MODEL_LIBRARIES,
        "sqlalchemy",
        "numpy",
        "trafilatura",
    }


def test_fetch_imports_no_model_library(get_imported_modules):
    with serve_sample_outlets(Path.cwd()):
        assert not get_imported_modules("fetch") & MODEL_LIBRARIES


@pytest.mark.parametrize("line", ["import samples.jsonl", "report", "export", "feeds"])
def test_modelless_commands_import_no_model_library(get_imported_modules, imported_database, line):
    assert not get_imported_modules(*line.split()) & {*MODEL_LIBRARIES, "alembic"}


def test_idle_classify_imports_no_model_library(run_cli, get_imported_modules):
    run_cli("classify")
    assert not get_imported_modules("classify") & {*MODEL_LIBRARIES, "alembic", "numpy"}


def test_classify_loads_only_pytorch(get_imported_modules, imported_database):
    assert get_imported_modules("classify") & {*MODEL_LIBRARIES, "sklearn"} == {"torch"}


def test_exit_is_silent_with_triton_loaded(run_python):
    pytest.importorskip("triton")
    source = "import triton; from kcdwatch.cli.app import main; main()"
    result = run_python("-c", source, "report", "--format=json", "--quiet")
    assert (result.returncode, result.stderr) == (0, "")
