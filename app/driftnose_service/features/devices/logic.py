from collections import Counter
from typing import get_args

from sqlalchemy import select, true

from driftnose_service.core import lifecycle
from driftnose_service.core.lookups import devices_of, get_device
from driftnose_service.core.service import Scope
from driftnose_service.features.devices.health import concerns_of, health_of, moved_most
from driftnose_service.features.devices.schemas import DeviceOut, DevicesOut, EventOut, EventsOut
from driftnose_service.features.queue.requests import awaiting_answers, count_open
from driftnose_service.features.queue.schemas import Kind
from driftnose_service.storage.tables import DeviceTable, EventTable

KINDS = get_args(Kind)


def show(scope: Scope, name: str) -> DeviceOut:
    device = get_device(scope, name)
    return _describe(scope, device, count_open(scope, name), awaiting_answers(scope))


def show_all(scope: Scope) -> DevicesOut:
    asked, awaiting = count_open(scope), awaiting_answers(scope)
    return DevicesOut(devices=[_describe(scope, row, asked, awaiting) for row in devices_of(scope)])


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
    scope: Scope, device: DeviceTable, asked: Counter[tuple[int, Kind]], awaiting: set[int]
) -> DeviceOut:
    faults, asks = device.findings.faults, asked[device.id, "learn"] > 0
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
        open_requests=sum(asked[device.id, kind] for kind in KINDS),
        readings=device.reading_count,
        last_reading_at=device.last_reading_at,
        model_version=device.served_version,
        pinned=device.pinned,
        behind=lifecycle.is_behind(device),
        refreshed_at=device.refreshed_at,
        error=device.error,
    )
