from sqlalchemy import select, true

from driftnose_service.core import lifecycle
from driftnose_service.core.lookups import devices_of, get_device
from driftnose_service.core.service import Scope
from driftnose_service.features.devices.health import concerns_of, health_of, moved_most
from driftnose_service.features.devices.schemas import DeviceOut, DevicesOut, EventOut, EventsOut
from driftnose_service.features.queue.requests import awaiting_answers, open_requests
from driftnose_service.features.queue.schemas import RequestOut
from driftnose_service.storage.tables import DeviceTable, EventTable


def show(scope: Scope, name: str) -> DeviceOut:
    return _describe(
        scope, get_device(scope, name), open_requests(scope, name), awaiting_answers(scope)
    )


def show_all(scope: Scope) -> DevicesOut:
    devices = devices_of(scope)
    asked: dict[str, list[RequestOut]] = {device.name: [] for device in devices}
    for request in open_requests(scope, per_device=True):
        asked[request.device].append(request)
    awaiting = awaiting_answers(scope)
    return DevicesOut(devices=[_describe(scope, row, asked[row.name], awaiting) for row in devices])


def events(scope: Scope, name: str, limit: int, before: int | None) -> EventsOut:
    query = select(EventTable).where(
        EventTable.device_id == get_device(scope, name).id,
        true() if before is None else EventTable.id < before,
    )
    found = scope.session.scalars(query.order_by(EventTable.id.desc()).limit(limit + 1)).all()
    return EventsOut(
        events=[EventOut.model_validate(row, from_attributes=True) for row in found[:limit]],
        next=found[limit - 1].id if found[limit:] else None,
    )


def _describe(
    scope: Scope, device: DeviceTable, requests: list[RequestOut], awaiting: set[int]
) -> DeviceOut:
    faults, asks = device.findings.faults, any(request.kind == "learn" for request in requests)
    concerns = concerns_of(scope, device, asks, device.id in awaiting)
    return DeviceOut(
        name=device.name,
        health=health_of(concerns),
        concerns=concerns,
        faulty_sensors=list(faults),
        faults=faults,
        unused_sensors=device.findings.unused,
        moved_most=moved_most(device),
        **vars(device.audit_scores),
        suspect_readings=device.findings.suspects,
        open_requests=len(requests),
        readings=device.reading_count,
        last_reading_at=device.last_reading_at,
        model_version=device.served_version,
        pinned=device.pinned,
        behind=lifecycle.is_behind(device),
        refreshed_at=device.refreshed_at,
        error=device.error,
    )
