"""Finding a project's devices."""

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import InstrumentedAttribute

from driftnose_service.errors import NotFound
from driftnose_service.service import Scope
from driftnose_service.storage.tables import DeviceTable


def devices_of(scope: Scope) -> list[DeviceTable]:
    query = select(DeviceTable).where(DeviceTable.project_id == scope.project.id)
    return list(scope.session.scalars(query.order_by(DeviceTable.id)))


def find_device(scope: Scope, name: str) -> DeviceTable | None:
    query = select(DeviceTable).filter_by(project_id=scope.project.id, name=name)
    return scope.session.scalar(query)


def get_device(scope: Scope, name: str) -> DeviceTable:
    if device := find_device(scope, name):
        return device
    raise NotFound(f"device: {name!r} has posted no reading to this project")


def ensure_device(scope: Scope, name: str) -> DeviceTable:
    if (device := find_device(scope, name)) is None:
        device = DeviceTable(project_id=scope.project.id, name=name, created_at=scope.now)
        scope.session.add(device)
        scope.session.flush()
    return device


def of_devices(
    scope: Scope, column: InstrumentedAttribute[int], name: str | None
) -> ColumnElement[bool]:
    """A filter on a device id column: the named device, or all of the project's."""
    ids = select(DeviceTable.id).where(DeviceTable.project_id == scope.project.id).correlate(None)
    if name is None:
        return column.in_(ids)
    return column == ids.where(DeviceTable.name == name).scalar_subquery()
