"""The readings that a request's labels name, by their id, their sample or their episode."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, select

from driftnose_service.core.errors import Conflict, Location, NotFound, TooLarge
from driftnose_service.core.lookups import get_reading, of_devices, readings_by_id
from driftnose_service.core.service import Scope
from driftnose_service.features.labels.schemas import LabelIn
from driftnose_service.storage.lists import is_among
from driftnose_service.storage.tables import EpisodeTable, ReadingTable

MOST_REACHED = 100_000  # readings that one request may label through sample names


class Brief(NamedTuple):
    """What labelling needs of a reading. It loads several times as fast as the whole."""

    id: int
    device_id: int
    sample: str | None
    measured_at: datetime
    episode_id: int | None
    audit: int | None
    class_id: int | None
    amount: float | None
    confirmed: bool


Target = ReadingTable | Brief
_BRIEF = select(*(getattr(ReadingTable, name) for name in Brief._fields)).limit(MOST_REACHED + 1)


class Targets:
    """Loads the readings of all items together, since a query for each would take far longer."""

    def __init__(self, scope: Scope, items: Sequence[LabelIn]) -> None:
        self.scope, self._span = scope, timedelta(hours=scope.settings.sample_span_hours)
        # Holding them keeps them in the session's identity map.
        self._by_id = readings_by_id(scope, [i.reading_id for i in items if i.reading_id])
        self._by_sample = defaultdict[str | None, list[Brief]](list)
        names = list({item.sample for item in items if item.sample and not item.measured_near})
        if names and len(found := self._load(is_among(ReadingTable.sample, names))) <= MOST_REACHED:
            for reading in found:
                self._by_sample[reading.sample].append(reading)

    def of(self, item: LabelIn, at: Location) -> Sequence[Target]:
        if item.episode_id is not None:
            at, own = (*at, "episode_id"), of_devices(self.scope, EpisodeTable.device_id, None)
            peak = select(EpisodeTable.peak_reading).where(own, EpisodeTable.id == item.episode_id)
            if (reading_id := self.scope.session.scalar(peak)) is None:
                raise NotFound(f"this project has no episode {item.episode_id}", at)
            return [get_reading(self.scope, reading_id, at)]
        if item.reading_id is None:
            return self._of_sample(item.sample, item.measured_near, (*at, "sample"))
        return [get_reading(self.scope, item.reading_id, (*at, "reading_id"))]

    def _of_sample(self, name: str | None, near: datetime | None, at: Location) -> list[Brief]:
        span = self._span
        if near:
            close = ReadingTable.measured_at.between(near - span / 2, near + span / 2)
            readings = self._load((ReadingTable.sample == name) & close)
        else:
            readings = self._by_sample[name] or self._load(ReadingTable.sample == name)
        if not readings:
            when = f" within {span / 2} of {near.isoformat()}" if near else ""
            raise NotFound(f"no reading{when} has the sample name {name!r}", at)
        times = [reading.measured_at for reading in readings]
        if (last := max(times)) - (first := min(times)) > span:
            raise Conflict(
                f"{name!r} is ambiguous, since it was used on {first:%Y-%m-%d} "
                f"and again on {last:%Y-%m-%d}; add measured_near, or label by reading_id",
                at,
            )
        return readings

    def _load(self, where: ColumnElement[bool]) -> list[Brief]:
        """In the order received, and at most one more than a request may reach."""
        own = _BRIEF.where(ReadingTable.project_id == self.scope.project.id, where)
        rows = self.scope.session.execute(own.order_by(ReadingTable.sample, ReadingTable.id))
        return list(map(Brief._make, rows.all()))


def briefs_by_id(scope: Scope, ids: Sequence[int]) -> dict[int, Brief]:
    rows = scope.session.execute(_BRIEF.where(is_among(ReadingTable.id, ids))).all()
    return {brief.id: brief for brief in map(Brief._make, rows)}


def check_reach(readings: int, at: Location) -> None:
    if readings > MOST_REACHED:
        raise TooLarge(f"the labels so far reach over {MOST_REACHED:,} readings", at)
