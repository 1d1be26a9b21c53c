"""Load the bounded part of a device's history that the learner asks for."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import select

from driftnose.readings import NO_LABEL, Needs, Readings
from driftnose.settings import Settings
from driftnose_service.classes.names import ClassNames
from driftnose_service.exclusions.logic import is_excluded
from driftnose_service.queue.requests import is_askable, is_claimed
from driftnose_service.service import Scope
from driftnose_service.storage.chunks import chunked
from driftnose_service.storage.columns import from_blob
from driftnose_service.storage.tables import DeviceTable, ReadingTable

ENOUGH_OWN = 10  # labels of a class; with fewer, a device also learns it from the other devices
BORROWED = 100  # labels of a class; the project's first, which were taken on the youngest sensors


@dataclass(frozen=True)
class Evidence:
    readings: Readings
    borrows: bool  # a label on another device could change it


def load(scope: Scope, device: DeviceTable, needs: Needs) -> Evidence:
    table, classes = ReadingTable, ClassNames(scope)
    usable = select(table.id).where(~is_excluded())
    newest = usable.where(table.device_id == device.id).order_by(
        table.measured_at.desc(), table.id.desc()
    )
    ids = {*needs.ids, *scope.session.scalars(newest.limit(needs.recent))}
    per_class, borrows = needs.per_class(len(classes.current())), not classes.current()
    for row in classes.current():
        own = scope.session.scalars(newest.where(table.class_id == row.id).limit(per_class)).all()
        ids.update(own)
        if len(own) < min(ENOUGH_OWN, per_class):
            others = usable.where(table.class_id == row.id, table.device_id != device.id)
            ids.update(scope.session.scalars(others.order_by(table.id).limit(BORROWED)))
            borrows = True

    columns = select(
        *(table.id, table.measured_at, table.features, table.class_id, table.device_id),
        *(is_askable(scope), is_claimed(scope)),
    ).where(~is_excluded())
    execute = scope.session.connection().execute
    rows = [r for part in chunked(sorted(ids)) for r in execute(columns.where(table.id.in_(part)))]
    return Evidence(_as_readings(rows, device, classes, scope.project.dimension or 1), borrows)


def _as_readings(
    rows: Sequence[Sequence[Any]], device: DeviceTable, classes: ClassNames, dimension: int
) -> Readings:
    ids, times, blobs, class_ids, devices, askable, claimed = (
        list(zip(*rows, strict=True)) or [()] * 7
    )
    return Readings(
        ids=np.array(ids, dtype=np.int64),
        times=np.array([moment.timestamp() for moment in times]),
        features=from_blob(b"".join(blobs), dimension),
        labels=np.array([classes.name(i) or NO_LABEL for i in class_ids], dtype=str),
        askable=np.array(askable, dtype=bool),
        claimed=np.array(claimed, dtype=bool),
        borrowed=np.array(devices, dtype=np.int64) != device.id,
    ).in_order()


def digest(device: DeviceTable, readings: Readings, settings: Settings) -> str:
    """Changes when there is something new to learn, and not with claims, skips or the clock."""
    labelled = readings[readings.labelled]
    facts = (device.reading_count, labelled.ids.tolist(), labelled.labels.tolist(), settings)
    return hashlib.sha256(repr((facts, device.corrected_revision)).encode()).hexdigest()
