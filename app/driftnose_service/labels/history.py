"""The append-only record of labels, and what follows from a new entry."""

from dataclasses import dataclass

from sqlalchemy import delete, select

from driftnose_service.classes.names import ClassNames
from driftnose_service.labels.schemas import Action, LabelOut
from driftnose_service.refresh import schedule
from driftnose_service.service import Scope
from driftnose_service.storage.chunks import chunked
from driftnose_service.storage.tables import (
    ClaimTable,
    ClassTable,
    DeviceTable,
    LabelTable,
    ReadingTable,
)


@dataclass(frozen=True)
class Entry:
    reading: ReadingTable
    action: Action
    label: ClassTable | None = None
    note: str | None = None
    with_reading: bool = False


def record(scope: Scope, entries: list[Entry], expert: str | None = None) -> list[LabelTable]:
    """Append the entries, end the leases on their readings, and have the models follow."""
    rows, corrected = [], dict[int, bool]()
    for entry in entries:
        reading, class_id = entry.reading, entry.label.id if entry.label else None
        changed = reading.class_id not in (None, class_id)
        corrected[reading.device_id] = corrected.get(reading.device_id, False) or changed
        reading.class_id, reading.skipped = class_id, entry.action == "skip"
        rows.append(
            LabelTable(
                reading_id=reading.id,
                action=entry.action,
                class_id=class_id,
                with_reading=entry.with_reading,
                expert=expert,
                note=entry.note,
                created_at=scope.now,
            )
        )
    scope.session.add_all(rows)
    scope.session.flush()
    for ids in chunked([row.reading_id for row in rows]):
        scope.session.execute(delete(ClaimTable).where(ClaimTable.reading_id.in_(ids)))
    for device_id, changed in corrected.items():
        device = scope.session.get_one(DeviceTable, device_id)
        (schedule.corrected if changed else schedule.soon)(scope, device)
    if any(entry.action != "skip" for entry in entries):
        schedule.borrowers(scope, corrected=any(corrected.values()))
    return rows


def history_of(scope: Scope, reading: ReadingTable) -> list[LabelOut]:
    query = select(LabelTable).where(LabelTable.reading_id == reading.id).order_by(LabelTable.id)
    return describe(scope, list(scope.session.scalars(query)))


def describe(scope: Scope, rows: list[LabelTable]) -> list[LabelOut]:
    classes = ClassNames(scope)
    return [
        LabelOut(
            id=row.id,
            reading_id=row.reading_id,
            action=row.action,
            label=classes.name(row.class_id),
            expert=row.expert,
            note=row.note,
            created_at=row.created_at,
        )
        for row in rows
    ]
