"""The contents of each export, read page by page to keep transactions short."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple

import numpy as np
from sqlalchemy import select

from driftnose.arrays import Floats
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.errors import Conflict
from driftnose_service.core.layout import feature_names
from driftnose_service.core.lookups import devices_of, get_device, of_devices
from driftnose_service.core.service import Scope, Service
from driftnose_service.features.predictions.logic import describe
from driftnose_service.storage.columns import from_blob
from driftnose_service.storage.lists import is_among
from driftnose_service.storage.tables import LabelTable, ReadingTable
from driftnose_service.storage.walks import ends, walk

TableName = Literal["readings", "labels", "predictions"]
Rows = list[list[Any]]
Columns = dict[str, type]
PAGE_VALUES, MOST_PAGE_ROWS = 400_000, 5000

_as_json = json.JSONEncoder(ensure_ascii=False).encode
_IDENTITY = "id device_id key sample measured_at"
_READING: Columns = {
    "reading_id": int,
    "device": str,
    "key": str,
    "sample": str,
    "measured_at": datetime,
}
_ANSWER: Columns = {"label": str, "confidence": float, "unfamiliar": bool, "model_version": int}
_LABEL: Columns = {"action": str, "label": str, "expert": str, "token": str, "note": str}
# These follow the other columns, in a project that has amounts.
AMOUNTS: dict[str, Columns] = {
    "readings": {"amount": float},
    "labels": {"amount": float},
    "predictions": {"amount": float}
    | {
        f"{when}_amount{part}": float
        for when in ("first", "current")
        for part in ("", "_low", "_high")
    },
}


class Page(NamedTuple):
    rows: Rows
    features: Floats  # (rows, the export's features)


@dataclass(frozen=True)
class Export:
    columns: Columns
    features: list[str]  # further columns, which only the readings have
    pages: Iterator[Page]


def open_export(service: Service, project: str, table: TableName, device: str | None) -> Export:
    """The export covers only the readings stored before it was opened."""
    with service.read(project) as scope:
        whose = ReadingTable.project_id, scope.project.id
        if device is not None:
            whose = ReadingTable.device_id, get_device(scope, device).id
        _, last = ends(scope.session, whose)
        columns, read, rows_of = TABLES[table]
        names, layout = feature_names(scope) if table == "readings" else [], _layout(scope)
        if gauged := _has_amounts(scope):
            columns = columns | AMOUNTS[table]
    size = min(MOST_PAGE_ROWS, PAGE_VALUES // (layout[1] or 1))
    query = walk(select(*read).where(ReadingTable.id <= last), whose)
    if table == "labels":
        query = query.where(select(LabelTable.id).filter_by(reading_id=ReadingTable.id).exists())

    def pages() -> Iterator[Page]:
        after = 0
        while True:
            with service.read(project) as scope:
                if _layout(scope) != layout:
                    raise Conflict("the project's features changed during the export")
                following = query.where(ReadingTable.id > after).limit(size)
                if not (page := list(scope.session.connection().execute(following).all())):
                    return
                after, rows = page[-1].id, rows_of(scope, page)
                rows = rows if gauged else [row[: len(columns)] for row in rows]
                blob = b"".join(reading[-1] for reading in page if names)
            yield Page(rows, from_blob(blob, len(names)) if names else np.empty((len(rows), 0)))

    return Export(
        columns, [f"feature {n}" if n in columns or n == "amount" else n for n in names], pages()
    )


def _has_amounts(scope: Scope) -> bool:
    gauged = select(ReadingTable.id).where(ReadingTable.amount.is_not(None))
    own = gauged.where(of_devices(scope, ReadingTable.device_id, None))
    return bool(scope.settings.amount_unit or scope.session.scalar(own.limit(1)))


def _layout(scope: Scope) -> tuple[int, int | None]:
    return scope.project.id, scope.project.dimension


def _identities(scope: Scope, page: list[Any]) -> dict[int, list[Any]]:
    devices = {device.id: device.name for device in devices_of(scope)}
    return {r[0]: [r[0], devices[r[1]], *r[2 : len(_READING)]] for r in page}


def _readings(scope: Scope, page: list[Any]) -> Rows:
    name_of, first = ClassNames(scope).name, _identities(scope, page)
    return [
        [
            *(*first[reading_id], received_at, name_of(class_id)),
            None if details is None else _as_json(details),
            amount,
        ]
        for reading_id, *_, received_at, class_id, details, amount, _ in page
    ]


def _labels(scope: Scope, page: list[Any]) -> Rows:
    name_of, first, table = ClassNames(scope).given_name, _identities(scope, page), LabelTable
    query = (
        select(table.reading_id, table.created_at, table.action, table.class_id)
        .add_columns(table.expert, table.token, table.note, table.amount)
        .order_by(table.reading_id, table.id)
    )
    entries = scope.session.execute(query.where(is_among(table.reading_id, list(first)))).all()
    return [
        [*first[reading_id], created_at, action, name_of(class_id), *others]
        for reading_id, created_at, action, class_id, *others in entries
    ]


def _predictions(scope: Scope, page: list[Any]) -> Rows:
    first = _identities(scope, page)
    return [
        [
            *(*first[row.reading_id], row.label),
            *(
                said and said.get(name)
                for said in (row.prediction, row.current)
                for name in _ANSWER
            ),
            row.amount,
            *(
                said and said["amount"] and said["amount"].get(part)
                for said in (row.prediction, row.current)
                for part in ("value", "low", "high")
            ),
        ]
        for row in describe(scope, page)
    ]


class Contents(NamedTuple):
    columns: Columns
    read: list[Any]  # of each reading: `_IDENTITY` first, and the features last
    rows_of: Callable[[Scope, list[Any]], Rows]


def _stored(names: str) -> list[Any]:
    return [getattr(ReadingTable, name) for name in f"{_IDENTITY} {names}".split()]


TABLES = {
    "readings": Contents(
        _READING | {"received_at": datetime, "label": str, "metadata": str},
        _stored("received_at class_id details amount features"),
        _readings,
    ),
    "labels": Contents(_READING | {"created_at": datetime} | _LABEL, _stored(""), _labels),
    "predictions": Contents(
        _READING
        | {"label": str}
        | {f"{when}_{n}": kind for when in ("first", "current") for n, kind in _ANSWER.items()},
        _stored("episode_id class_id amount prediction probabilities features"),
        _predictions,
    ),
}
