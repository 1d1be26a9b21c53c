"""The list of readings, newest first, under a filter."""

from collections.abc import Iterator
from datetime import UTC, datetime
from heapq import merge
from itertools import groupby
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field
from sqlalchemy import ColumnElement, Select, select, tuple_

from driftnose_service.core import limits
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.fields import Name
from driftnose_service.core.lookups import is_excluded, of_devices
from driftnose_service.core.service import Scope
from driftnose_service.features.predictions.logic import describe
from driftnose_service.interfaces.console import samples
from driftnose_service.interfaces.console.labelling import is_blind
from driftnose_service.interfaces.console.progress import progress_of
from driftnose_service.storage.tables import ClassTable, DeviceTable, ExclusionTable, ReadingTable
from driftnose_service.storage.walks import walk

A_PAGE = 50
SEARCHED = 5_000  # readings for one page, where no index serves the filter
CHUNK = 250  # readings for one query
MOST_MERGED = 100  # devices or ranges that are each searched by time; more are searched by id
LAST_MOMENT = "0000-00-00T23:59:59.999999"  # what completes a date or a time to its very end


def _in_utc(moment: datetime | None) -> datetime | None:
    return moment and moment.replace(tzinfo=moment.tzinfo or UTC)


def _to_its_end(text: str) -> str:
    return text and text + LAST_MOMENT[len(text) :]


Search = Select[*tuple[Any, ...]]
Blank = BeforeValidator(lambda value: value or None)
Text = Annotated[Name | None, Blank]
Time = Annotated[datetime | None, Blank, AfterValidator(_in_utc)]
Show = Literal["", "labelled", "unlabelled", "suspect", "skipped", "excluded", "not excluded"]


class Filter(BaseModel):
    device: Text = None
    label: Text = None
    sample: Text = None
    show: Show = ""
    since: Time = None
    until: Annotated[Time, BeforeValidator(_to_its_end)] = None
    before: int = Field(limits.LARGEST_ID, ge=0, le=limits.LARGEST_ID)


def listing(scope: Scope, wanted: Filter) -> dict[str, Any]:
    table, classes, devices = ReadingTable, ClassNames(scope), samples.device_ids(scope)
    chosen = [device for name, device in devices.items() if wanted.device in (None, name)]

    ids, end = [], None
    for count, (reading_id, holds) in enumerate(_walk(scope, wanted, chosen), start=1):
        ids += [reading_id] * holds
        if len(ids) == A_PAGE or count == SEARCHED:
            end = reading_id
            break
    found = list(scope.session.scalars(select(table).where(table.id.in_(ids))))
    found.sort(key=lambda reading: ids.index(reading.id))
    owners = DeviceTable.id.in_({reading.device_id for reading in found})
    listed = scope.session.scalars(select(DeviceTable).where(owners)).all()
    return {
        "rows": describe(scope, found),
        "blind": {reading.id for reading in found if is_blind(reading)},
        "suspects": {reading for device in listed for reading in device.findings.suspects},
        "excluded": samples.excluded(scope, found),
        "next": end,
        "filter": wanted,
        "devices": list(devices),
        "classes": [row.name for row in classes.in_use()],
        "unit": scope.settings.amount_unit,
        "progress": progress_of(*listed),
    }


def _walk(scope: Scope, wanted: Filter, chosen: list[int]) -> Iterator[tuple[int, bool]]:
    """The ids that the narrowest index gives, and whether the whole filter holds for each."""
    if not chosen:
        return
    table, classes = ReadingTable, ClassNames(scope)
    among = [*filter(None, [classes.find(wanted.label)])] if wanted.label else classes.current()
    conditions = _conditions(wanted, chosen[0], classes.with_merged(*among))
    place: tuple[Any, ...]
    if stretches := _stretches(scope, wanted, chosen):
        place, first = (table.measured_at, table.id), scope.session.get(table, wanted.before)
        query = select(*place, *conditions).order_by(*(column.desc() for column in place))
        start = (first.measured_at, first.id) if first else None
        walks = [_rows(scope, query.where(one, *_dates(wanted)), place, start) for one in stretches]
    else:
        place, query = (table.id,), select(table.id, *conditions)
        searches = _by_id(scope, query, wanted, among, chosen[0])
        walks = [_rows(scope, search, place, (wanted.before,)) for search in searches]
    for row, _ in groupby(merge(*walks, reverse=True)):
        yield row[len(place) - 1], all(row[len(place) :])


def _rows(
    scope: Scope, search: Search, place: tuple[Any, ...], start: tuple[Any, ...] | None
) -> Iterator[Any]:
    """Yield the rows whose `place` lies before `start` lazily, one query at a time."""
    while True:
        query = search.where(place[0] <= start[0], tuple_(*place) < start) if start else search
        if not (rows := scope.session.execute(query.limit(CHUNK)).all()):
            return
        yield from rows
        start = rows[-1][: len(place)]


def _dates(wanted: Filter) -> list[ColumnElement[bool]]:
    since = [ReadingTable.measured_at >= wanted.since] if wanted.since else []
    return since + ([ReadingTable.measured_at <= wanted.until] if wanted.until else [])


def _conditions(
    wanted: Filter, device_id: int, classes: list[ClassTable]
) -> list[ColumnElement[bool]]:
    table = ReadingTable
    conditions: list[tuple[object, ColumnElement[bool]]] = [
        (wanted.sample, table.sample == wanted.sample),
        (wanted.label or wanted.show == "labelled", table.class_id.in_([c.id for c in classes])),
        (wanted.device, table.device_id == device_id),
        (wanted.show == "unlabelled", table.class_id.is_(None)),
        (wanted.show == "skipped", table.skipped.is_(True)),
        (wanted.show == "excluded", is_excluded()),
        (wanted.show == "not excluded", ~is_excluded()),
    ]
    return [condition for applies, condition in conditions if applies] + _dates(wanted)


def _stretches(scope: Scope, wanted: Filter, chosen: list[int]) -> list[ColumnElement[bool]]:
    """Where to search by time of measurement, if that is the narrowest way."""
    table, rule = ReadingTable, ExclusionTable
    if wanted.sample or wanted.show == "suspect":
        return []
    if wanted.show == "excluded":
        standing = of_devices(scope, rule.device_id, wanted.device) & rule.lifted_at.is_(None)
        ranges = select(rule).where(standing, rule.reading_id.is_(None)).limit(MOST_MERGED + 1)
        found: list[ColumnElement[bool]] = [table.id.in_(select(rule.reading_id).where(standing))]
        for one in scope.session.scalars(ranges):
            within = (
                table.measured_at.between(one.start, one.end)
                if one.start
                else table.id.between(one.after_reading, one.last_reading)
            )
            found.append((table.device_id == one.device_id) & within)
    else:
        found = [table.device_id == one for one in chosen[: MOST_MERGED + 1] if _dates(wanted)]
    return found if len(found) <= MOST_MERGED else []


def _by_id(
    scope: Scope, query: Search, wanted: Filter, among: list[ClassTable], device_id: int
) -> list[Search]:
    table = ReadingTable
    if wanted.show == "suspect":
        findings = select(DeviceTable.findings).where(
            of_devices(scope, DeviceTable.id, wanted.device)
        )
        suspects = {one for found in scope.session.scalars(findings) for one in found.suspects}
        return [query.where(table.id.in_(sorted(suspects)[-SEARCHED:])).order_by(table.id.desc())]
    if wanted.sample:
        named = query.where(table.project_id == scope.project.id, table.sample == wanted.sample)
        return [named.order_by(table.id.desc())]
    if wanted.label or wanted.show == "labelled":
        return ClassNames(scope).walks(query, among, newest_first=True)
    owner = (table.device_id, device_id) if wanted.device else (table.project_id, scope.project.id)
    return [walk(query, owner, newest_first=True)]
