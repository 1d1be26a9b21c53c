"""Let a label carry an amount."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for table in ("readings", "labels"):
        op.add_column(table, sa.Column("amount", sa.Double(), nullable=True))
    where = sa.text("amount IS NOT NULL")
    op.create_index(
        "ix_readings_amount",
        "readings",
        ["device_id", "id"],
        sqlite_where=where,
        postgresql_where=where,
    )
