"""Store readings, posted as features or as traces, and predict their classes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import bindparam, select

from driftnose.arrays import Floats
from driftnose_service.core import lifecycle
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.errors import Conflict, Invalid, Location
from driftnose_service.core.fields import CLOCK_SKEW, checked_metadata
from driftnose_service.core.layout import column_names, set_dimension, store_settings
from driftnose_service.core.lookups import ensure_devices
from driftnose_service.core.roles import MACHINES, Caller
from driftnose_service.core.served import Served
from driftnose_service.core.service import Scope
from driftnose_service.features.access.binding import bind_on_first_post
from driftnose_service.features.episodes import tracking
from driftnose_service.features.labels.history import Entry, Past, amount_after, histories, record
from driftnose_service.features.labels.targets import briefs_by_id
from driftnose_service.features.predictions.arrival import as_columns, first_answer
from driftnose_service.features.predictions.naming import Named, columns_for, in_order
from driftnose_service.features.predictions.serving import answer, check_lengths, served_for_each
from driftnose_service.features.queue import audits
from driftnose_service.features.readings.keys import ids_by_key
from driftnose_service.features.readings.schemas import ReadingFacts, ReadingIn, ReadingsIn, Stored
from driftnose_service.storage.bulk import insert_numbered
from driftnose_service.storage.columns import to_blobs
from driftnose_service.storage.lists import is_among
from driftnose_service.storage.tables import DeviceTable, ReadingTable, Table

Row = dict[str, Any]
ByKey = dict[tuple[int, str], Row]  # by the device's id and the key

_READINGS = Table.metadata.tables["readings"]
_STORED = select(
    *_READINGS.c["id", "device_id", "key", "sample", "features", "prediction", "probabilities"]
)
_BY_IDS = _STORED.where(is_among(ReadingTable.id, bindparam("ids")))
_FROM_KEY = (
    _STORED.where(
        ReadingTable.device_id == bindparam("device"), ReadingTable.key >= bindparam("key")
    )
    .order_by(ReadingTable.key)
    .limit(1)
)


@dataclass(frozen=True)
class Batch:
    """Readings that one caller posts for one device."""

    device: str
    caller: Caller
    facts: Sequence[ReadingFacts]
    features: Floats  # (readings, dimension)
    at: Location  # of the list, in the request


@dataclass(frozen=True)
class _Arrival:
    """A batch that has been checked and answered."""

    device: DeviceTable
    served: Served | None
    rows: list[Row]  # one for each reading; a repeated key gives the row that first had it
    new: list[Row]
    unlabelled: list[Row]  # of the new ones


def store_readings(scope: Scope, body: ReadingsIn) -> list[Stored]:
    return store_together(scope, [batch_of(scope, body.device, scope.caller, body.readings)])[0]


def batch_of(scope: Scope, device: str, caller: Caller, given: Sequence[ReadingIn]) -> Batch:
    """The first readings of a project set its dimension."""
    readings = [_with_vector(scope, reading, n) for n, reading in enumerate(given)]
    vectors = [reading.features for reading in readings]
    if vectors and scope.project.dimension is None:
        set_dimension(scope, len(vectors[0]), ("readings", 0, "features"))
    check_lengths(vectors, scope.project.dimension, ("readings",), "features")
    return Batch(device, caller, readings, np.array(vectors), ("readings",))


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
    return store_together(scope, [Batch(device_name, scope.caller, facts, features, at)])[0]


def store_together(scope: Scope, batches: Sequence[Batch]) -> list[list[Stored]]:
    """The batches share one query of their devices, one insert and one update."""
    filled = [batch for batch in batches if batch.facts]
    devices = ensure_devices(scope, [batch.device for batch in filled])
    models = served_for_each(scope, devices.values())
    by_key = _known_keys(scope, filled, devices)
    arrivals = []
    for batch in filled:
        device = devices[batch.device]
        bind_on_first_post(scope.called_by(batch.caller), device.name)
        arrivals.append(_receive(scope, batch, device, models[device.id], by_key))
    _insert(scope, [row for arrival in arrivals for row in arrival.new])
    for batch, arrival in zip(filled, arrivals, strict=True):
        if audited := [row["id"] for row in arrival.unlabelled if row["audit"]]:
            audits.request(scope, arrival.device, audited)
        if arrival.served:
            tracking.follow(scope, arrival.device, arrival.served, arrival.unlabelled)
        _record_labels(scope.called_by(batch.caller), batch.facts, arrival.rows, batch.at)
    replies = ([_reply(row) for row in arrival.rows] for arrival in arrivals)
    return [next(replies) if batch.facts else [] for batch in batches]


def _receive(
    scope: Scope, batch: Batch, device: DeviceTable, served: Served | None, by_key: ByKey
) -> _Arrival:
    """Make the rows, draw the audits, and count the new readings on their device."""
    rows, new, labels = [], [], []
    made = _rows(scope, batch, device, served)
    for position, (given, row) in enumerate(zip(batch.facts, made, strict=True)):
        first = row if given.key is None else by_key.setdefault((row["device_id"], given.key), row)
        if first is row:
            new.append(row)
            labels.append(given.label)
        elif first["features"] != row["features"] or given.sample not in (None, first["sample"]):
            raise key_conflict((*batch.at, position), given.key)
        rows.append(first)
    if new:
        for position in audits.draw(scope, device, labels) if served else ():
            new[position]["audit"] = device.reading_count + position + 1
        device.reading_count += len(new)
        device.last_reading_at = scope.now
        lifecycle.readings_arrived(scope, device)
    unlabelled = [row for row, label in zip(new, labels, strict=True) if not label]
    return _Arrival(device, served, rows, new, unlabelled)


def _rows(scope: Scope, batch: Batch, device: DeviceTable, served: Served | None) -> Iterator[Row]:
    """The columns of each reading, and its whole prediction as `answer`."""
    common = dict.fromkeys(("audit", "episode_id", "class_id", "amount")) | {
        "project_id": scope.project.id,
        "device_id": device.id,
        "received_at": scope.now,
        "skipped": False,
        "confirmed": False,
    }
    answers, latest = answer(served, batch.features), scope.now + CLOCK_SKEW
    blobs = to_blobs(batch.features + 0.0)  # the sum makes −0 and 0 one value
    each = zip(batch.facts, blobs, answers, as_columns(served, answers), strict=True)
    for position, (given, blob, whole, (prediction, probabilities)) in enumerate(each):
        if given.measured_at and given.measured_at > latest:
            raise Invalid(
                f"{given.measured_at.isoformat()} is over a day "
                "in the future; check the device's clock",
                (*batch.at, position, "measured_at"),
            )
        if given.amount is not None and given.label is None:
            raise Invalid("needs a label, to say of what", (*batch.at, position, "amount"))
        yield {
            **common,
            "key": given.key,
            "sample": given.sample,
            "measured_at": given.measured_at or scope.now,
            "details": given.metadata,
            "answer": whole,
            "prediction": prediction,
            "probabilities": probabilities,
            "features": blob,
        }


def _reply(row: Row) -> Stored:
    return {"id": row["id"], "prediction": row["answer"]}


def key_conflict(at: Location, key: str | None) -> Conflict:
    return Conflict(f"{key!r} already names a reading with other values", (*at, "key"))


def _known_keys(scope: Scope, batches: Sequence[Batch], devices: dict[str, DeviceTable]) -> ByKey:
    """The stored readings that these repeat, by the key that they come with now."""
    keys, prefixed = defaultdict[int, list[str]](list), []
    for batch in batches:
        device_id = devices[batch.device].id
        for given in batch.facts:
            if given.key:
                keys[device_id].append(given.key)
                if given.key_prefix:
                    prefixed.append((device_id, given.key, given.key_prefix))
    connection = scope.session.connection()
    ids = ids_by_key(connection, keys)
    rows = connection.execute(_BY_IDS, {"ids": ids}).all() if ids else ()
    found = {(row.device_id, row.key): row for row in rows}
    for device_id, key, start in prefixed:
        row = connection.execute(_FROM_KEY, {"device": device_id, "key": start}).first()
        if row and row.key.startswith(start):
            found.setdefault((device_id, key), row)
    if not found:
        return {}
    name_of = ClassNames(scope).given_name
    return {k: r._asdict() | {"answer": first_answer(r, name_of)} for k, r in found.items()}


def _insert(scope: Scope, rows: list[Row]) -> None:
    """Insert, and give each row its id. Ids follow the order of insertion on both databases."""
    if rows:
        ids = insert_numbered(scope.session.connection(), _READINGS, rows)
        for row, reading_id in zip(rows, ids, strict=True):
            row["id"] = reading_id


def _record_labels(
    scope: Scope, facts: Sequence[ReadingFacts], rows: list[Row], at: Location
) -> None:
    labelled = [(i, rows[i]["id"], given.label) for i, given in enumerate(facts) if given.label]
    if not labelled:
        return
    classes, readings = ClassNames(scope), briefs_by_id(scope, [i for _, i, _ in labelled])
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


def _outranks_post(scope: Scope, entry: Past) -> bool:
    """A label that is posted with its reading replaces no answer, and a device only its own."""
    if entry.with_reading:
        return scope.caller.role in MACHINES and entry.token != scope.caller.name
    return entry.action != "skip"
