"""Recompute the features of stored traces, as far as possible before taking the write lock."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from typing import IO, Any, NamedTuple

from pydantic_core import from_json, to_json
from sqlalchemy import bindparam, func, select

from driftnose.features.recipe import Recipe
from driftnose_service.core.errors import Conflict, NotFound, Unavailable
from driftnose_service.core.service import Scope, Service
from driftnose_service.features.traces.schemas import TIMING
from driftnose_service.storage.columns import from_blob, to_blob
from driftnose_service.storage.lists import is_among
from driftnose_service.storage.tables import ReadingTable, TraceTable
from driftnose_service.storage.walks import ends

AT_A_TIME = 200  # traces that one snapshot or one statement deals with
BYTES_AT_A_TIME = 2**23  # of their samples, unless one alone is larger

_STORED = (
    select(TraceTable, ReadingTable.features)
    .join(ReadingTable)
    .where(is_among(TraceTable.reading_id, bindparam("ids")))
    .order_by(TraceTable.reading_id)
)


class Derived(NamedTuple):
    reading_id: int
    features: list[float]
    changed: bool
    about: dict[str, Any] | None  # None if unchanged


class Deriver:
    """Keeps precomputed features in a file, ordered by reading id."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._made_for = file, ("", Recipe())

    def work_ahead(self, service: Service, project: str, recipe: Recipe) -> None:
        """Precompute without the lock. Stops silently at an error, which `pages` raises later."""
        with suppress(NotFound, Conflict):
            with service.read(project) as scope:
                self._made_for = scope.project.stamp, recipe
            ids = [0]
            while ids:
                with service.read(project) as scope:
                    ids = _traced(scope, ids[-1])
                    self._keep(_derive_all(scope, recipe, ids))

    def pages(self, scope: Scope, recipe: Recipe) -> Iterator[list[Derived]]:
        """Yield the features of every stored trace, computing those that were not precomputed."""
        self._file.seek(0)
        lines = self._file if self._made_for == (scope.project.stamp, recipe) else ()
        ahead = (Derived(*from_json(line)) for line in lines)
        ready, ids = next(ahead, None), [0]
        while ids := _traced(scope, ids[-1]):
            page, missing = [], []
            for reading_id in ids:
                while ready and ready.reading_id < reading_id:
                    ready = next(ahead, None)
                if ready and ready.reading_id == reading_id:
                    page.append(ready)
                else:
                    missing.append(reading_id)
            yield page + _derive_all(scope, recipe, missing)

    def _keep(self, page: list[Derived]) -> None:
        try:
            self._file.writelines(to_json(derived) + b"\n" for derived in page)
            self._file.flush()
        except OSError as error:
            raise Unavailable(
                f"the new features cannot be kept on disk: {error.strerror}"
            ) from None


def _traced(scope: Scope, after: int) -> list[int]:
    """The next ids of readings with a trace. Scans the traces table, which may be far smaller."""
    first, last = ends(scope.session, (ReadingTable.project_id, scope.project.id))
    whose = select(ReadingTable.project_id).where(ReadingTable.id == TraceTable.reading_id)
    query = select(TraceTable.reading_id, func.length(TraceTable.samples)).where(
        TraceTable.reading_id.between(max(first, after + 1), last),
        whose.scalar_subquery() == scope.project.id,
    )
    rows = scope.session.execute(query.order_by(TraceTable.reading_id).limit(AT_A_TIME)).all()
    fitting = bisect_right(list(accumulate(size for _, size in rows)), BYTES_AT_A_TIME)
    return [reading_id for reading_id, _ in rows[: max(fitting, 1)]]


def _derive_all(scope: Scope, recipe: Recipe, ids: list[int]) -> list[Derived]:
    rows = scope.session.connection().execute(_STORED, {"ids": ids}).all() if ids else ()
    return [_derive(recipe, row) for row in rows]


def _derive(recipe: Recipe, row: Any) -> Derived:
    reading_id = row.reading_id
    try:
        found = recipe(from_blob(row.samples, row.channels), **{n: row.about[n] for n in TIMING})
    except ValueError as error:
        raise Conflict(f"the trace of reading {reading_id}: {error}", ("channels",)) from None
    about, values = (
        row.about | {"flagged": found.flagged, "context": found.context},
        found.values + 0.0,
    )
    return Derived(
        reading_id,
        values.tolist(),
        to_blob(values) != row.features,
        None if about == row.about else about,
    )
