"""Which of the planned requests are open now."""

from datetime import timedelta

from sqlalchemy import ColumnElement, exists, select, true

from driftnose.selection.requests import Kind
from driftnose_service.devices.lookup import of_devices
from driftnose_service.exclusions.logic import is_excluded
from driftnose_service.queue.schemas import RequestOut
from driftnose_service.service import Scope
from driftnose_service.storage.tables import ClaimTable, DeviceTable, ReadingTable, RequestTable


def is_claimed(scope: Scope) -> ColumnElement[bool]:
    """For a query of readings."""
    lease = exists().where(
        ClaimTable.reading_id == ReadingTable.id, ClaimTable.expires_at > scope.now
    )
    return lease.correlate(ReadingTable)


def is_askable(scope: Scope) -> ColumnElement[bool]:
    """For a query of readings: not skipped, and the sample still exists."""
    oldest = scope.settings.oldest_askable(scope.now)
    return ~ReadingTable.skipped & (ReadingTable.measured_at > oldest if oldest else true())


def open_requests(
    scope: Scope,
    device: str | None = None,
    kind: Kind | None = None,
    limit: int | None = None,
    everything: bool = False,
) -> list[RequestOut]:
    """Best first, with the devices taking turns.

    The plan may be older than the last label, claim or exclusion, so each is checked here. One
    answer covers a whole sample, so a sample is asked for once, and not while it is claimed.
    """
    request, reading = RequestTable, ReadingTable
    query = (
        select(
            *(request.reading_id, request.kind, request.reason, request.wanted),
            *(reading.key, reading.sample, reading.measured_at, reading.details.label("metadata")),
            DeviceTable.name.label("device"),
        )
        .select_from(request)
        .join(reading, reading.id == request.reading_id)
        .join(DeviceTable, DeviceTable.id == request.device_id)
        .where(of_devices(scope, request.device_id, device), reading.class_id.is_(None))
        .where(is_askable(scope), ~is_claimed(scope), ~is_excluded())
        .where(true() if everything else request.wanted, request.kind == kind if kind else true())
        .order_by(request.wanted.desc(), request.rank, request.device_id)
    )
    hours, taken = scope.settings.sample_lifetime_hours, _claimed_samples(scope)
    found: list[RequestOut] = []
    with scope.session.execute(query) as rows:
        for row in rows.mappings():
            if len(found) == limit:
                break
            if row["sample"] is None or row["sample"] not in taken:
                taken.add(row["sample"])
                lapses_at = row["measured_at"] + timedelta(hours=hours) if hours else None
                found.append(RequestOut(**row, lapses_at=lapses_at))
    return found


def _claimed_samples(scope: Scope) -> set[str | None]:
    query = (
        select(ReadingTable.sample)
        .join(ClaimTable, ClaimTable.reading_id == ReadingTable.id)
        .where(of_devices(scope, ClaimTable.device_id, None), ClaimTable.expires_at > scope.now)
    )
    return set(scope.session.scalars(query))
