import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from docs.demo.demo import OUTLETS
from tests.conftest import ROOT


@pytest.fixture
def run_python():
    """Run a subprocess on this checkout: run_python("-m", "kcdwatch", HF_HOME="empty")."""

    def run_interpreter(*arguments, **environment):
        return subprocess.run(
            [sys.executable, *arguments],
            env=os.environ | {"PYTHONPATH": str(ROOT)} | environment,
            capture_output=True,
            encoding="utf-8",
            timeout=1200,
        )

    return run_interpreter


@pytest.fixture
def imported_database(run_cli):
    """The database holds an article of each sample outlet, not yet classified."""
    rows = [json.dumps(articles[0] | {"outlet": name}) for name, articles in OUTLETS.items()]
    Path("samples.jsonl").write_text("\n".join(rows))
    assert run_cli("import", "samples.jsonl").exit_code == 0
