"""Keep a monitor's episodes, and the alarms that are still to be sent."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("devices", sa.Column("tracking", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("readings", sa.Column("episode_id", ID, nullable=True))
    op.create_table(
        "episodes",
        sa.Column("id", ID, nullable=False),
        sa.Column("device_id", ID, nullable=False),
        sa.Column("start", sa.DateTime(), nullable=False),
        sa.Column("end", sa.DateTime(), nullable=True),
        sa.Column("readings", ID, nullable=False),
        sa.Column("guess", sa.Text(), nullable=True),
        sa.Column("confidence", sa.Double(), nullable=True),
        sa.Column("unfamiliar", sa.Boolean(), nullable=False),
        sa.Column("peak_reading", ID, nullable=False),
        sa.Column("peak_amount", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("coherent", sa.Boolean(), nullable=False),
        sa.Column("raised", sa.Boolean(), nullable=False),
        sa.Column("answered_by", ID, nullable=True),
        sa.ForeignKeyConstraint(["device_id"], ["devices.id"], name="fk_episodes_device_id"),
        sa.PrimaryKeyConstraint("id", name="pk_episodes"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_episodes_device_id_id", "episodes", ["device_id", "id"])
    op.create_table(
        "alarms",
        sa.Column("id", ID, nullable=False),
        sa.Column("device_id", ID, nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("due_at", sa.DateTime(), nullable=False),
        sa.Column("message", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(["device_id"], ["devices.id"], name="fk_alarms_device_id"),
        sa.PrimaryKeyConstraint("id", name="pk_alarms"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_alarms_channel_device_id_id", "alarms", ["channel", "device_id", "id"])
    where = sa.text("episode_id IS NOT NULL")
    op.create_index(
        "ix_readings_episode",
        "readings",
        ["episode_id", "id"],
        sqlite_where=where,
        postgresql_where=where,
    )
