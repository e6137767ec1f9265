"""Add the length of the excerpts that a feed is known to give."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("feeds", sa.Column("excerpt_word_count", sa.Integer()))
