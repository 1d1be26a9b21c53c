"""A device's `History` in the database, without its excluded readings."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest
from itertools import pairwise
from typing import Any

from sqlalchemy import Boolean, Executable, bindparam, select

from driftnose.history import SEARCHED
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.lookups import is_excluded
from driftnose_service.core.service import Scope
from driftnose_service.storage.columns import EARLIEST, LATEST, Id
from driftnose_service.storage.tables import DeviceTable, ExclusionTable, ReadingTable
from driftnose_service.storage.walks import measured_since, walk

Span = Sequence[Any]  # the first and the last of some ids or times

SKIPPED = 4  # spans without a usable reading, the widest ones, that a search jumps over
HIGHEST_ID = 2**63 - 1

# The statements are built once, since building one takes longer than running it.
_DEVICE, _CLASS, _COUNT = (bindparam(name, type_=Id) for name in ("device", "class", "count"))
_AN_EXCLUSION = (
    select(ExclusionTable.id)
    .join(DeviceTable)
    .where(DeviceTable.project_id + 0 == bindparam("project"), ExclusionTable.lifted_at.is_(None))
    .limit(1)
)
_EXCLUDING = bindparam("excluding", type_=Boolean)  # spares the search where there is no exclusion
_USABLE = select(ReadingTable.id).where(~_EXCLUDING | ~is_excluded()).limit(_COUNT)
_BY_ARRIVAL = walk(
    _USABLE.where(ReadingTable.id.between(bindparam("first"), bindparam("last"))).where(
        measured_since("renewed")
    ),
    (ReadingTable.device_id, _DEVICE),
    newest_first=True,
)
_BY_TIME = (
    _USABLE.add_columns(ReadingTable.measured_at)
    .where(ReadingTable.device_id == _DEVICE)
    .where(ReadingTable.measured_at.between(bindparam("first"), bindparam("last")))
    .order_by(ReadingTable.measured_at.desc(), ReadingTable.id.desc())
)
_LABELLED = _BY_TIME.where(ReadingTable.class_id == _CLASS)
_GAUGED = walk(
    _USABLE.where(ReadingTable.amount.is_not(None)),
    (ReadingTable.device_id, _DEVICE),
    newest_first=True,
)
_EXCLUDED_TIMES = select(ExclusionTable.start, ExclusionTable.end).where(
    ExclusionTable.device_id == _DEVICE,
    ExclusionTable.reading_id.is_(None),
    ExclusionTable.start.is_not(None),
    ExclusionTable.lifted_at.is_(None),
)
_LENDERS = select(DeviceTable.id).where(
    DeviceTable.project_id == bindparam("project"),
    DeviceTable.id != _DEVICE,
    DeviceTable.label_count > 0,
    DeviceTable.lends,
)
_A_LENDER = _LENDERS.limit(1)


def _lent(newest_first: bool) -> Executable:
    searched = select(ReadingTable.id, ReadingTable.device_id).limit(bindparam("searched"))
    found = walk(searched, (ReadingTable.class_id, _CLASS), newest_first).subquery()
    theirs = select(found.c.id).where(found.c.device_id.in_(_LENDERS))
    return theirs.order_by(found.c.id.desc() if newest_first else found.c.id).limit(_COUNT)


_LENT = _lent(newest_first=False), _lent(newest_first=True)


class StoredHistory:
    """`holes` are spans of ids that an earlier refresh found to hold no usable reading."""

    def __init__(self, scope: Scope, device: DeviceTable, holes: Sequence[Span] = ()) -> None:
        self.classes, self.renewed = ClassNames(scope), device.renewed_at or EARLIEST
        self._connection, self._holes = scope.session.connection(), holes
        self._known = {"device": device.id, "project": device.project_id, "renewed": self.renewed}
        self.excluding = self._known["excluding"] = bool(self._rows(_AN_EXCLUSION))
        self._excluded = _widest(self._rows(_EXCLUDED_TIMES)) if self.excluding else []

    def count_classes(self) -> int:
        return len(self.classes.current())

    def last_arrived(self, count: int, after: int = -1) -> list[int]:
        spans = _outside(self._holes, after + 1, HIGHEST_ID)
        return [row.id for row in self._search(_BY_ARRIVAL, spans, count)]

    def last_measured(self, count: int) -> list[int]:
        spans = _outside(self._excluded, self.renewed, LATEST)
        return [row.id for row in self._search(_BY_TIME, spans, count)]

    def last_labelled(self, count: int) -> Iterator[int]:
        spans = list(_outside(self._excluded, EARLIEST, LATEST))
        for label in self.classes.current():
            found = (
                (measured_at, reading)
                for row in self.classes.with_merged(label)
                for reading, measured_at in self._search(_LABELLED, spans, count, row.id)
            )
            yield from (reading for _, reading in nlargest(count, found))

    def last_gauged(self, count: int) -> list[int]:
        return [row.id for row in self._rows(_GAUGED, count=count)]

    def borrowed(self, count: int) -> Iterator[int]:
        """Half are the project's first and half its latest. Doubtful devices lend none."""
        if not self._rows(_A_LENDER):
            return
        for query in _LENT:
            for label in self.classes.with_merged(*self.classes.current()):
                rows = self._rows(query, label.id, count=count // 2, searched=count * SEARCHED)
                yield from (row.id for row in rows)

    def holes(self, count: int, last_id: int) -> list[Span]:
        """The widest spans of ids, up to `last_id`, between the latest `count` usable readings."""
        ids = self.last_arrived(count)
        edges = [last_id + 1, *ids, *([-1] if len(ids) < count else [])]
        return _widest((low + 1, high - 1) for high, low in pairwise(edges) if high > low + 1)

    def _search(
        self, query: Executable, spans: Iterable[Span], count: int, class_id: int | None = None
    ) -> list[Any]:
        found: list[Any] = []
        for first, last in spans:
            if missing := count - len(found):
                found += self._rows(query, class_id, count=missing, first=first, last=last)
        return found

    def _rows(self, query: Executable, class_id: int | None = None, **values: Any) -> Sequence[Any]:
        return self._connection.execute(query, self._known | values | {"class": class_id}).all()


def _widest(spans: Iterable[Span]) -> list[Span]:
    return nlargest(SKIPPED, spans, key=lambda span: span[1] - span[0])


def _outside(holes: Iterable[Span], first: Any, last: Any) -> Iterator[Span]:
    """What the holes leave of a span, the latest part first. The parts keep the holes' edges.

    >>> list(_outside([(3, 5), (4, 7), (20, 30)], 1, 10))
    [(7, 10), (1, 3)]
    """
    for start, end in sorted(holes, key=lambda hole: hole[1], reverse=True):
        if first <= last and end < last:
            yield max(end, first), last
        last = min(last, start)
    if first <= last:
        yield first, last
