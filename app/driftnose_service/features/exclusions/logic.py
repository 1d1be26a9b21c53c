from collections import Counter

from sqlalchemy import select

from driftnose_service.core import lifecycle
from driftnose_service.core.errors import NotFound
from driftnose_service.core.events import record_event
from driftnose_service.core.lookups import get_device, get_readings, of_devices
from driftnose_service.core.service import Scope
from driftnose_service.features.exclusions.schemas import ExclusionIn, ExclusionOut, ExclusionsOut
from driftnose_service.features.versions.pruning import keep_last_before
from driftnose_service.storage.chunks import chunked
from driftnose_service.storage.tables import DeviceTable, ExclusionTable, VersionTable


def exclude(scope: Scope, body: ExclusionIn) -> ExclusionsOut:
    """An exclusion that stands already is returned, and not made again."""
    wanted = _standing_or_new(scope, body)
    rows = [row for row in wanted if row not in scope.session]
    for row in rows:
        row.reason, row.created_at = body.reason, scope.now
    scope.session.add_all(rows)
    scope.session.flush()
    for device_id, count in Counter(row.device_id for row in rows).items():
        device = scope.session.get_one(DeviceTable, device_id)
        if body.start and body.end:
            start, end = (f"{moment:%Y-%m-%d %H:%M}" for moment in (body.start, body.end))
            what = f"The readings from {start} to {end} UTC were"
            keep_last_before(scope, device, VersionTable.created_at < body.start)
        else:
            what = "One reading was" if count == 1 else f"{count:,} readings were"
            first = min(row.reading_id or 0 for row in rows if row.device_id == device_id)
            keep_last_before(scope, device, VersionTable.last_reading < first)
        why = f": {body.reason.rstrip('.')}." if body.reason else "."
        record_event(scope, device, "exclusion", f"{what} excluded{why}")
        lifecycle.learning_corrected(scope, device, "an exclusion")
    lifecycle.project_labels_changed(scope)
    return describe(scope, wanted)


def _standing_or_new(scope: Scope, body: ExclusionIn) -> list[ExclusionTable]:
    standing = select(ExclusionTable).filter_by(lifted_at=None)
    if body.reading_ids is None:
        span = {
            "device_id": get_device(scope, body.device).id,
            "start": body.start,
            "end": body.end,
        }
        return [scope.session.scalar(standing.filter_by(**span)) or ExclusionTable(**span)]
    found = {
        row.reading_id: row
        for ids in chunked(body.reading_ids)
        for row in scope.session.scalars(standing.where(ExclusionTable.reading_id.in_(ids)))
    }
    return [
        found.get(reading.id) or ExclusionTable(device_id=reading.device_id, reading_id=reading.id)
        for reading in dict.fromkeys(get_readings(scope, body.reading_ids))
    ]


def lift(scope: Scope, exclusion_id: int) -> ExclusionsOut:
    query = select(ExclusionTable).where(
        ExclusionTable.id == exclusion_id, of_devices(scope, ExclusionTable.device_id, None)
    )
    if (row := scope.session.scalar(query)) is None:
        raise NotFound(f"this project has no exclusion {exclusion_id}", ("id",))
    if row.lifted_at is None:
        row.lifted_at, device = scope.now, scope.session.get_one(DeviceTable, row.device_id)
        record_event(scope, device, "exclusion", f"Exclusion {row.id} was lifted.")
        lifecycle.learning_corrected(scope, device, "a lifted exclusion")
        lifecycle.project_labels_changed(scope)
    return describe(scope, [row])


def show_all(scope: Scope, device: str | None, limit: int, after: int | None) -> ExclusionsOut:
    query = select(ExclusionTable).where(
        of_devices(scope, ExclusionTable.device_id, device), ExclusionTable.id > (after or 0)
    )
    rows = scope.session.scalars(query.order_by(ExclusionTable.id).limit(limit))
    return describe(scope, list(rows))


def describe(scope: Scope, rows: list[ExclusionTable]) -> ExclusionsOut:
    names = {i: scope.session.get_one(DeviceTable, i).name for i in {r.device_id for r in rows}}
    fields = ExclusionOut.model_fields.keys() - {"device"}
    return ExclusionsOut(
        exclusions=[
            ExclusionOut(device=names[row.device_id], **{f: getattr(row, f) for f in fields})
            for row in rows
        ]
    )
