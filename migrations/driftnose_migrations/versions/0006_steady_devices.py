"""Know when a device needs a fit, find a few devices among thousands, and store arrays faster."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
ARRAYS = {
    "learner_states": ["state"],
    "model_versions": ["model", "state"],
    "readings": ["features"],
    "traces": ["samples"],
}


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
    if _offers_lz4(op.get_bind()):  # it packs arrays about as well as the default, and far faster
        for table, columns in ARRAYS.items():
            for column in columns:
                op.execute(f"ALTER TABLE {table} ALTER COLUMN {column} SET COMPRESSION lz4")


def _offers_lz4(connection: sa.Connection) -> bool:
    query = "SELECT 'lz4' = ANY(enumvals) FROM pg_settings WHERE name = 'default_toast_compression'"
    return connection.dialect.name == "postgresql" and bool(connection.scalar(sa.text(query)))
