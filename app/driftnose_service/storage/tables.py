"""The schema. A change here needs a migration in driftnose_migrations."""

import secrets
from datetime import datetime
from typing import Annotated, Any, ClassVar

from sqlalchemy import JSON, Double, ForeignKey, Index, MetaData, Text, UniqueConstraint, text, true
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from driftnose_service.storage.columns import Document, Id, Moment
from driftnose_service.storage.documents import AuditScores, Findings, Outcome, Tracking

Key = Annotated[int, mapped_column(Id, primary_key=True)]
ProjectId = Annotated[int, mapped_column(Id, ForeignKey("projects.id"))]
DeviceId = Annotated[int, mapped_column(Id, ForeignKey("devices.id"))]
ReadingId = Annotated[int, mapped_column(Id, ForeignKey("readings.id"))]
ClassId = Annotated[int, mapped_column(Id, ForeignKey("classes.id"))]
Json = dict[str, Any]

NEVER_REUSE_IDS = {"sqlite_autoincrement": True}


def _sparse_index(name: str, *columns: str, present: str, unique: bool = False) -> Index:
    """An index of only those rows in which each column named in `present` has a value."""
    where = text(" AND ".join(f"{column} IS NOT NULL" for column in present.split()))
    return Index(name, *columns, unique=unique, sqlite_where=where, postgresql_where=where)


def new_stamp() -> str:
    return secrets.token_hex(8)


class Table(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        int: Id,
        float: Double,
        str: Text,
        datetime: Moment,
        Json: JSON(none_as_null=True),
        **{shape: Document(shape) for shape in (AuditScores, Findings, Outcome, Tracking)},
    }


class ProjectTable(Table):
    __tablename__ = "projects"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Key]
    name: Mapped[str] = mapped_column(unique=True)
    dimension: Mapped[int | None]
    settings: Mapped[Json]  # only those that the user has set
    created_at: Mapped[datetime]
    # A cache key: renewing it invalidates what any process has cached for the project.
    stamp: Mapped[str] = mapped_column(default=new_stamp)


class TokenTable(Table):
    """Revoked tokens are kept, so that revoking the last one does not turn authentication off."""

    __tablename__ = "tokens"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Key]
    digest: Mapped[str] = mapped_column(unique=True)  # SHA-256; the secret itself is never stored
    name: Mapped[str]
    role: Mapped[str]
    project: Mapped[str | None]  # null for every project
    device: Mapped[str | None]  # for the role `device`; null until its first post
    created_at: Mapped[datetime]
    revoked_at: Mapped[datetime | None]


class ClassTable(Table):
    __tablename__ = "classes"
    __table_args__ = (UniqueConstraint("project_id", "folded"), NEVER_REUSE_IDS)

    id: Mapped[Key]
    project_id: Mapped[ProjectId]
    name: Mapped[str]
    folded: Mapped[str]  # the name without case or extra spaces
    merged_into: Mapped[ClassId | None]  # never itself a merged class
    merged_at: Mapped[datetime | None]
    labelled: Mapped[int] = mapped_column(default=0)  # readings with this id, before merges


class DeviceTable(Table):
    __tablename__ = "devices"
    __table_args__ = (
        UniqueConstraint("project_id", "name"),
        Index(None, "project_id", "label_count"),
        _sparse_index("ix_devices_served", "project_id", "id", present="served_version"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[Key]
    project_id: Mapped[ProjectId]
    name: Mapped[str]
    created_at: Mapped[datetime]
    reading_count: Mapped[int] = mapped_column(default=0)
    label_count: Mapped[int] = mapped_column(default=0)  # given or taken back
    last_reading_at: Mapped[datetime | None]  # received

    # Only core.lifecycle changes these two groups. Each *_revision is a value of `revision`.
    revision: Mapped[int] = mapped_column(default=0)
    learned_revision: Mapped[int] = mapped_column(default=0)
    failed_revision: Mapped[int] = mapped_column(default=0)
    corrected_revision: Mapped[int] = mapped_column(default=0)  # of the latest correction
    # Of the latest change other than a new reading.
    changed_revision: Mapped[int] = mapped_column(default=0, server_default="0")
    due_at: Mapped[datetime | None] = mapped_column(index=True)
    refit_at: Mapped[datetime | None]  # from then on, even steady readings get a fit
    urgent: Mapped[bool] = mapped_column(default=False)  # somebody is waiting for the refresh
    refreshed_at: Mapped[datetime | None]
    refresh_seconds: Mapped[float | None]
    error: Mapped[str | None]

    epoch: Mapped[int] = mapped_column(default=0)
    served_version: Mapped[int | None]  # no foreign key, since versions refer to devices
    pinned: Mapped[bool] = mapped_column(default=False)
    # Labels have changed somewhere in the project since its last refresh began.
    fleet_changed: Mapped[bool] = mapped_column(default=True)
    causes: Mapped[Json | None]  # {what a person changed: the revision at which they last did}
    evidence_digest: Mapped[str | None]
    outcome: Mapped[Outcome | None]  # of the last refresh

    health: Mapped[str] = mapped_column(default="steady")  # as last recorded in an event
    findings: Mapped[Findings] = mapped_column(default=Findings())
    audit_scores: Mapped[AuditScores] = mapped_column(default=AuditScores())
    replacements: Mapped[Json | None]  # {sensor: Unix time}
    tracking: Mapped[Tracking | None]
    renewed_at: Mapped[datetime | None]  # when the whole device was last moved or rebuilt
    lends: Mapped[bool] = mapped_column(default=True, server_default=true())  # its labels


class EventTable(Table):
    __tablename__ = "events"
    __table_args__ = (
        Index(None, "device_id", "id"),
        _sparse_index("ix_events_notify", "notify_at", present="notify_at"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[Key]
    device_id: Mapped[DeviceId]
    at: Mapped[datetime]
    kind: Mapped[str]
    health: Mapped[str | None]
    message: Mapped[str]
    notify_at: Mapped[datetime | None]  # when the webhook is next to be tried


class EpisodeTable(Table):
    __tablename__ = "episodes"
    __table_args__ = (Index(None, "device_id", "id"), NEVER_REUSE_IDS)

    id: Mapped[Key]
    device_id: Mapped[DeviceId]
    start: Mapped[datetime]
    end: Mapped[datetime | None]
    readings: Mapped[int]
    guess: Mapped[str | None]
    confidence: Mapped[float | None]
    unfamiliar: Mapped[bool]
    peak_reading: Mapped[int]  # no foreign key, since an episode outlasts its readings' retention
    peak_amount: Mapped[Json | None]
    coherent: Mapped[bool]  # it is one smell, so one answer covers it
    raised: Mapped[bool] = mapped_column(default=False)  # its start was announced, and not its end
    answered_by: Mapped[int | None]  # the reading whose label or skip stands for it


class AlarmTable(Table):
    """An episode's start or end that has not yet been passed on over this channel."""

    __tablename__ = "alarms"
    __table_args__ = (Index(None, "channel", "device_id", "id"), NEVER_REUSE_IDS)

    id: Mapped[Key]
    device_id: Mapped[DeviceId]
    channel: Mapped[str]
    at: Mapped[datetime]
    due_at: Mapped[datetime]
    message: Mapped[Json]


class StateTable(Table):
    """The learner's state, apart from the device's row because that one changes with every post."""

    __tablename__ = "learner_states"

    device_id: Mapped[DeviceId] = mapped_column(primary_key=True)
    state: Mapped[bytes]


class ReadingTable(Table):
    __tablename__ = "readings"
    __table_args__ = (
        Index(None, "project_id", "id"),
        Index(None, "device_id", "id"),
        Index(None, "device_id", "measured_at", "id"),
        _sparse_index("ix_readings_key", "device_id", "key", present="key", unique=True),
        _sparse_index("ix_readings_sample", "project_id", "sample", present="sample"),
        _sparse_index("ix_readings_audit", "device_id", "audit", present="audit class_id"),
        _sparse_index("ix_readings_amount", "device_id", "id", present="amount"),
        _sparse_index("ix_readings_episode", "episode_id", "id", present="episode_id"),
        _sparse_index("ix_readings_class", "class_id", "id", present="class_id"),
        _sparse_index(
            "ix_readings_labelled", "device_id", "class_id", "measured_at", "id", present="class_id"
        ),
        NEVER_REUSE_IDS,
    )

    id: Mapped[Key]
    project_id: Mapped[ProjectId]
    device_id: Mapped[DeviceId]
    key: Mapped[str | None]
    sample: Mapped[str | None]
    measured_at: Mapped[datetime]
    received_at: Mapped[datetime]
    audit: Mapped[int | None]  # its number on the device, if its first prediction is audited
    episode_id: Mapped[int | None]
    # These four follow from the reading's label history.
    class_id: Mapped[ClassId | None]  # perhaps of a class that has been merged since
    amount: Mapped[float | None]
    skipped: Mapped[bool] = mapped_column(default=False)
    confirmed: Mapped[bool] = mapped_column(default=False)
    details: Mapped[Json | None]  # "metadata" in the API; SQLAlchemy reserves that name
    prediction: Mapped[Json | None]  # made on arrival
    probabilities: Mapped[bytes | None]  # of that prediction
    features: Mapped[bytes]


class TraceTable(Table):
    __tablename__ = "traces"

    reading_id: Mapped[ReadingId] = mapped_column(primary_key=True)
    channels: Mapped[int]
    about: Mapped[Json]  # the rate, the phases and the flagged channels
    samples: Mapped[bytes]


class LabelTable(Table):
    """Append-only. A reading's latest row gives its current label."""

    __tablename__ = "labels"
    __table_args__ = (
        Index(None, "reading_id", "id"),
        _sparse_index("ix_labels_asked", "device_id", "asked_at", present="asked_at"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[Key]
    reading_id: Mapped[ReadingId]
    device_id: Mapped[DeviceId]
    asked_at: Mapped[datetime | None]  # when an expert took the request on; null if there was none
    action: Mapped[str]  # label, withdraw or skip
    class_id: Mapped[ClassId | None]
    amount: Mapped[float | None]
    with_reading: Mapped[bool]  # sent by the device, in the reading's own request
    expert: Mapped[str | None]
    token: Mapped[str | None]  # the name of the caller's token
    note: Mapped[str | None]
    source: Mapped[str | None]  # the result sheet that it came from, if any
    via: Mapped[int | None]  # the reading of the same sample for which the answer was given
    created_at: Mapped[datetime]


class ExclusionTable(Table):
    """One reading, a device's readings from `start` to `end`, or what a rollback set aside."""

    __tablename__ = "exclusions"
    __table_args__ = (Index(None, "device_id", "reading_id"), NEVER_REUSE_IDS)

    id: Mapped[Key]
    device_id: Mapped[DeviceId]
    reading_id: Mapped[ReadingId | None] = mapped_column(index=True)
    start: Mapped[datetime | None]
    end: Mapped[datetime | None]
    reason: Mapped[str | None]
    created_at: Mapped[datetime]
    lifted_at: Mapped[datetime | None]
    # For a rollback, the ids that came between its version and itself.
    after_reading: Mapped[int | None]
    last_reading: Mapped[int | None]
    after_label: Mapped[int | None]
    last_label: Mapped[int | None]
    last_version: Mapped[int | None]


class RequestTable(Table):
    """The queue as the last refresh planned it, and the open audits."""

    __tablename__ = "label_requests"
    __table_args__ = (Index(None, "wanted", "device_id"),)

    reading_id: Mapped[ReadingId] = mapped_column(primary_key=True)
    device_id: Mapped[DeviceId] = mapped_column(index=True)
    rank: Mapped[int]
    kind: Mapped[str]
    reason: Mapped[str]
    wanted: Mapped[bool]
    guess: Mapped[str | None]


class ClaimTable(Table):
    __tablename__ = "claims"

    reading_id: Mapped[ReadingId] = mapped_column(primary_key=True)
    device_id: Mapped[DeviceId] = mapped_column(index=True)
    expert: Mapped[str | None]
    # These three are copied from the label request, if there was one.
    kind: Mapped[str | None]
    reason: Mapped[str | None]
    guess: Mapped[str | None]
    claimed_at: Mapped[datetime]
    expires_at: Mapped[datetime]


class VersionTable(Table):
    """Apart from `kept_at`, never changed once written."""

    __tablename__ = "model_versions"
    __table_args__ = (Index(None, "device_id", "id"), NEVER_REUSE_IDS)

    id: Mapped[Key]
    device_id: Mapped[DeviceId]
    revision: Mapped[int]  # of the device, when its data were read
    created_at: Mapped[datetime]
    # The highest ids when its refresh began; null before schema 0003.
    last_reading: Mapped[int | None]
    last_label: Mapped[int | None]
    kept_at: Mapped[datetime | None]  # since when it is spared from pruning
    passed: Mapped[bool]
    card: Mapped[Json]  # why it was made, from what, and the gate's reasons
    model: Mapped[bytes] = mapped_column(deferred=True)
    state: Mapped[bytes] = mapped_column(deferred=True)
