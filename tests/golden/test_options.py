"""The released commands, options, choices and configuration keys."""

import json
from pathlib import Path
from typing import Literal, get_args, get_origin

import typer

from kcdwatch.cli.app import app
from kcdwatch.config import load_settings


def list_choices(annotation):
    """Return the values of each Literal in `annotation`."""
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for argument in get_args(annotation) for choice in list_choices(argument)]


def describe_option(option):
    """Return its flags, its arity and its choices, such as ["--by", "one value", "day"]."""
    arity = "flag" if option.is_flag else "repeatable" if option.multiple else "one value"
    choices = list_choices(option.type_descriptor.annotation)
    return [*option.opts, *option.secondary_opts, arity, *choices]


def describe_command(command):
    options = [item for item in command.params if item.param_type_name == "option"]
    arguments = [item for item in command.params if item.param_type_name == "argument"]
    subcommands = getattr(command, "commands", {})
    return {
        "options": {option.opts[0]: describe_option(option) for option in options},
        "arguments": {index: argument.nargs for index, argument in enumerate(arguments)},
        "commands": {name: describe_command(child) for name, child in subcommands.items()},
    }


def test_released_options_exist(assert_golden):
    assert_golden("options", describe_command(typer.main.get_command(app)))


def test_released_configuration_keys_are_read(tmp_path, monkeypatch):
    monkeypatch.delenv("KCDWATCH_DB")
    Path("kcdwatch.toml").write_text(
        'database = "a.db"\n'
        "[fetch]\n"
        'feeds = "b.txt"\nhost_delay_seconds = 2\ntimeout_seconds = 3\nmax_minutes = 4\n'
        "[classify]\n"
        'model = "c"\ndevice = "cpu"\nknowledge = "d.toml"\nworkers = 5\n'
        "[aliases]\n"
        'kos = "Daily Kos"\n'
    )
    settings = json.loads(load_settings(None, None).model_dump_json())
    assert settings["database"] == str(tmp_path / "a.db")
    assert settings["aliases"] == {"kos": "Daily Kos"}
    fetch = {"host_delay_seconds": 2, "timeout_seconds": 3, "max_minutes": 4}
    assert settings["fetch"].items() >= (fetch | {"feeds": str(tmp_path / "b.txt")}).items()
    paths = {"model": str(tmp_path / "c"), "knowledge": str(tmp_path / "d.toml")}
    assert settings["classify"].items() >= (paths | {"device": "cpu", "workers": 5}).items()
