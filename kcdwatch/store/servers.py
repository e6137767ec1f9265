"""Each host's robots.txt and Retry-After time, kept between runs."""

from dataclasses import asdict

from sqlalchemy import Connection, select
from sqlalchemy.dialects.sqlite import insert

from kcdwatch.store.schema import servers
from kcdwatch.types import HostState


def load_host_states(connection: Connection) -> dict[str, HostState]:
    return {host: HostState(*fields) for host, *fields in connection.execute(select(servers))}


def save_host_state(connection: Connection, host: str, state: HostState) -> None:
    connection.execute(insert(servers).prefix_with("OR REPLACE").values(name=host, **asdict(state)))
