"""Add the politics gate's logit for declined articles. It is NULL in existing rows."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("labels", sa.Column("gate_logit", sa.Float()))
