"""Create the schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "projects",
        sa.Column("id", Id, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("dimension", Id, nullable=True),
        sa.Column("settings", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_projects")),
        sa.UniqueConstraint("name", name=op.f("uq_projects_name")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "tokens",
        sa.Column("id", Id, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("revoked_at", sa.DateTime(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_tokens")),
        sa.UniqueConstraint("digest", name=op.f("uq_tokens_digest")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "classes",
        sa.Column("id", Id, nullable=False),
        sa.Column("project_id", Id, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded", sa.Text(), nullable=False),
        sa.Column("merged_into", Id, nullable=True),
        sa.Column("merged_at", sa.DateTime(), nullable=True),
        sa.Column("labelled", Id, nullable=False),
        sa.ForeignKeyConstraint(
            ["merged_into"], ["classes.id"], name=op.f("fk_classes_merged_into")
        ),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_classes_project_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_classes")),
        sa.UniqueConstraint("project_id", "folded", name=op.f("uq_classes_project_id_folded")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "devices",
        sa.Column("id", Id, nullable=False),
        sa.Column("project_id", Id, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("reading_count", Id, nullable=False),
        sa.Column("label_count", Id, nullable=False),
        sa.Column("last_reading_at", sa.DateTime(), nullable=True),
        sa.Column("revision", Id, nullable=False),
        sa.Column("learned_revision", Id, nullable=False),
        sa.Column("failed_revision", Id, nullable=False),
        sa.Column("corrected_revision", Id, nullable=False),
        sa.Column("due_at", sa.DateTime(), nullable=True),
        sa.Column("urgent", sa.Boolean(), nullable=False),
        sa.Column("refreshed_at", sa.DateTime(), nullable=True),
        sa.Column("refresh_seconds", sa.Double(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("epoch", Id, nullable=False),
        sa.Column("served_version", Id, nullable=True),
        sa.Column("pinned", sa.Boolean(), nullable=False),
        sa.Column("borrows", sa.Boolean(), nullable=False),
        sa.Column("evidence_digest", sa.Text(), nullable=True),
        sa.Column("outcome", sa.JSON(), nullable=True),
        sa.Column("health", sa.Text(), nullable=False),
        sa.Column("findings", sa.JSON(), nullable=False),
        sa.Column("audit_scores", sa.JSON(), nullable=False),
        sa.Column("replacements", sa.JSON(), nullable=True),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_devices_project_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_devices")),
        sa.UniqueConstraint("project_id", "name", name=op.f("uq_devices_project_id_name")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("devices", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_devices_due_at"), ["due_at"], unique=False)

    op.create_table(
        "events",
        sa.Column("id", Id, nullable=False),
        sa.Column("device_id", Id, nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("health", sa.Text(), nullable=True),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("notify_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["device_id"], ["devices.id"], name=op.f("fk_events_device_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_events")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("events", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_events_device_id_id"), ["device_id", "id"], unique=False
        )
        batch_op.create_index(
            "ix_events_notify",
            ["notify_at"],
            unique=False,
            sqlite_where=sa.text("notify_at IS NOT NULL"),
            postgresql_where=sa.text("notify_at IS NOT NULL"),
        )

    op.create_table(
        "learner_states",
        sa.Column("device_id", Id, nullable=False),
        sa.Column("state", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["device_id"], ["devices.id"], name=op.f("fk_learner_states_device_id")
        ),
        sa.PrimaryKeyConstraint("device_id", name=op.f("pk_learner_states")),
    )
    op.create_table(
        "model_versions",
        sa.Column("id", Id, nullable=False),
        sa.Column("device_id", Id, nullable=False),
        sa.Column("revision", Id, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("passed", sa.Boolean(), nullable=False),
        sa.Column("card", sa.JSON(), nullable=False),
        sa.Column("model", sa.LargeBinary(), nullable=False),
        sa.Column("state", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["device_id"], ["devices.id"], name=op.f("fk_model_versions_device_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_model_versions")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("model_versions", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_model_versions_device_id_id"), ["device_id", "id"], unique=False
        )

    op.create_table(
        "readings",
        sa.Column("id", Id, nullable=False),
        sa.Column("project_id", Id, nullable=False),
        sa.Column("device_id", Id, nullable=False),
        sa.Column("key", sa.Text(), nullable=True),
        sa.Column("sample", sa.Text(), nullable=True),
        sa.Column("measured_at", sa.DateTime(), nullable=False),
        sa.Column("received_at", sa.DateTime(), nullable=False),
        sa.Column("audit", Id, nullable=True),
        sa.Column("class_id", Id, nullable=True),
        sa.Column("skipped", sa.Boolean(), nullable=False),
        sa.Column("confirmed", sa.Boolean(), nullable=False),
        sa.Column("details", sa.JSON(), nullable=True),
        sa.Column("prediction", sa.JSON(), nullable=True),
        sa.Column("features", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["class_id"], ["classes.id"], name=op.f("fk_readings_class_id")),
        sa.ForeignKeyConstraint(["device_id"], ["devices.id"], name=op.f("fk_readings_device_id")),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_readings_project_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_readings")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("readings", schema=None) as batch_op:
        batch_op.create_index(
            "ix_readings_audit",
            ["device_id", "audit"],
            unique=False,
            sqlite_where=sa.text("audit IS NOT NULL AND class_id IS NOT NULL"),
            postgresql_where=sa.text("audit IS NOT NULL AND class_id IS NOT NULL"),
        )
        batch_op.create_index(
            "ix_readings_class",
            ["class_id", "id"],
            unique=False,
            sqlite_where=sa.text("class_id IS NOT NULL"),
            postgresql_where=sa.text("class_id IS NOT NULL"),
        )
        batch_op.create_index(
            batch_op.f("ix_readings_device_id_id"), ["device_id", "id"], unique=False
        )
        batch_op.create_index(
            batch_op.f("ix_readings_device_id_measured_at_id"),
            ["device_id", "measured_at", "id"],
            unique=False,
        )
        batch_op.create_index(
            "ix_readings_key",
            ["device_id", "key"],
            unique=True,
            sqlite_where=sa.text("key IS NOT NULL"),
            postgresql_where=sa.text("key IS NOT NULL"),
        )
        batch_op.create_index(
            "ix_readings_labelled",
            ["device_id", "class_id", "measured_at", "id"],
            unique=False,
            sqlite_where=sa.text("class_id IS NOT NULL"),
            postgresql_where=sa.text("class_id IS NOT NULL"),
        )
        batch_op.create_index(
            batch_op.f("ix_readings_project_id_id"), ["project_id", "id"], unique=False
        )
        batch_op.create_index(
            "ix_readings_sample",
            ["project_id", "sample"],
            unique=False,
            sqlite_where=sa.text("sample IS NOT NULL"),
            postgresql_where=sa.text("sample IS NOT NULL"),
        )

    op.create_table(
        "claims",
        sa.Column("reading_id", Id, nullable=False),
        sa.Column("device_id", Id, nullable=False),
        sa.Column("expert", sa.Text(), nullable=True),
        sa.Column("kind", sa.Text(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("guess", sa.Text(), nullable=True),
        sa.Column("claimed_at", sa.DateTime(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["device_id"], ["devices.id"], name=op.f("fk_claims_device_id")),
        sa.ForeignKeyConstraint(["reading_id"], ["readings.id"], name=op.f("fk_claims_reading_id")),
        sa.PrimaryKeyConstraint("reading_id", name=op.f("pk_claims")),
    )
    with op.batch_alter_table("claims", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_claims_device_id"), ["device_id"], unique=False)

    op.create_table(
        "exclusions",
        sa.Column("id", Id, nullable=False),
        sa.Column("device_id", Id, nullable=False),
        sa.Column("reading_id", Id, nullable=True),
        sa.Column("start", sa.DateTime(), nullable=True),
        sa.Column("end", sa.DateTime(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("lifted_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["device_id"], ["devices.id"], name=op.f("fk_exclusions_device_id")
        ),
        sa.ForeignKeyConstraint(
            ["reading_id"], ["readings.id"], name=op.f("fk_exclusions_reading_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_exclusions")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("exclusions", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_exclusions_device_id_reading_id"),
            ["device_id", "reading_id"],
            unique=False,
        )
        batch_op.create_index(batch_op.f("ix_exclusions_reading_id"), ["reading_id"], unique=False)

    op.create_table(
        "label_requests",
        sa.Column("reading_id", Id, nullable=False),
        sa.Column("device_id", Id, nullable=False),
        sa.Column("rank", Id, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("wanted", sa.Boolean(), nullable=False),
        sa.Column("guess", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["device_id"], ["devices.id"], name=op.f("fk_label_requests_device_id")
        ),
        sa.ForeignKeyConstraint(
            ["reading_id"], ["readings.id"], name=op.f("fk_label_requests_reading_id")
        ),
        sa.PrimaryKeyConstraint("reading_id", name=op.f("pk_label_requests")),
    )
    with op.batch_alter_table("label_requests", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_label_requests_device_id"), ["device_id"], unique=False
        )

    op.create_table(
        "labels",
        sa.Column("id", Id, nullable=False),
        sa.Column("reading_id", Id, nullable=False),
        sa.Column("device_id", Id, nullable=False),
        sa.Column("asked_at", sa.DateTime(), nullable=True),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("class_id", Id, nullable=True),
        sa.Column("with_reading", sa.Boolean(), nullable=False),
        sa.Column("expert", sa.Text(), nullable=True),
        sa.Column("token", sa.Text(), nullable=True),
        sa.Column("note", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["class_id"], ["classes.id"], name=op.f("fk_labels_class_id")),
        sa.ForeignKeyConstraint(["device_id"], ["devices.id"], name=op.f("fk_labels_device_id")),
        sa.ForeignKeyConstraint(["reading_id"], ["readings.id"], name=op.f("fk_labels_reading_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_labels")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("labels", schema=None) as batch_op:
        batch_op.create_index(
            "ix_labels_asked",
            ["device_id", "asked_at"],
            unique=False,
            sqlite_where=sa.text("asked_at IS NOT NULL"),
            postgresql_where=sa.text("asked_at IS NOT NULL"),
        )
        batch_op.create_index(
            batch_op.f("ix_labels_reading_id_id"), ["reading_id", "id"], unique=False
        )

    op.create_table(
        "traces",
        sa.Column("reading_id", Id, nullable=False),
        sa.Column("channels", Id, nullable=False),
        sa.Column("about", sa.JSON(), nullable=False),
        sa.Column("samples", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["reading_id"], ["readings.id"], name=op.f("fk_traces_reading_id")),
        sa.PrimaryKeyConstraint("reading_id", name=op.f("pk_traces")),
    )
