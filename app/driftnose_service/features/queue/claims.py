"""Leases on requests, so that no two experts work on the same sample."""

from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, select

from driftnose_service.core import lifecycle
from driftnose_service.core.errors import Conflict, NotFound
from driftnose_service.core.fields import DEFAULT_DEVICE
from driftnose_service.core.lookups import (
    find_device,
    get_reading,
    get_readings,
    of_devices,
    refuse_labelled,
)
from driftnose_service.core.samples import Siblings
from driftnose_service.core.service import Scope
from driftnose_service.features.queue.requests import is_claimed, open_requests
from driftnose_service.features.queue.schemas import ClaimIn, ClaimOut, ClaimsOut
from driftnose_service.storage.tables import ClaimTable, DeviceTable, ReadingTable, RequestTable


def claim(scope: Scope, body: ClaimIn) -> ClaimsOut:
    ids = _next_best(scope, body) if body.reading_ids is None else body.reading_ids
    readings = get_readings(scope, ids)
    refuse_labelled(readings)
    expert = body.expert or scope.caller.name
    query = select(ClaimTable).where(of_devices(scope, ClaimTable.device_id, None))
    leases = {row.reading_id: row for row in scope.session.scalars(query)}
    taken = Siblings(scope, readings, is_claimed(scope))
    for position, reading in enumerate(readings):
        for held in filter(None, (leases.get(row.id) for row in (reading, *taken.of(reading)))):
            is_own = held.claimed_at == body.renews or (expert and held.expert == expert)
            if held.expires_at > scope.now and not is_own:
                what = "reading" if held.reading_id == reading.id else "the sample of reading"
                raise Conflict(
                    f"{what} {reading.id} is claimed by "
                    f"{held.expert or 'someone else'} until {held.expires_at:%Y-%m-%d %H:%M} UTC",
                    ("reading_ids", position),
                )

    planned = select(RequestTable).where(RequestTable.reading_id.in_(ids))
    requests = {request.reading_id: request for request in scope.session.scalars(planned)}
    for reading in readings:
        fresh = ClaimTable(reading_id=reading.id, device_id=reading.device_id)
        lease = leases.setdefault(reading.id, fresh)
        lease.expert, lease.claimed_at = expert, scope.now
        if request := requests.get(reading.id):
            lease.kind, lease.reason, lease.guess = request.kind, request.reason, request.guess
        lease.expires_at = scope.now + timedelta(hours=body.hours)
        scope.session.add(lease)
    for device_id in {reading.device_id for reading in readings}:
        lifecycle.inputs_changed(scope, scope.session.get_one(DeviceTable, device_id))
    made = {lease.reading_id: lease for lease in _describe(scope, ClaimTable.reading_id.in_(ids))}
    return ClaimsOut(claims=[made[reading_id] for reading_id in dict.fromkeys(ids)])


def release(scope: Scope, reading_id: int, claimed_at: datetime | None = None) -> None:
    """With `claimed_at`, end that lease alone: it may have ended, and a colleague's begun."""
    reading = get_reading(scope, reading_id, ("reading_id",))
    lease = scope.session.get(ClaimTable, reading_id)
    if claimed_at and (lease is None or lease.claimed_at != claimed_at):
        return
    if lease is None:
        raise NotFound(f"reading {reading_id} is not claimed", ("reading_id",))
    scope.session.delete(lease)
    lifecycle.inputs_changed(scope, scope.session.get_one(DeviceTable, reading.device_id))


def show_all(scope: Scope, device: str | None) -> ClaimsOut:
    running = of_devices(scope, ClaimTable.device_id, device) & (ClaimTable.expires_at > scope.now)
    return ClaimsOut(claims=_describe(scope, running))


def _next_best(scope: Scope, body: ClaimIn) -> list[int]:
    device = body.device
    if "device" not in body.model_fields_set and find_device(scope, DEFAULT_DEVICE):
        device = DEFAULT_DEVICE
    return [request.reading_id for request in open_requests(scope, device, limit=body.count)]


def _describe(scope: Scope, which: ColumnElement[bool]) -> list[ClaimOut]:
    query = (
        select(ClaimTable, DeviceTable.name, ReadingTable.sample)
        .join(DeviceTable, DeviceTable.id == ClaimTable.device_id)
        .join(ReadingTable, ReadingTable.id == ClaimTable.reading_id)
        .where(which)
        .order_by(ClaimTable.claimed_at, ClaimTable.reading_id)
    )
    return [
        ClaimOut(
            reading_id=lease.reading_id,
            device=device,
            sample=sample,
            kind=lease.kind,
            reason=lease.reason,
            expert=lease.expert,
            claimed_at=lease.claimed_at,
            expires_at=lease.expires_at,
        )
        for lease, device, sample in scope.session.execute(query)
    ]
