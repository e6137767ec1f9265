"""Parse repeated options of the form KEY=VALUE."""

from kcdwatch.errors import UsageError


def parse_assignments(assignments: list[str] | None, usage: str) -> dict[str, str]:
    """Return the values by lowercase key. `usage` starts the message if one has no "="."""
    values = {}
    for assignment in assignments or ():
        key, separator, value = assignment.partition("=")
        if not separator:
            raise UsageError(f"{usage}, not '{assignment}'.")
        values[key.strip().lower()] = value.strip()
    return values


def parse_columns(assignments: list[str] | None) -> dict[str, str]:
    return parse_assignments(assignments, "--column needs FIELD=NAME, such as text=story")
