"""Load the bounded part of a device's history that the learner asks for."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nlargest, nsmallest
from itertools import chain
from typing import Any

import numpy as np
from sqlalchemy import select

from driftnose.learner import Learner
from driftnose.readings import NO_LABEL, Needs, Readings
from driftnose_service.classes.names import ClassNames
from driftnose_service.exclusions.logic import is_excluded
from driftnose_service.queue.requests import is_askable, is_claimed
from driftnose_service.service import Scope
from driftnose_service.storage.chunks import chunked
from driftnose_service.storage.columns import from_blob
from driftnose_service.storage.tables import DeviceTable, ReadingTable
from driftnose_service.storage.walks import walk

ENOUGH_OWN = 10  # labels of a class; with fewer, a device also learns it from the other devices
BACKLOG_SEARCHED = 10  # times what is wanted; bounds the work after a huge upload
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
    ids.update(_arrived(scope, device, *needs.arrived))
    per_class, borrows = needs.per_class(len(classes.current())), not classes.current()
    for row in classes.current():
        latest = newest.add_columns(table.measured_at).limit(per_class)
        own = nlargest(per_class, ((at, i) for i, at in classes.search(latest, row)))
        ids.update(i for _, i in own)
        if len(own) < min(ENOUGH_OWN, per_class):
            others = usable.where(table.device_id != device.id).limit(BORROWED)
            firsts = map(scope.session.scalars, classes.walks(others, [row]))
            ids.update(nsmallest(BORROWED, chain(*firsts)))
            borrows = True

    columns = select(
        *(table.id, table.measured_at, table.features, table.class_id, table.device_id),
        *(is_askable(scope) & table.audit.is_(None), is_claimed(scope), table.confirmed),
    ).where(~is_excluded())
    execute = scope.session.connection().execute
    rows = [r for part in chunked(sorted(ids)) for r in execute(columns.where(table.id.in_(part)))]
    return Evidence(_as_readings(rows, device, classes, scope.project.dimension or 1), borrows)


def _arrived(scope: Scope, device: DeviceTable, after: int, count: int) -> Sequence[int]:
    """The `count` latest measured of those that arrived after an id."""
    table = ReadingTable
    arrived = select(table.id, table.measured_at).where(table.id > after, ~is_excluded())
    latest = walk(arrived, (table.device_id, device.id), newest_first=True)
    backlog = latest.limit(count * BACKLOG_SEARCHED).subquery()
    newest = select(backlog.c.id).order_by(backlog.c.measured_at.desc(), backlog.c.id.desc())
    return scope.session.scalars(newest.limit(count)).all()


def _as_readings(
    rows: Sequence[Sequence[Any]], device: DeviceTable, classes: ClassNames, dimension: int
) -> Readings:
    columns = list(zip(*rows, strict=True)) or [()] * 8
    ids, times, blobs, class_ids, devices, askable, claimed, confirmed = columns
    return Readings(
        ids=np.array(ids, dtype=np.int64),
        times=np.array([moment.timestamp() for moment in times]),
        features=from_blob(b"".join(blobs), dimension),
        labels=np.array([classes.name(i) or NO_LABEL for i in class_ids], dtype=str),
        askable=np.array(askable, dtype=bool),
        claimed=np.array(claimed, dtype=bool),
        borrowed=np.array(devices, dtype=np.int64) != device.id,
        confirmed=np.array(confirmed, dtype=bool),
    ).in_order()


def digest(device: DeviceTable, readings: Readings, learner: Learner) -> str:
    """Changes when there is something new to learn, and not with claims, skips or the clock."""
    borrowed = readings[readings.borrowed]
    facts = (
        *(device.reading_count, device.label_count, device.corrected_revision),
        *(borrowed.ids.tolist(), borrowed.labels.tolist(), learner.settings, learner.rig),
    )
    return hashlib.sha256(repr(facts).encode()).hexdigest()
