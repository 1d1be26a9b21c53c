"""Load the bounded part of a device's history that the learner asks for."""

import hashlib
from collections.abc import Iterable, Iterator
from heapq import nlargest
from typing import Any

import numpy as np
from sqlalchemy import func, select, true

from driftnose.arrays import Floats
from driftnose.history import SEARCHED, Needs, shown_ids
from driftnose.learner import Learner
from driftnose.readings import NO_LABEL, OWN, Readings
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.lookups import is_excluded
from driftnose_service.core.samples import Siblings, is_answered
from driftnose_service.core.service import Scope
from driftnose_service.features.queue.requests import is_askable, is_claimed
from driftnose_service.features.versions.setting_aside import earlier_labels
from driftnose_service.storage.chunks import chunked
from driftnose_service.storage.columns import from_blob
from driftnose_service.storage.tables import DeviceTable, ReadingTable
from driftnose_service.storage.walks import walk


class StoredHistory:
    """A device's `History` in the database, without its excluded readings."""

    def __init__(self, scope: Scope, device: DeviceTable) -> None:
        self.session, self.device, self.classes = scope.session, device, ClassNames(scope)
        self.usable = select(ReadingTable.id).where(~is_excluded())
        self.current = (
            ReadingTable.measured_at >= device.renewed_at if device.renewed_at else true()
        )
        self.by_time = self.usable.where(ReadingTable.device_id == device.id).order_by(
            ReadingTable.measured_at.desc(), ReadingTable.id.desc()
        )

    def count_classes(self) -> int:
        return len(self.classes.current())

    def last_arrived(self, count: int, after: int = -1) -> list[int]:
        query = self.usable.where(ReadingTable.id > after, self.current).limit(count)
        owner = ReadingTable.device_id, self.device.id
        return list(self.session.scalars(walk(query, owner, newest_first=True)))

    def last_measured(self, count: int) -> Iterable[int]:
        return self.session.scalars(self.by_time.where(self.current).limit(count))

    def last_labelled(self, count: int) -> Iterator[int]:
        query = self.by_time.add_columns(ReadingTable.measured_at).limit(count)
        for row in self.classes.current():
            found = ((at, reading) for reading, at in self.classes.search(query, row))
            yield from (reading for _, reading in nlargest(count, found))

    def last_gauged(self, count: int) -> Iterable[int]:
        query = self.usable.where(ReadingTable.amount.is_not(None)).limit(count)
        owner = ReadingTable.device_id, self.device.id
        return self.session.scalars(walk(query, owner, newest_first=True))

    def borrowed(self, count: int) -> Iterator[int]:
        """Half are the project's first and half its latest. Doubtful devices lend none."""
        lenders = select(DeviceTable.id).where(
            DeviceTable.project_id == self.device.project_id,
            DeviceTable.id != self.device.id,
            DeviceTable.label_count > 0,
            DeviceTable.lends,
        )
        if not self.session.scalar(lenders.limit(1)):
            return
        searched = select(ReadingTable.id, ReadingTable.device_id).limit(count * SEARCHED)
        for newest_first in (False, True):
            for query in self.classes.walks(searched, self.classes.current(), newest_first):
                found = query.subquery()
                theirs = select(found.c.id).where(found.c.device_id.in_(lenders))
                order = found.c.id.desc() if newest_first else found.c.id
                yield from self.session.scalars(theirs.order_by(order).limit(count // 2))


def load(scope: Scope, device: DeviceTable, needs: Needs) -> Readings:
    """Readings from before the device was moved or rebuilt count as another device's."""
    table, history = ReadingTable, StoredHistory(scope, device)
    ids = shown_ids(history, needs.for_width(dimension := scope.project.dimension or 1))
    query = select(
        *(table.id, table.measured_at, table.received_at, table.features, table.class_id),
        table.amount,
        *(table.sample, table.device_id, table.confirmed, is_claimed(scope).label("claimed")),
        (is_askable(scope) & table.audit.is_(None)).label("askable"),
        ((table.device_id == device.id) & history.current).label("own"),
    ).where(~is_excluded())
    execute = scope.session.connection().execute
    rows = [row for part in chunked(ids) for row in execute(query.where(table.id.in_(part)))]
    columns = dict(zip(query.selected_columns.keys(), zip(*rows, strict=True), strict=False))

    def column(name: str, kind: type) -> Any:
        return np.array(columns.get(name, ()), dtype=kind)

    def seconds(name: str) -> Floats:
        return np.array([at.timestamp() for at in columns.get(name, ())])

    earlier = earlier_labels(scope, device, ids)
    labels = [earlier.get(row.id, row) for row in rows]
    unlabelled = (row for row in rows if row.sample and row.class_id is None)
    settled = Siblings(scope, unlabelled, is_answered() | is_claimed(scope))
    measured, received = seconds("measured_at"), seconds("received_at")
    return Readings(
        ids=column("id", np.int64),
        times=np.minimum(measured, received),
        dated=measured < received,
        features=from_blob(b"".join(columns.get("features", ())), dimension),
        labels=np.array(
            [history.classes.name(e.class_id if e else None) or NO_LABEL for e in labels], str
        ),
        amounts=np.array([entry.amount if entry else None for entry in labels], dtype=float),
        samples=np.array([name or "" for name in columns.get("sample", ())], dtype=str),
        sources=np.where(column("own", bool), OWN, column("device_id", np.int64)),
        askable=column("askable", bool) & np.array([not settled.exist(r) for r in rows], bool),
        claimed=column("claimed", bool),
        confirmed=column("confirmed", bool),
    ).in_order()


def digest(scope: Scope, device: DeviceTable, learner: Learner) -> str:
    """Changes when there is something new to learn, and not with claims, skips or the clock."""
    changes = select(func.sum(DeviceTable.label_count), func.sum(DeviceTable.corrected_revision))
    labelling = changes.where(
        DeviceTable.project_id == device.project_id, DeviceTable.label_count > 0
    )
    facts = (
        *(device.reading_count, device.corrected_revision, learner.settings, learner.rig),
        *(int(total or 0) for total in scope.session.execute(labelling).one()),
    )
    return hashlib.sha256(repr(facts).encode()).hexdigest()
