"""Golden tests: every released key, option and column still exists. Additions are allowed.

The JSON files beside the tests record what was released. Add to them; never regenerate them.
"""

import json
from pathlib import Path

import pytest


def find_differences(expected, actual, path=""):
    """Yield each part of `expected` that `actual` lacks. A list stands for a set."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, value in expected.items():
            if key in actual:
                yield from find_differences(value, actual[key], f"{path}/{key}")
            else:
                yield f"{path}/{key} is missing"
    elif isinstance(expected, list) and isinstance(actual, list):
        yield from (f"{path} lacks {item!r}" for item in expected if item not in actual)
    elif expected != actual:
        yield f"{path} is {actual!r}, expected {expected!r}"


@pytest.fixture
def assert_golden():
    """Assert that `actual` contains everything in the golden file `name`.json."""

    def assert_contains(name, actual):
        expected = json.loads(Path(__file__).with_name(f"{name}.json").read_text("utf-8"))
        assert list(find_differences(expected, json.loads(json.dumps(actual)))) == []

    return assert_contains
