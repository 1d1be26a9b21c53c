"""Store readings, posted as features or as traces, and predict their classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import select

from driftnose.arrays import Floats
from driftnose_service.core import lifecycle
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.errors import Conflict, Invalid, Location
from driftnose_service.core.fields import CLOCK_SKEW, checked_metadata
from driftnose_service.core.layout import column_names, set_dimension, store_settings
from driftnose_service.core.lookups import ensure_device, readings_by_id
from driftnose_service.core.roles import MACHINES
from driftnose_service.core.served import Served
from driftnose_service.core.service import Scope
from driftnose_service.features.access.binding import bind_on_first_post
from driftnose_service.features.episodes import tracking
from driftnose_service.features.labels.history import Entry, amount_after, histories, record
from driftnose_service.features.predictions.arrival import as_columns, first_answer
from driftnose_service.features.predictions.naming import Named, columns_for, in_order
from driftnose_service.features.predictions.serving import answer, check_lengths, served_for
from driftnose_service.features.queue import audits
from driftnose_service.features.readings.schemas import ReadingFacts, ReadingIn, ReadingsIn, Stored
from driftnose_service.storage.bulk import insert_numbered
from driftnose_service.storage.columns import to_blob
from driftnose_service.storage.tables import DeviceTable, LabelTable, ReadingTable, Table

Row = dict[str, Any]


def store_readings(scope: Scope, body: ReadingsIn) -> list[Stored]:
    readings = [_with_vector(scope, reading, n) for n, reading in enumerate(body.readings)]
    if not (vectors := [reading.features for reading in readings]):
        return []
    if scope.project.dimension is None:
        set_dimension(scope, len(vectors[0]), ("readings", 0, "features"))
    check_lengths(vectors, scope.project.dimension, ("readings",), "features")
    return store(scope, body.device, readings, np.array(vectors), ("readings",))


def _with_vector(scope: Scope, reading: ReadingIn, position: int) -> ReadingIn:
    """Values by name name a new project's columns. Those that no column takes become metadata."""
    given: Named | list[float] = reading.features
    if not isinstance(given, dict):
        return reading
    at = ("readings", position, "features")
    if not column_names(scope) and scope.project.dimension is None and not scope.settings.sensors:
        store_settings(scope, columns=columns_for(given, at))
    vector, rest = in_order(given, column_names(scope), at)
    metadata = checked_metadata(rest | (reading.metadata or {}), at) if rest else reading.metadata
    return reading.model_copy(update={"features": vector, "metadata": metadata})


def store(
    scope: Scope, device_name: str, facts: Sequence[ReadingFacts], features: Floats, at: Location
) -> list[Stored]:
    """Store one reading for each row of features (n, dimension), unless its key is known."""
    bind_on_first_post(scope, device_name)
    device = ensure_device(scope, device_name)
    predictions = answer(served := served_for(scope, device), features)
    by_key = _known_keys(scope, device, facts)
    rows, new, labels = [], [], []
    for position, (given, vector) in enumerate(zip(facts, features, strict=True)):
        if given.measured_at and given.measured_at > scope.now + CLOCK_SKEW:
            raise Invalid(
                f"{given.measured_at.isoformat()} is over a day "
                "in the future; check the device's clock",
                (*at, position, "measured_at"),
            )
        if given.amount is not None and given.label is None:
            raise Invalid("needs a label, to say of what", (*at, position, "amount"))
        row: Row = {
            "project_id": scope.project.id,
            "device_id": device.id,
            "key": given.key,
            "sample": given.sample,
            "measured_at": given.measured_at or scope.now,
            "received_at": scope.now,
            "audit": None,
            "episode_id": None,
            "class_id": None,
            "amount": None,
            "skipped": False,
            "confirmed": False,
            "details": given.metadata,
            "prediction": predictions[position],
            "features": to_blob(vector + 0.0),  # the sum makes −0 and 0 one value
        }
        first = row if given.key is None else by_key.setdefault(given.key, row)
        if first is row:
            new.append(row)
            labels.append(given.label)
        elif first["features"] != row["features"] or given.sample not in (None, first["sample"]):
            raise key_conflict((*at, position), given.key)
        rows.append(first)

    if new:
        _insert(scope, device, served, new, labels)
    _record_labels(scope, facts, rows, at)
    return [{"id": row["id"], "prediction": row["prediction"]} for row in rows]


def key_conflict(at: Location, key: str | None) -> Conflict:
    return Conflict(f"{key!r} already names a reading with other values", (*at, "key"))


def _known_keys(scope: Scope, device: DeviceTable, facts: Sequence[ReadingFacts]) -> dict[str, Row]:
    """The stored readings that these repeat, by the key that they come with now."""
    if not (keys := {given.key for given in facts if given.key is not None}):
        return {}
    table, execute = ReadingTable, scope.session.execute
    query = select(
        table.id, table.key, table.sample, table.features, table.prediction, table.probabilities
    ).where(table.device_id == device.id)
    found = {row.key: row for row in execute(query.where(table.key.in_(keys)))}
    for given in facts:
        if given.key and (start := given.key_prefix):
            row = execute(query.where(table.key >= start).order_by(table.key).limit(1)).first()
            if row and row.key.startswith(start):
                found.setdefault(given.key, row)
    if not found:
        return {}
    name_of = ClassNames(scope).given_name
    return {k: r._asdict() | {"prediction": first_answer(r, name_of)} for k, r in found.items()}


def _insert(
    scope: Scope,
    device: DeviceTable,
    served: Served | None,
    rows: list[Row],
    labels: list[str | None],
) -> None:
    """Insert, and give each row its id. Ids follow the order of insertion on both databases."""
    drawn = audits.draw(scope, device, labels) if served else []
    for position in drawn:
        rows[position]["audit"] = device.reading_count + position + 1
    stored = [row | as_columns(served, row["prediction"]) for row in rows]
    ids = insert_numbered(scope.session.connection(), Table.metadata.tables["readings"], stored)
    for row, reading_id in zip(rows, ids, strict=True):
        row["id"] = reading_id
    if unanswered := [ids[position] for position in drawn if not labels[position]]:
        audits.request(scope, device, unanswered)
    device.reading_count += len(rows)
    device.last_reading_at = scope.now
    lifecycle.readings_arrived(scope, device)
    if served:
        unlabelled = [row for row, label in zip(rows, labels, strict=True) if not label]
        tracking.follow(scope, device, served, unlabelled)


def _record_labels(
    scope: Scope, facts: Sequence[ReadingFacts], rows: list[Row], at: Location
) -> None:
    labelled = [(i, rows[i]["id"], given.label) for i, given in enumerate(facts) if given.label]
    if not labelled:
        return
    classes, readings = ClassNames(scope), readings_by_id(scope, [i for _, i, _ in labelled])
    past, entries = histories(scope, list(readings)), dict[int, Entry]()
    for position, reading_id, name in labelled:
        if not any(_outranks_post(scope, entry) for entry in past[reading_id]):
            reading, label = readings[reading_id], classes.ensure(name, (*at, position, "label"))
            amount = amount_after(classes, reading, label, facts[position])
            if (entry := Entry(reading, "label", label, amount, with_reading=True)).differs(
                classes
            ):
                entries[reading_id] = entry
    if entries:
        record(scope, list(entries.values()))


def _outranks_post(scope: Scope, entry: LabelTable) -> bool:
    """A label that is posted with its reading replaces no answer, and a device only its own."""
    if entry.with_reading:
        return scope.caller.role in MACHINES and entry.token != scope.caller.name
    return entry.action != "skip"
