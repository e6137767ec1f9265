"""Alembic's entry point. `upgrade` in this package hands it a connection."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
