"""The append-only record of labels, and what follows from a new entry."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import select

from driftnose_service.core import lifecycle
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.service import Scope
from driftnose_service.features.labels.schemas import Action, LabelOut
from driftnose_service.features.queue import audits
from driftnose_service.storage.chunks import chunked
from driftnose_service.storage.tables import (
    ClaimTable,
    ClassTable,
    DeviceTable,
    LabelTable,
    ReadingTable,
    RequestTable,
)


@dataclass(frozen=True)
class Entry:
    reading: ReadingTable
    action: Action
    label: ClassTable | None = None
    amount: float | None = None
    note: str | None = None
    with_reading: bool = False
    source: str | None = None
    via: int | None = None

    def differs(self, classes: ClassNames) -> bool:
        """Whether it changes its reading's class or amount."""
        now = classes.name(self.reading.class_id), self.reading.amount
        return now != (self.label and self.label.name, self.amount)


def amount_after(
    classes: ClassNames, reading: ReadingTable, label: ClassTable, given: Any
) -> float | None:
    """A label that repeats the class and leaves `amount` out keeps the amount. Null removes it."""
    if "amount" in given.model_fields_set or classes.name(reading.class_id) != label.name:
        return given.amount
    return reading.amount


def record(scope: Scope, entries: list[Entry], expert: str | None = None) -> list[LabelTable]:
    """Append the entries, end the leases on their readings, and schedule refreshes."""
    asked_at = _end_leases(scope, [entry.reading.id for entry in entries])
    devices = {
        i: scope.session.get_one(DeviceTable, i) for i in {e.reading.device_id for e in entries}
    }
    classes, rows, gained = ClassNames(scope), [], Counter[int | None]()
    corrected, labelled = set[int](), set[int]()
    # After a rollback, the same label again brings back one that was set aside.
    reviewed = {i for i, device in devices.items() if "a rollback" in (device.causes or {})}
    for entry in entries:
        reading, class_id = entry.reading, entry.label.id if entry.label else None
        doubted = reading.id in devices[reading.device_id].findings.suspects
        same = not entry.differs(classes)
        same_class = class_id == (reading.class_id and classes.get(reading.class_id).id)
        gains_amount = same_class and reading.amount is None
        # Repeating a suspect label confirms it.
        reading.confirmed = same_class and (doubted or reading.confirmed)
        if (reading.class_id and not same and not gains_amount) or (doubted and reading.confirmed):
            corrected.add(reading.device_id)
        elif not same or reading.device_id in reviewed:
            labelled.add(reading.device_id)
        devices[reading.device_id].label_count += not same or reading.device_id in reviewed
        gained.update([class_id])
        gained.subtract([reading.class_id])
        reading.class_id, reading.skipped = class_id, entry.action == "skip"
        reading.amount = entry.amount
        rows.append(
            LabelTable(
                reading_id=reading.id,
                device_id=reading.device_id,
                asked_at=asked_at.get(reading.id)
                if entry.action == "label" and not entry.via
                else None,
                action=entry.action,
                class_id=class_id,
                amount=entry.amount,
                with_reading=entry.with_reading,
                expert=expert or scope.caller.name,
                token=scope.caller.name,
                note=entry.note,
                source=entry.source,
                via=entry.via,
                created_at=scope.now,
            )
        )
    for class_id in gained.keys() - {None}:
        scope.session.get_one(ClassTable, class_id).labelled += gained[class_id]
    scope.session.add_all(rows)
    scope.session.flush()
    for device in devices.values():
        lifecycle.inputs_changed(scope, device, "new labels" if device.id in labelled else None)
        if device.id in corrected:
            lifecycle.learning_corrected(scope, device, "a correction")
    for device_id in {entry.reading.device_id for entry in entries if entry.reading.audit}:
        audits.score(scope, devices[device_id])
    if any(entry.action != "skip" for entry in entries):
        lifecycle.project_labels_changed(scope)
    return rows


def _end_leases(scope: Scope, ids: list[int]) -> dict[int, datetime]:
    """End these readings' leases. Returns when work began on each requested or claimed one."""
    asked_at = {}
    for part in chunked(ids):
        wanted = select(RequestTable.reading_id).where(RequestTable.wanted)
        for reading_id in scope.session.scalars(wanted.where(RequestTable.reading_id.in_(part))):
            asked_at[reading_id] = scope.now
        for lease in scope.session.scalars(
            select(ClaimTable).where(ClaimTable.reading_id.in_(part))
        ):
            asked_at[lease.reading_id] = lease.claimed_at
            scope.session.delete(lease)
    return asked_at


def histories(scope: Scope, ids: list[int]) -> defaultdict[int, list[LabelTable]]:
    """Each reading's entries, oldest first."""
    found = defaultdict[int, list[LabelTable]](list)
    query = select(LabelTable).order_by(LabelTable.reading_id, LabelTable.id)
    for part in chunked(ids):
        for row in scope.session.scalars(query.where(LabelTable.reading_id.in_(part))):
            found[row.reading_id].append(row)
    return found


def history_of(scope: Scope, reading: ReadingTable) -> list[LabelOut]:
    return describe(scope, histories(scope, [reading.id])[reading.id])


def overruled(scope: Scope, entries: list[Entry], expert: str | None) -> list[LabelOut]:
    """Others' labels that these entries are about to replace with something else."""
    classes = ClassNames(scope)
    changed = [
        entry.reading.id for entry in entries if entry.reading.class_id and entry.differs(classes)
    ]
    standing = [past[-1] for past in histories(scope, changed).values()]
    return describe(scope, [row for row in standing if expert is None or row.expert != expert])


def describe(scope: Scope, rows: list[LabelTable]) -> list[LabelOut]:
    classes = ClassNames(scope)
    return [
        LabelOut(
            id=row.id,
            reading_id=row.reading_id,
            action=row.action,
            label=classes.given_name(row.class_id),
            amount=row.amount,
            expert=row.expert,
            token=row.token,
            note=row.note,
            source=row.source or ("device" if row.with_reading else "expert"),
            via=row.via,
            created_at=row.created_at,
        )
        for row in rows
    ]
