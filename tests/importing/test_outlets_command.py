import json

import pytest

from tests.importing.samples import ROWS, format_csv


@pytest.fixture
def list_outlets(run_cli, import_text):
    import_text(
        "a.csv", format_csv([*ROWS, ROWS[0] | {"url": "https://l.test/1", "outlet": "Lamp"}])
    )

    def get_article_counts():
        rows = json.loads(run_cli("outlets", "list", "--format=json").stdout)["outlets"]
        return {row["outlet"]: row["articles"] for row in rows}

    return get_article_counts


def test_list_is_the_default(run_cli, list_outlets):
    assert list_outlets() == {"Lamp": 1, "Lantern": 2, "The Ledger": 1}
    assert run_cli("outlets").stdout == run_cli("outlets", "list").stdout
    assert "ledger.com" in run_cli("outlets").stdout


def test_old_name_still_works_after_rename(run_cli, list_outlets, export_rows):
    assert run_cli("outlets", "rename", "lantern.org", "Beacon").exit_code == 0
    assert run_cli("import", "a.csv").stderr == "Imported: 4 duplicate.\n"
    assert list_outlets() == {"Beacon": 2, "Lamp": 1, "The Ledger": 1}
    assert [row["outlet"] for row in export_rows("--outlet=Lantern")] == ["Beacon"] * 2
    assert run_cli("outlets", "rename", "Beacon", "Lantern").exit_code == 0
    assert list_outlets()["Lantern"] == 2


def test_merge_counts_an_identical_text_once(run_cli, list_outlets, export_rows):
    assert export_rows()[0]["shared_copy"]
    assert run_cli("outlets", "merge", "Lamp", "The Ledger", "Lantern").exit_code == 0
    assert run_cli("import", "a.csv").stderr == "Imported: 4 duplicate.\n"
    assert list_outlets() == {"Lantern": 3}
    assert not any(row["shared_copy"] for row in export_rows())


@pytest.mark.parametrize(
    ("arguments", "exit_code", "message"),
    [
        (["rename", "Lamp", "lantern"], 2, "outlets merge"),
        (["rename", "Lamp", " "], 2, "empty"),
        (["merge", "Lamp", "Lamp"], 2, "into itself"),
        (["merge", "Lamp", "Lantren"], 1, "Did you mean Lantern?"),
    ],
)
def test_invalid_request_changes_nothing(run_cli, list_outlets, arguments, exit_code, message):
    before = list_outlets()
    result = run_cli("outlets", *arguments)
    assert (result.exit_code, message in result.stderr, list_outlets()) == (exit_code, True, before)
