"""Delete a device or a project, for good."""

from sqlalchemy import delete, func, select, update

from driftnose_service.core import lifecycle
from driftnose_service.core.lookups import devices_of, get_device
from driftnose_service.core.service import Scope
from driftnose_service.storage.tables import (
    AlarmTable,
    ClaimTable,
    ClassTable,
    DeviceTable,
    EpisodeTable,
    EventTable,
    ExclusionTable,
    LabelTable,
    ReadingTable,
    RequestTable,
    StateTable,
    TokenTable,
    TraceTable,
    VersionTable,
)


def delete_device(scope: Scope, name: str) -> None:
    device = get_device(scope, name)
    counts = (
        select(ReadingTable.class_id, func.count())
        .where(ReadingTable.device_id == device.id, ReadingTable.class_id.is_not(None))
        .group_by(ReadingTable.class_id)
    )
    for class_id, count in scope.session.execute(counts).all():
        scope.session.get_one(ClassTable, class_id).labelled -= count
    _delete_rows(scope, device)
    lifecycle.project_labels_changed(scope)


def delete_project(scope: Scope) -> None:
    for device in devices_of(scope):
        _delete_rows(scope, device)
    scope.session.execute(delete(ClassTable).filter_by(project_id=scope.project.id))
    tokens = update(TokenTable).filter_by(project=scope.project.name, revoked_at=None)
    scope.session.execute(tokens.values(revoked_at=scope.now))
    scope.session.delete(scope.project)


def _delete_rows(scope: Scope, device: DeviceTable) -> None:
    execute = scope.session.connection().execute
    readings = select(ReadingTable.id).where(ReadingTable.device_id == device.id)
    for of_reading in (TraceTable, LabelTable):
        execute(delete(of_reading).where(of_reading.reading_id.in_(readings)))
    for table in (
        *(ClaimTable, RequestTable, ExclusionTable, EventTable),
        *(EpisodeTable, AlarmTable, StateTable, VersionTable, ReadingTable),
    ):
        execute(delete(table).filter_by(device_id=device.id))
    scope.session.delete(device)
    scope.session.flush()
