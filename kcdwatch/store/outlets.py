"""Create outlets from names and sites, and look them up by either."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, insert, select, union_all

from kcdwatch.errors import KcdwatchError
from kcdwatch.io.messages import suggest_names
from kcdwatch.store.schema import articles, feeds, outlet_aliases, outlets
from kcdwatch.urls import UNKNOWN_SITE, get_site, is_site_root, is_url_like, normalize_name

SITE_PREFIX = "site:"

_SELECT_BY_KEY = union_all(
    select(outlets.c.id).where(outlets.c.key == bindparam("key")),
    select(outlet_aliases.c.outlet_id).where(outlet_aliases.c.key == bindparam("key")),
)


class Outlet(NamedTuple):
    id: int
    key: str
    name: str
    # The commonest site of its articles, or "" if it has none.
    site: str


def make_outlet_key(name: str | None, site: str) -> str:
    """Return the key of the outlet with `name` or, if that is None, of `site`."""
    # "www.npr.org" is a site. "Reason.com", "blogs.npr.org" and "npr.org/politics" are names.
    if name and name == name.lower() and (name in (site, UNKNOWN_SITE) or is_site_root(name)):
        return SITE_PREFIX + get_site(name)
    return normalize_name(name) if name else SITE_PREFIX + site


def find_outlet_by_key(connection: Connection, key: str) -> int | None:
    """Also find an outlet by a key that it had before it was renamed or merged."""
    return connection.scalar(_SELECT_BY_KEY, {"key": key})


def get_or_create_outlet(connection: Connection, name: str | None, site: str) -> int:
    """Return the id of the outlet with `name` or, if that is None, of `site`."""
    key = make_outlet_key(name, site)
    if outlet_id := find_outlet_by_key(connection, key):
        return outlet_id
    name = key.removeprefix(SITE_PREFIX) if key.startswith(SITE_PREFIX) else name
    statement = insert(outlets).values(key=key, name=name).returning(outlets.c.id)
    return connection.execute(statement).scalar_one()


def get_main_sites(connection: Connection) -> dict[int, str]:
    """Return each outlet's commonest site."""
    columns = articles.c["outlet_id", "site"]
    query = select(*columns).group_by(*columns).order_by(func.count(), articles.c.site.desc())
    return dict(connection.execute(query).all())


def get_outlets(connection: Connection) -> list[Outlet]:
    """Return the outlets that have an article or a feed."""
    sites = get_main_sites(connection)
    active_ids = {*sites, *connection.scalars(select(feeds.c.outlet_id))}
    rows = connection.execute(select(*outlets.c["id", "key", "name"]))
    return [Outlet(*row, sites.get(row.id, "")) for row in rows if row.id in active_ids]  # type: ignore[call-arg]


def find_outlets(
    connection: Connection,
    requested_names: Sequence[str],
    aliases: Mapping[str, str],
    on_missing: Callable[[str], None] | None = None,
) -> list[int]:
    """Return the ids of the outlets that match the names, sites or `aliases` requested.

    A name without a match is passed to `on_missing` or, without that, raises KcdwatchError.
    """
    matches_by_name = match_outlets(connection, requested_names, aliases)
    for requested_name, matches in matches_by_name.items():
        if not matches and on_missing:
            on_missing(requested_name)
        elif not matches:
            advice = _format_advice(requested_name, get_outlets(connection))
            raise KcdwatchError(f"No outlet matches '{requested_name}'. {advice}")
    return list(dict.fromkeys(chain.from_iterable(matches_by_name.values())))


def match_outlets(
    connection: Connection, requested_names: Sequence[str], aliases: Mapping[str, str]
) -> dict[str, list[int]]:
    """Return the matching outlet ids, possibly none, for each of `requested_names`."""
    names_by_alias = {normalize_name(alias): name for alias, name in aliases.items()}
    candidates = get_outlets(connection)
    matches_by_name = {}
    for requested_name in requested_names:
        name = names_by_alias.get(normalize_name(requested_name), requested_name.strip())
        former_id = find_outlet_by_key(connection, make_outlet_key(name, ""))
        matches_by_name[requested_name] = _find_matching_ids(name, candidates, former_id)
    return matches_by_name


def _get_site_stem(site: str) -> str:
    return normalize_name(site.partition(".")[0])


def _find_matching_ids(text: str, candidates: list[Outlet], former_id: int | None) -> list[int]:
    """A name takes precedence over a site, so "Fox News" does not match "Fox Opinion"."""
    key = normalize_name(text)
    by_name = [
        outlet.id
        for outlet in candidates
        if key
        == (_get_site_stem(outlet.site) if outlet.key.startswith(SITE_PREFIX) else outlet.key)
    ]
    by_former_name = [outlet.id for outlet in candidates if outlet.id == former_id]
    if is_url_like(text):
        site = get_site(text)
        by_site = [outlet.id for outlet in candidates if outlet.site == site]
        by_stem = [outlet.id for outlet in candidates if outlet.key == _get_site_stem(site)]
        return by_name or by_site or by_former_name or by_stem
    by_stem = [o.id for o in candidates if o.site and key == _get_site_stem(o.site)]
    return by_name or by_former_name or by_stem


def _format_advice(text: str, candidates: list[Outlet]) -> str:
    if not candidates:
        return "The database has no articles yet."
    names = {_get_site_stem(outlet.site): outlet.name for outlet in candidates if outlet.site}
    names |= {outlet.name.casefold(): outlet.name for outlet in candidates}
    return suggest_names(text.casefold(), names) or "'kcdwatch outlets' lists them all."
