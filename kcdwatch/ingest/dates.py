"""Parse the dates of feeds, spreadsheets and URLs as instants in UTC."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import get_args
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from dateutil import parser

from kcdwatch.types import DateOrder, get_utc_now

# Hours east of UTC. Where an abbreviation has several meanings, the one that news feeds use.
ZONE_OFFSETS = {
    "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
    "AKST": -9, "AKDT": -8, "HST": -10, "AST": -4, "ADT": -3, "NST": -3.5, "NDT": -2.5, "BRT": -3,
    "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3,
    "MSK": 3, "WAT": 1, "CAT": 2, "SAST": 2, "EAT": 3, "IDT": 3, "PKT": 5, "IST": 5.5, "HKT": 8,
    "SGT": 8, "AWST": 8, "JST": 9, "KST": 9, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11,
    "NZST": 12, "NZDT": 13,
}  # fmt: skip
REGION_ZONES = {
    "ET": "America/New_York",
    "CT": "America/Chicago",
    "MT": "America/Denver",
    "PT": "America/Los_Angeles",
}

DATE_ORDERS: frozenset[str] = frozenset(get_args(DateOrder))
MAX_DATE_CHARACTERS = 100
# As in POSIX, a two-digit year from this one up is in the 1900s.
CENTURY_PIVOT = 69

_NUMERIC_DATE = re.compile(
    r"(?<![\d:+-])(?<!\d[./])(\d{1,2})([/. -]) ?(\d{1,2})\2 ?(\d{4}|\d{1,2})(?![\d:]|\2\d{4})"
)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# A day must not be the start of a slug, as in /2024/03/10-things, nor 20240304 part of an id.
_URL_DATE = re.compile(
    r"(?<=[/_-])((?:19|20)\d\d)"
    r"(?:([/-])(\d\d?|[a-zA-Z]{3,9})\2(\d\d?)(?:(?=/|$)|(?<=-\d\d)(?=[._-]))"
    r"|(?<=/\d{4})(\d\d)(\d\d)(?=/))"
)
# dateutil reads "GMT+2" as POSIX does, two hours west.
_NAMED_OFFSET = re.compile(r"\b(?:GMT|UTC)(?=[+-]\d)")
# A weekday is redundant, and may be in another language or be mistaken for a month.
_WEEKDAY = re.compile(r"^[^\W\d]+\.?,\s*(?=\d{1,2}[ -][^\W\d])")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)


class AmbiguousDateError(ValueError):
    pass


def _resolve_timezone(name: str | None, offset: int | None) -> int | tzinfo | None:
    if offset is None and name in REGION_ZONES:
        return ZoneInfo(REGION_ZONES[name])
    return offset if offset is not None else int(ZONE_OFFSETS.get(name or "", 0) * 3600)


def has_numeric_date(value: str) -> bool:
    """Return True for a date such as 03/04/2024, which needs the order of its parts."""
    return bool(_NUMERIC_DATE.search(value[:MAX_DATE_CHARACTERS]))


def _interpret_numeric_date(match: re.Match[str]) -> dict[str, date]:
    """Return the date under each order that gives a valid one."""
    parts = match.group(1, 3, 4)
    today = get_utc_now().date()
    dates = {}
    for order in DATE_ORDERS:
        year, month, day = (parts[order.index(letter)] for letter in "ymd")
        with suppress(ValueError):
            if len(year) == 4:
                dates[order] = date(int(year), int(month), int(day))
            elif len(year) == 2 and len(parts[2]) <= 2:
                full_year = int(year) + (1900 if int(year) >= CENTURY_PIVOT else 2000)
                dates[order] = date(full_year, int(month), int(day))
    # "25/12/29" cannot be an article of 2029 before that year.
    plausible = {order: day for order, day in dates.items() if day.year <= today.year}
    return plausible or dates


def infer_date_orders(values: Iterable[str]) -> frozenset[str]:
    """Return the orders that fit every numeric date in `values`: none if the dates conflict."""
    orders = DATE_ORDERS
    for value in values:
        if match := _NUMERIC_DATE.search(value[:MAX_DATE_CHARACTERS]):
            orders = orders.intersection(_interpret_numeric_date(match) or orders)
    return orders


def _resolve_numeric_date(match: re.Match[str], orders: frozenset[str]) -> set[date]:
    """Return the dates that `match` can be, given the `orders` that fit its column."""
    dates = _interpret_numeric_date(match)
    valid_orders = orders & dates.keys()
    # By convention, dots separate day, month and year.
    if match[2] == "." and "dmy" in valid_orders and "ymd" not in valid_orders:
        return {dates["dmy"]}
    return {dates[order] for order in valid_orders or dates}


def parse_date(value: str, orders: frozenset[str] = DATE_ORDERS) -> datetime:
    """Return `value` in UTC, the default zone. Raise ValueError if it is invalid or ambiguous."""
    text = value = value.strip()[:MAX_DATE_CHARACTERS]
    if match := _NUMERIC_DATE.search(text):
        dates = sorted(map(str, _resolve_numeric_date(match, orders)))
        if len(dates) > 1:
            raise AmbiguousDateError(
                f"'{value[:60]}' is ambiguous ({' or '.join(dates)}); write it as YYYY-MM-DD"
            )
        text = f"{text[: match.start()]}{dates[0]}{text[match.end() :]}" if dates else ""
    try:
        return _parse_date_text(text)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"'{value[:60]}' is not a whole date; write it as YYYY-MM-DD") from error


def parse_feed_date(value: str) -> datetime:
    """As `parse_date`, but read an ambiguous date month first, as US publishers write it."""
    try:
        return parse_date(value)
    except AmbiguousDateError:
        return parse_date(value, frozenset(["mdy"]))


def _parse_date_text(text: str) -> datetime:
    if re.fullmatch(r"(?:\d{9,10}|[3-9]\d{11}|\d{13})(?:\.\d+)?", text):
        return datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)
    if re.fullmatch(r"[34567]\d{4}(?:\.\d+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text) * 86400))
    if _ISO_DATE.match(text):
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    # dateutil would guess the order of "240304".
    if re.match(r"\d{6}\b", text):
        raise ValueError(text)
    # dateutil fills missing parts from a default, so a complete date is equal under two defaults.
    text = _WEEKDAY.sub("", _NAMED_OFFSET.sub("", text))
    first, second = (
        parser.parse(text, tzinfos=_resolve_timezone, default=default)
        for default in (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 9, tzinfo=UTC))
    )
    if first != second:
        raise ValueError(text)
    return first.astimezone(UTC)


def extract_url_date(url: str) -> datetime | None:
    """Return the day in a path such as /2024/03/04/, /2024-03-04-title or /2024/mar/04/."""
    for match in _URL_DATE.finditer(urlsplit(url).path):
        year, month, day = filter(None, match.group(1, 3, 4, 5, 6))
        with suppress(ValueError):
            month_number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
            published = datetime(int(year), month_number, int(day), tzinfo=UTC)
            if published <= get_utc_now():
                return published
    return None


def parse_day(text: str) -> date:
    """Return the UTC day of a date, or of an age such as "7d" or "4w"."""
    if age := re.fullmatch(r"([0-9]{1,4}) ?([dw])", text.strip().lower()):
        return get_utc_now().date() - timedelta(int(age[1]) * (7 if age[2] == "w" else 1))
    return parse_date(text).date()
