"""Parts of error messages about user input."""

from collections.abc import Mapping
from difflib import get_close_matches

from pydantic import ValidationError

MAX_SUGGESTIONS = 5
# User input is truncated to this length before it is matched or quoted.
MAX_INPUT_CHARACTERS = 200


def suggest_names(key: str, names: Mapping[str, str]) -> str:
    """Return "Did you mean A or B?" for a `key` that is not in `names`, or "" if none is close.

    `names` maps normalized keys to display names. Keys that contain `key` as whole words take
    precedence over similar spellings.
    """
    key = key[:MAX_INPUT_CHARACTERS]
    matches = [candidate for candidate in names if f" {key} " in f" {candidate} "]
    matches = matches or get_close_matches(key, names, n=MAX_SUGGESTIONS, cutoff=0.7)
    suggestions = list(dict.fromkeys(names[match] for match in matches))[:MAX_SUGGESTIONS]
    return f"Did you mean {' or '.join(suggestions)}?" if suggestions else ""


def format_validation_error(error: ValidationError, messages: Mapping[str, str]) -> str:
    """Format the first error as "dotted.path: message".

    `messages` maps pydantic error types to messages that replace pydantic's own.
    """
    details = error.errors()[0]
    default_message = details["msg"].removeprefix("Value error, ").lower()
    path = ".".join(part[:MAX_INPUT_CHARACTERS] for part in details["loc"] if isinstance(part, str))
    return f"{path}: {messages.get(details['type'], default_message)}"
