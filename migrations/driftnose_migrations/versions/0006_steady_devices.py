"""Know when a device must be fitted again, and find a few devices among thousands."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("devices", sa.Column("changed_revision", ID, nullable=False, server_default="0"))
    op.add_column("devices", sa.Column("refit_at", sa.DateTime(), nullable=True))
    op.create_index("ix_devices_project_id_label_count", "devices", ["project_id", "label_count"])
    op.create_index("ix_label_requests_wanted_device_id", "label_requests", ["wanted", "device_id"])
    where = sa.text("served_version IS NOT NULL")
    op.create_index(
        "ix_devices_served",
        "devices",
        ["project_id", "id"],
        sqlite_where=where,
        postgresql_where=where,
    )
