"""The append-only record of labels, and what follows from a new entry."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import select, update
from sqlalchemy.orm.attributes import set_committed_value

from driftnose_service.core import lifecycle
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.service import Scope
from driftnose_service.features.labels.schemas import Action, LabelOut
from driftnose_service.features.labels.targets import Target
from driftnose_service.features.queue import audits
from driftnose_service.storage.bulk import insert_numbered
from driftnose_service.storage.lists import is_among
from driftnose_service.storage.tables import (
    ClaimTable,
    ClassTable,
    DeviceTable,
    Json,
    LabelTable,
    ReadingTable,
    RequestTable,
)

_LABELS = LabelTable.metadata.tables[LabelTable.__tablename__]
Past = Any  # a row of `_LABELS`
_RESTATE = (
    update(ReadingTable)
    .where(ReadingTable.id == LabelTable.reading_id)
    .values(
        class_id=LabelTable.class_id, amount=LabelTable.amount, skipped=LabelTable.action == "skip"
    )
)


@dataclass(frozen=True, slots=True)
class Entry:
    reading: Target
    action: Action
    label: ClassTable | None = None
    amount: float | None = None
    note: str | None = None
    with_reading: bool = False
    source: str | None = None
    via: int | None = None

    def differs(self, classes: ClassNames, now: "Standing | None" = None) -> bool:
        """Whether it changes its reading's class or amount, or else those of `now`."""
        was = now or self.reading
        return (classes.name(was.class_id), was.amount) != (
            self.label and self.label.name,
            self.amount,
        )


class Standing(NamedTuple):
    """The columns of a reading that follow from its history."""

    class_id: int | None
    amount: float | None
    skipped: bool
    confirmed: bool


def amount_after(
    classes: ClassNames, reading: Target, label: ClassTable, given: Any
) -> float | None:
    """A label that repeats the class and leaves `amount` out keeps the amount. Null removes it."""
    if "amount" in given.model_fields_set or classes.name(reading.class_id) != label.name:
        return given.amount
    return reading.amount


def record(scope: Scope, entries: list[Entry], expert: str | None = None) -> list[Json]:
    """Append the entries, end the leases on their readings, and schedule refreshes."""
    asked_at = _end_leases(scope, [entry.reading.id for entry in entries])
    devices = {
        i: scope.session.get_one(DeviceTable, i) for i in {e.reading.device_id for e in entries}
    }
    classes, gained = ClassNames(scope), Counter[int | None]()
    corrected, labelled, counted = set[int](), set[int](), Counter[int]()
    # After a rollback, the same label again brings back one that was set aside.
    reviewed = {i for i, device in devices.items() if "a rollback" in (device.causes or {})}
    suspects = {i for device in devices.values() for i in device.findings.suspects}
    signed = {"expert": expert or scope.caller.name, "token": scope.caller.name}
    rows, standings = list[Json](), dict[int, Standing]()
    for entry in entries:
        reading, class_id = entry.reading, entry.label.id if entry.label else None
        reading_id, device_id = reading.id, reading.device_id
        now = standings.get(reading_id)  # after an earlier entry for the same reading
        former, doubted = (was := now or reading).class_id, reading_id in suspects
        same = not entry.differs(classes, now)
        same_class = class_id == (former and classes.get(former).id)
        gains_amount = same_class and was.amount is None
        confirmed = same_class and (doubted or was.confirmed)  # by repeating a suspect label
        if (former and not same and not gains_amount) or (doubted and confirmed):
            corrected.add(device_id)
        elif not same or device_id in reviewed:
            labelled.add(device_id)
        counted[device_id] += not same or device_id in reviewed
        gained[class_id] += 1
        gained[former] -= 1
        standings[reading_id] = Standing(class_id, entry.amount, entry.action == "skip", confirmed)
        was_asked = entry.action == "label" and not entry.via
        rows.append(
            {
                "reading_id": reading_id,
                "device_id": device_id,
                "asked_at": asked_at.get(reading_id) if was_asked else None,
                "action": entry.action,
                "class_id": class_id,
                "amount": entry.amount,
                "with_reading": entry.with_reading,
                "note": entry.note,
                "source": entry.source,
                "via": entry.via,
                "created_at": scope.now,
                **signed,
            }
        )
    for class_id in gained.keys() - {None}:
        scope.session.get_one(ClassTable, class_id).labelled += gained[class_id]
    for device_id, count in counted.items():
        devices[device_id].label_count += count
    _store(scope, rows, standings)
    for device in devices.values():
        lifecycle.inputs_changed(scope, device, "new labels" if device.id in labelled else None)
        if device.id in corrected:
            lifecycle.learning_corrected(scope, device, "a correction")
    for device_id in {entry.reading.device_id for entry in entries if entry.reading.audit}:
        audits.score(scope, devices[device_id])
    if any(entry.action != "skip" for entry in entries):
        lifecycle.project_labels_changed(scope)
    return rows


def _store(scope: Scope, rows: list[Json], standings: dict[int, Standing]) -> None:
    """Insert the history's rows, give each its id, and restate the readings from their latest."""
    session = scope.session
    session.flush()
    if not rows:
        return
    latest = {}
    for row, row_id in zip(rows, insert_numbered(session.connection(), _LABELS, rows), strict=True):
        row["id"] = latest[row["reading_id"]] = row_id
    for confirmed in (False, True):
        if ids := [row_id for i, row_id in latest.items() if standings[i].confirmed == confirmed]:
            change = _RESTATE.where(is_among(LabelTable.id, ids)).values(confirmed=confirmed)
            session.connection().execute(change)
    for loaded in session.identity_map.values():
        if isinstance(loaded, ReadingTable) and loaded.id in standings:
            for name, value in standings[loaded.id]._asdict().items():
                set_committed_value(loaded, name, value)


def _end_leases(scope: Scope, ids: list[int]) -> dict[int, datetime]:
    """End these readings' leases. Returns when work began on each requested or claimed one."""
    session, requested = scope.session, is_among(RequestTable.reading_id, ids)
    wanted = select(RequestTable.reading_id).where(RequestTable.wanted, requested)
    asked_at = dict.fromkeys(session.scalars(wanted), scope.now)
    for lease in session.scalars(select(ClaimTable).where(is_among(ClaimTable.reading_id, ids))):
        asked_at[lease.reading_id] = lease.claimed_at
        session.delete(lease)
    return asked_at


def histories(scope: Scope, ids: list[int]) -> defaultdict[int, list[Past]]:
    """Each reading's entries, oldest first."""
    found = defaultdict[int, list[Past]](list)
    query = _LABELS.select().order_by(LabelTable.reading_id, LabelTable.id)
    for row in scope.session.execute(query.where(is_among(LabelTable.reading_id, ids))).all():
        found[row.reading_id].append(row)
    return found


def history_of(scope: Scope, reading: ReadingTable) -> list[LabelOut]:
    return describe(scope, (row._asdict() for row in histories(scope, [reading.id])[reading.id]))


def overruled(scope: Scope, entries: list[Entry], expert: str | None) -> list[LabelOut]:
    """Others' labels that these entries are about to replace with something else."""
    classes = ClassNames(scope)
    changed = [
        entry.reading.id for entry in entries if entry.reading.class_id and entry.differs(classes)
    ]
    standing = [past[-1] for past in histories(scope, changed).values()]
    return describe(scope, (r._asdict() for r in standing if expert is None or r.expert != expert))


def describe(scope: Scope, rows: Iterable[Json]) -> list[LabelOut]:
    """Each row has the columns of `LabelTable`."""
    name_of = ClassNames(scope).given_name
    return [
        LabelOut.model_validate(
            row
            | {
                "label": name_of(row["class_id"]),
                "source": row["source"] or ("device" if row["with_reading"] else "expert"),
            }
        )
        for row in rows
    ]
