import re
import sys
from pathlib import Path

import pytest

from kcdwatch.config import Settings, load_settings
from tests.conftest import ROOT

linux_only = pytest.mark.skipif(
    sys.platform != "linux", reason="asserts Linux's default directories"
)


def write_file(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, "utf-8")


@pytest.fixture
def find_created_database(run_cli, monkeypatch, tmp_path):
    """Return the path of the database that an import with the given options creates."""
    monkeypatch.delenv("KCDWATCH_DB")
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    write_file("story.txt", "The Senate voted.")

    def import_article(*before, after=()):
        assert run_cli(*before, "import", "story.txt", *after).exit_code == 0
        (path,) = Path().rglob("*.db")
        path.unlink()
        return str(path)

    return import_article


@linux_only
def test_settings_precedence(find_created_database, monkeypatch):
    assert find_created_database() == "home/.local/share/kcdwatch/kcdwatch.db"
    write_file("config/kcdwatch/kcdwatch.toml", "database = 'user.db'")
    assert find_created_database() == "config/kcdwatch/user.db"
    write_file("kcdwatch.toml", "database = 'working.db'")
    assert find_created_database() == "working.db"
    write_file("variable/a.toml", "database = 'a.db'")
    monkeypatch.setenv("KCDWATCH_CONFIG", "variable/a.toml")
    assert find_created_database() == "variable/a.db"
    write_file("option/b.toml", "database = 'b.db'")
    assert find_created_database("--config", "option/b.toml") == "option/b.db"
    monkeypatch.setenv("KCDWATCH_DB", "variable.db")
    assert find_created_database("--config", "option/b.toml") == "variable.db"
    assert find_created_database("--db", "before.db") == "before.db"
    assert find_created_database("--db", "before.db", after=["--db", "after.db"]) == "after.db"


def test_empty_variables_count_as_unset(find_created_database, monkeypatch):
    write_file("kcdwatch.toml", "database = 'working.db'")
    monkeypatch.setenv("KCDWATCH_DB", "")
    monkeypatch.setenv("KCDWATCH_CONFIG", "")
    assert find_created_database() == "working.db"


def test_tilde_expands_to_home_directory(find_created_database):
    write_file("home/a.toml", "database = '~/news/a.db'")
    assert find_created_database("--config=~/a.toml") == "home/news/a.db"
    assert find_created_database("--db=~/b.db") == "home/b.db"


def test_paths_are_relative_to_the_file(tmp_path):
    write_file("a/kcdwatch.toml", "[classify]\nmodel = 'models/custom'")
    settings = load_settings(Path("a/kcdwatch.toml"), None)
    assert settings.fetch.feeds == tmp_path / "a/feeds.txt"
    assert settings.classify.model == str(tmp_path / "a/models/custom")


@pytest.mark.parametrize(
    ("command", "setting", "option"),
    [("fetch", "[fetch]\nfeeds", "--feeds"), ("classify", "[classify]\nmodel", "--model")],
)
def test_command_option_overrides_settings_file(run_cli, command, setting, option):
    write_file("kcdwatch.toml", f"{setting} = 'from-file'")
    assert "from-file" in run_cli(command).stderr
    assert "from-option" in run_cli(command, option, "from-option").stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_windows_encodings_are_decoded(tmp_path, encoding):
    Path("kcdwatch.toml").write_bytes("[fetch]\r\nfeeds = 'café.txt'\r\n".encode(encoding))
    assert load_settings(None, None).fetch.feeds == tmp_path / "café.txt"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("database = ", "is not valid TOML"),
        ("databse = 'a.db'", "databse: no such setting"),
        ("[fetch]\ndelay = 1", "fetch.delay: no such setting"),
        ("[fetch]\nhost_delay_seconds = -1", "fetch.host_delay_seconds: input should be greater"),
        ("[fetch]\ntimeout_seconds = 'long'", "fetch.timeout_seconds: input should be a valid"),
        ("[fetch]\ntimeout_seconds = nan", "fetch.timeout_seconds: "),
        ("[classify]\ndevice = 'tpu'", "classify.device: input should be 'auto', 'cpu'"),
        ("fetch = 3", "fetch: "),
    ],
)
def test_error_names_invalid_setting(run_cli, text, message):
    write_file("kcdwatch.toml", text)
    result = run_cli("classify")
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert result.stderr.startswith("error: kcdwatch.toml")
    assert message in result.stderr
    assert not Path("test.db").exists()


def test_init_writes_the_starter_files_and_never_overwrites(run_cli):
    write_file("feeds.txt", "custom")
    result = run_cli("init")
    assert (result.exit_code, result.stdout) == (0, "")
    assert result.stderr == "Kept the feeds.txt that is already here.\nWrote kcdwatch.toml.\n"
    assert Path("feeds.txt").read_text() == "custom"
    Path("feeds.txt").unlink()
    assert run_cli("init", "--quiet").stderr == ""
    for name in ("feeds.txt", "kcdwatch.toml"):
        assert Path(name).read_bytes() == (ROOT / name).read_bytes()


def test_the_starter_settings_are_the_defaults(run_cli, tmp_path):
    defaults = load_settings(None, None).model_dump()
    defaults["fetch"]["feeds"] = tmp_path / "feeds.txt"
    run_cli("init")
    assert load_settings(None, None).model_dump() == defaults


@pytest.mark.parametrize("name", ["kcdwatch.toml", "docs/usage.md"])
def test_every_setting_is_described(name):
    words = set(re.findall(r"\w+", (ROOT / name).read_text("utf-8")))
    for setting, value in Settings().model_dump().items():
        assert {setting, *(value if isinstance(value, dict) else ())} <= words
