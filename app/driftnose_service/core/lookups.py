"""Find a project's devices and readings."""

from collections.abc import Sequence
from functools import cache

from sqlalchemy import ColumnElement, bindparam, exists, or_, select
from sqlalchemy.orm import InstrumentedAttribute, defer

from driftnose_service.core.errors import Conflict, Location, NotFound
from driftnose_service.core.service import Scope
from driftnose_service.storage.lists import is_among
from driftnose_service.storage.tables import DeviceTable, ExclusionTable, LabelTable, ReadingTable

_NAMED = select(DeviceTable).filter_by(project_id=bindparam("project"), name=bindparam("name"))
_POSTING = (
    select(DeviceTable)
    .where(DeviceTable.project_id == bindparam("project"), DeviceTable.name.in_(bindparam("names")))
    .options(
        defer(DeviceTable.findings), defer(DeviceTable.audit_scores), defer(DeviceTable.outcome)
    )
)


def devices_of(scope: Scope) -> list[DeviceTable]:
    query = select(DeviceTable).where(DeviceTable.project_id == scope.project.id)
    return list(scope.session.scalars(query.order_by(DeviceTable.id)))


def find_device(scope: Scope, name: str) -> DeviceTable | None:
    return scope.session.scalar(_NAMED, {"project": scope.project.id, "name": name})


def get_device(scope: Scope, name: str) -> DeviceTable:
    if device := find_device(scope, name):
        return device
    raise NotFound(f"{name!r} has posted no reading to this project", ("device",))


def ensure_devices(scope: Scope, names: Sequence[str]) -> dict[str, DeviceTable]:
    """By name. What a post seldom needs of them is read when it is first used."""
    found = scope.session.scalars(_POSTING, {"project": scope.project.id, "names": names})
    devices = {device.name: device for device in found}
    if new := [name for name in dict.fromkeys(names) if name not in devices]:
        for name in new:
            devices[name] = DeviceTable(
                project_id=scope.project.id, name=name, created_at=scope.now
            )
            scope.session.add(devices[name])
        scope.session.flush()
    return devices


def of_devices(
    scope: Scope, column: InstrumentedAttribute[int], name: str | None
) -> ColumnElement[bool]:
    """A filter on a device id column: the named device, or all of the project's."""
    ids = select(DeviceTable.id).where(DeviceTable.project_id == scope.project.id).correlate(None)
    if name is None:
        return column.in_(ids)
    return column == ids.where(DeviceTable.name == name).scalar_subquery()


def get_reading(scope: Scope, reading_id: int, at: Location) -> ReadingTable:
    reading = scope.session.get(ReadingTable, reading_id)
    if reading is None or reading.project_id != scope.project.id:
        raise NotFound(f"this project has no reading {reading_id}", at)
    return reading


def get_readings(scope: Scope, ids: Sequence[int]) -> list[ReadingTable]:
    """The readings that a request's `reading_ids` name, in their order."""
    found = readings_by_id(scope, ids)
    return [found.get(i) or get_reading(scope, i, ("reading_ids", n)) for n, i in enumerate(ids)]


def readings_by_id(scope: Scope, ids: Sequence[int]) -> dict[int, ReadingTable]:
    rows = scope.session.scalars(select(ReadingTable).where(is_among(ReadingTable.id, ids)))
    return {row.id: row for row in rows if row.project_id == scope.project.id}


def refuse_labelled(readings: list[ReadingTable]) -> None:
    for position, reading in enumerate(readings):
        if reading.class_id is not None:
            raise Conflict(f"reading {reading.id} has a label already", ("reading_ids", position))


@cache
def is_excluded() -> ColumnElement[bool]:
    """For a query of readings. A time range also covers readings that are uploaded after it.

    A reading that a rollback set aside counts again once somebody labels it anew.
    """
    rule, reading = ExclusionTable, ReadingTable
    standing = exists().where(rule.lifted_at.is_(None)).correlate(reading)
    reviewed = exists().where(LabelTable.reading_id == reading.id, LabelTable.id > rule.last_label)
    set_aside = (reading.id > rule.after_reading) & (reading.id <= rule.last_reading)
    return or_(
        standing.where(rule.reading_id == reading.id),
        standing.where(
            rule.device_id == reading.device_id,
            rule.reading_id.is_(None),
            reading.measured_at.between(rule.start, rule.end)
            | (set_aside & ~reviewed.correlate(reading, rule)),
        ),
    )
