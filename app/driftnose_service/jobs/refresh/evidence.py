"""Load the bounded part of a device's history that the learner asks for."""

import hashlib
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from sqlalchemy import ColumnElement, bindparam, func, select, type_coerce
from sqlalchemy.types import NullType

from driftnose.arrays import Bools, Floats, Names
from driftnose.history import Needs, shown_ids
from driftnose.learner import Learner
from driftnose.readings import NO_LABEL, OWN, Readings
from driftnose_service.core.lookups import is_excluded
from driftnose_service.core.samples import Siblings, is_answered
from driftnose_service.core.service import Scope
from driftnose_service.features.queue.requests import is_askable, is_claimed
from driftnose_service.features.versions.setting_aside import earlier_labels
from driftnose_service.jobs.refresh.history import StoredHistory
from driftnose_service.storage.columns import ForNumpy, from_blob
from driftnose_service.storage.lists import is_among
from driftnose_service.storage.tables import DeviceTable, ReadingTable


def _raw(**columns: Any) -> list[ColumnElement[Any]]:
    """As the driver gives them, since numpy converts a column faster than SQLAlchemy its cells."""
    return [type_coerce(column, NullType()).label(name) for name, column in columns.items()]


_STORED = ("id", "device_id", "features", "sample", "class_id", "amount", "confirmed")
_SHOWN = select(
    *_raw(**{name: getattr(ReadingTable, name) for name in _STORED}),
    ForNumpy(ReadingTable.measured_at).label("measured_at"),
    ForNumpy(ReadingTable.received_at).label("received_at"),
).where(is_among(ReadingTable.id, bindparam("ids")))
_LABEL_CHANGES = select(
    func.sum(DeviceTable.label_count), func.sum(DeviceTable.corrected_revision)
).where(DeviceTable.project_id == bindparam("project"), DeviceTable.label_count > 0)


def load(scope: Scope, device: DeviceTable, history: StoredHistory, needs: Needs) -> Readings:
    """Readings from before the device was moved or rebuilt count as another device's."""
    ids = shown_ids(history, needs.for_width(dimension := scope.project.dimension or 1))
    askable = is_askable(scope) & ReadingTable.audit.is_(None)
    query = _SHOWN.add_columns(*_raw(claimed=is_claimed(scope), askable=askable))
    if history.excluding:
        query = query.where(~is_excluded())
    rows = scope.session.connection().execute(query, {"ids": ids}).all()
    columns = dict(zip(query.selected_columns.keys(), zip(*rows, strict=True), strict=False))

    def column(name: str, kind: DTypeLike) -> Any:
        return np.array(columns.get(name, ()), dtype=kind)

    def seconds(name: str) -> Floats:
        return column(name, "datetime64[us]").astype(np.int64) / 1e6

    shown, classes, amounts = (
        column("id", np.int64),
        column("class_id", object),
        column("amount", float),
    )
    for reading, entry in earlier_labels(scope, device, ids).items() if history.excluding else ():
        classes[shown == reading] = entry and entry.class_id
        amounts[shown == reading] = entry.amount if entry else None
    names = {class_id: history.classes.name(class_id) or NO_LABEL for class_id in set(classes)}
    measured, received = seconds("measured_at"), seconds("received_at")
    devices, samples = column("device_id", np.int64), column("sample", object)
    own = (devices == device.id) & (measured >= history.renewed.timestamp())
    return Readings(
        ids=shown,
        times=np.minimum(measured, received),
        dated=measured < received,
        features=from_blob(b"".join(columns.get("features", ())), dimension),
        labels=np.array([names[class_id] for class_id in classes], str),
        amounts=amounts,
        samples=np.array([name or "" for name in samples], dtype=str),
        sources=np.where(own, OWN, devices),
        askable=column("askable", bool) & ~_settled(scope, samples, measured),
        claimed=column("claimed", bool),
        confirmed=column("confirmed", bool),
    ).in_order()


class _OfSample(NamedTuple):
    sample: str
    measured_at: datetime


def _settled(scope: Scope, samples: Names, measured: Floats) -> Bools:
    """Which readings belong to a sample that has been answered or claimed."""
    named, settled = np.flatnonzero(samples), np.zeros(len(samples), dtype=bool)
    readings = [_OfSample(samples[n], datetime.fromtimestamp(measured[n], UTC)) for n in named]
    if readings:
        siblings = Siblings(scope, readings, is_answered() | is_claimed(scope))
        settled[named] = [siblings.exist(reading) for reading in readings]
    return settled


def digest(scope: Scope, device: DeviceTable, learner: Learner) -> str:
    """Changes when there is something new to learn, and not with claims, skips or the clock."""
    changes = scope.session.connection().execute(_LABEL_CHANGES, {"project": device.project_id})
    facts = (
        *(device.reading_count, device.corrected_revision, learner.settings, learner.rig),
        *(int(total or 0) for total in changes.one()),
    )
    return hashlib.sha256(repr(facts).encode()).hexdigest()
