"""Bind tokens to devices, record what people decided, and store probabilities without names."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
NULLABLE: dict[str, dict[str, sa.types.TypeEngine]] = {  # type: ignore[type-arg]
    "tokens": {"device": sa.Text()},
    "devices": {"renewed_at": sa.DateTime(), "causes": sa.JSON(none_as_null=True)},
    "readings": {"probabilities": sa.LargeBinary()},
    "labels": {"via": ID},
    "exclusions": dict.fromkeys(
        ("after_reading", "last_reading", "after_label", "last_label", "last_version"), ID
    ),
    "model_versions": {"last_reading": ID, "last_label": ID, "kept_at": sa.DateTime()},
}


def upgrade() -> None:
    for table, columns in NULLABLE.items():
        for name, kind in columns.items():
            op.add_column(table, sa.Column(name, kind, nullable=True))
    op.add_column(
        "devices", sa.Column("lends", sa.Boolean(), nullable=False, server_default=sa.true())
    )
    op.execute("UPDATE devices SET lends = (health <> 'unreliable')")
    # A stored device token may serve many devices, as the MQTT bridge's did.
    op.execute("UPDATE tokens SET role = 'gateway' WHERE role = 'device'")
