"""Columns for retries, reused links, aggregators and moved feeds."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for name in ("home_url", "final_url", "moved_to"):
        op.add_column("feeds", sa.Column(name, sa.Text()))
    op.add_column("feeds", sa.Column("entry_hashes", sa.JSON()))
    op.add_column("articles", sa.Column("guid", sa.Text()))
    op.add_column("articles", sa.Column("source_url", sa.Text()))
    op.add_column("queue", sa.Column("predecessor_id", sa.Integer()))
    for table, name in (
        ("feeds", "refusal_warned"),
        ("articles", "refused"),
        ("queue", "prefers_page_date"),
        ("queue", "superseded"),
    ):
        op.add_column(table, sa.Column(name, sa.Boolean(), server_default="0", nullable=False))
    op.execute("UPDATE articles SET refused = 1 WHERE state IN ('failed', 'robots')")
