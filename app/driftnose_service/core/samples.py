"""The readings of one physical sample: those of one name that were measured close together."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any, Protocol

from sqlalchemy import ColumnElement, select

from driftnose_service.core.service import Scope
from driftnose_service.storage.chunks import chunked
from driftnose_service.storage.tables import ReadingTable


class Measured(Protocol):
    @property
    def sample(self) -> str | None: ...
    @property
    def measured_at(self) -> datetime: ...


def is_answered() -> ColumnElement[bool]:
    """For a query of readings."""
    return ReadingTable.class_id.is_not(None) | ReadingTable.skipped


class Siblings:
    """On every device, the readings of some readings' samples that meet a condition."""

    def __init__(self, scope: Scope, of: Iterable[Measured], where: ColumnElement[bool]) -> None:
        self._reach = timedelta(hours=scope.settings.sample_span_hours / 2)
        self._by_name = defaultdict[str | None, list[Any]](list)
        if not (named := [reading for reading in of if reading.sample]):
            return
        table, times = ReadingTable, [reading.measured_at for reading in named]
        query = (
            select(table.id, table.sample, table.measured_at, table.device_id, table.class_id)
            .where(table.project_id == scope.project.id, where)
            .where(table.measured_at.between(min(times) - self._reach, max(times) + self._reach))
            .order_by(table.measured_at, table.id)
        )
        for names in chunked(list({reading.sample for reading in named})):
            for row in scope.session.execute(query.where(table.sample.in_(names))):
                self._by_name[row.sample].append(row)

    def of(self, reading: Measured) -> Sequence[Any]:
        """Rows of id, device_id and class_id. The reading itself may be among them."""
        return self._by_name[reading.sample][slice(*self._bounds(reading))]

    def exist(self, reading: Measured) -> bool:
        first, end = self._bounds(reading)
        return first < end

    def _bounds(self, reading: Measured) -> tuple[int, int]:
        if not (rows := self._by_name[reading.sample]):
            return 0, 0
        at = reading.measured_at
        return (
            bisect_left(rows, at - self._reach, key=lambda row: row.measured_at),
            bisect_right(rows, at + self._reach, key=lambda row: row.measured_at),
        )
