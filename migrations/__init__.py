"""Alembic migrations of the database. They run automatically when it is opened."""

from pathlib import Path

from sqlalchemy import Connection

MIGRATIONS_DIRECTORY = Path(__file__).parent
# A revision is the four digits that start its file's name. Listing them needs no Alembic import.
REVISIONS = sorted(path.name[:4] for path in (MIGRATIONS_DIRECTORY / "versions").glob("[0-9]*.py"))


def upgrade_database(connection: Connection) -> None:
    """Run the missing migrations within the connection's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS_DIRECTORY).replace("%", "%%"))
    command.upgrade(config, "head")
