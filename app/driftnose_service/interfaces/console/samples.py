"""Bounded samples of a device's readings, whose cost does not grow with its history."""

from heapq import nlargest

import numpy as np
from sqlalchemy import Select, select

from driftnose.arrays import Floats
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.lookups import is_excluded
from driftnose_service.core.service import Scope
from driftnose_service.storage.columns import from_blob
from driftnose_service.storage.tables import ClassTable, DeviceTable, ReadingTable
from driftnose_service.storage.walks import ends, walk

WINDOWS, A_WINDOW = 30, 20


def of_device(device: DeviceTable) -> Select[ReadingTable]:
    return select(ReadingTable).where(ReadingTable.device_id == device.id)


def latest(scope: Scope, device: DeviceTable, count: int) -> list[ReadingTable]:
    query = of_device(device).order_by(ReadingTable.measured_at.desc(), ReadingTable.id.desc())
    return list(scope.session.scalars(query.limit(count)))


def latest_labelled(
    classes: ClassNames, device: DeviceTable, label: ClassTable, count: int
) -> list[ReadingTable]:
    """The device's latest readings of a class, or the project's if it has none."""
    own = of_device(device).order_by(ReadingTable.measured_at.desc(), ReadingTable.id.desc())
    found = [reading for (reading,) in classes.search(own.limit(count), label)]
    if not found:
        anyones = classes.walks(select(ReadingTable).limit(count), [label], newest_first=True)
        found = [reading for part in anyones for reading in classes.scope.session.scalars(part)]
    return nlargest(count, found, key=lambda reading: (reading.measured_at, reading.id))


def around(scope: Scope, reading: ReadingTable, count: int) -> list[ReadingTable]:
    """The reading, between its device's `count` earlier and `count` later ones."""
    own = select(ReadingTable).filter_by(device_id=reading.device_id).limit(count)
    time, number = ReadingTable.measured_at, ReadingTable.id
    earlier = own.where(time < reading.measured_at).order_by(time.desc(), number.desc())
    later = own.where(time > reading.measured_at).order_by(time, number)
    return [*scope.session.scalars(earlier).all()[::-1], reading, *scope.session.scalars(later)]


def by_id(scope: Scope, query: Select[int | None] | Select[int]) -> list[ReadingTable]:
    return list(scope.session.scalars(select(ReadingTable).where(ReadingTable.id.in_(query))))


def excluded(scope: Scope, readings: list[ReadingTable]) -> set[int]:
    among = ReadingTable.id.in_([reading.id for reading in readings])
    return set(scope.session.scalars(select(ReadingTable.id).where(among, is_excluded())))


def over_time(scope: Scope, device: DeviceTable) -> list[ReadingTable]:
    """Short runs from all over the history, in the order of measurement."""
    own = ReadingTable.device_id, device.id
    in_order = walk(select(ReadingTable), own)
    found = {r.id: r for r in latest(scope, device, A_WINDOW)}
    if device.reading_count <= WINDOWS * A_WINDOW:
        found |= {r.id: r for r in scope.session.scalars(in_order.limit(WINDOWS * A_WINDOW))}
    elif found:
        starts = np.linspace(*ends(scope.session, own), WINDOWS, endpoint=False)
        for start in starts.astype(int).tolist():
            window = in_order.where(ReadingTable.id >= start).limit(A_WINDOW)
            found |= {r.id: r for r in scope.session.scalars(window)}
    return sorted(found.values(), key=lambda reading: (reading.measured_at, reading.id))


def features_of(scope: Scope, readings: list[ReadingTable]) -> Floats:
    return from_blob(b"".join(r.features for r in readings), scope.project.dimension or 1)


def styles_of(classes: ClassNames) -> dict[str, int]:
    """A class has one colour and one shape on every page."""
    return {row.name: number for number, row in enumerate(classes.current())}


def device_ids(scope: Scope) -> dict[str, int]:
    """By name, oldest first. Whole rows would take ten times as long to load."""
    query = select(DeviceTable.name, DeviceTable.id).filter_by(project_id=scope.project.id)
    return {row.name: row.id for row in scope.session.execute(query.order_by(DeviceTable.id))}
