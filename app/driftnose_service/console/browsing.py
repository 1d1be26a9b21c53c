"""The list of readings, newest first, under a filter."""

from heapq import nlargest
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field
from sqlalchemy import ColumnElement, false, select

from driftnose_service import limits
from driftnose_service.classes.names import ClassNames
from driftnose_service.console.labelling import is_blind
from driftnose_service.devices.lookup import devices_of
from driftnose_service.predictions.logic import describe
from driftnose_service.service import Scope
from driftnose_service.storage.tables import ClassTable, ReadingTable
from driftnose_service.web.fields import Name

A_PAGE = 50
SEARCHED = 5_000  # readings for one page, where no index serves the filter

Text = Annotated[Name | None, BeforeValidator(lambda value: value or None)]


class Filter(BaseModel):
    device: Text = None
    label: Text = None
    sample: Text = None
    show: Literal["", "labelled", "unlabelled", "suspect", "skipped"] = ""
    before: int = Field(limits.LARGEST_ID, ge=0, le=limits.LARGEST_ID)


def listing(scope: Scope, wanted: Filter) -> dict[str, Any]:
    table, classes, devices = ReadingTable, ClassNames(scope), devices_of(scope)
    chosen = [device for device in devices if wanted.device in (None, device.name)]
    suspects = {reading for device in chosen for reading in device.findings.get("suspects", ())}

    # The first condition is the one whose index is walked. The others are checked on the way.
    conditions: list[ColumnElement[bool]] = []
    if wanted.show == "suspect":
        conditions.append(table.id.in_(sorted(suspects)[-SEARCHED:]))
    if wanted.sample:
        conditions.append((table.project_id == scope.project.id) & (table.sample == wanted.sample))
    if wanted.label or wanted.show == "labelled":
        among = [*filter(None, [classes.find(wanted.label)])] if wanted.label else classes.current()
        carried = [row.id for row in classes.carried(*among)]
        if conditions or len(carried) == 1:
            conditions.append(table.class_id.in_(carried))
        else:
            conditions.append(table.id.in_(_latest_labelled(classes, among, wanted.before)))
    if wanted.device:
        conditions.append(table.device_id == chosen[0].id if chosen else false())
    walked, *checked = conditions or [table.project_id == scope.project.id]
    checked += {"unlabelled": [table.class_id.is_(None)], "skipped": [table.skipped.is_(True)]}.get(
        wanted.show, []
    )

    newest = select(table.id).where(walked, table.id < wanted.before).order_by(table.id.desc())
    ids, end = [], None
    with scope.session.execute(newest.add_columns(*checked).limit(SEARCHED)) as rows:
        for count, (reading_id, *holds) in enumerate(rows, start=1):
            ids += [reading_id] * all(holds)
            if len(ids) == A_PAGE or count == SEARCHED:
                end = reading_id
                break
    found = list(
        scope.session.scalars(select(table).where(table.id.in_(ids)).order_by(table.id.desc()))
    )
    return {
        "rows": describe(scope, found),
        "blind": {reading.id for reading in found if is_blind(reading)},
        "suspects": suspects,
        "next": end,
        "filter": wanted,
        "devices": [device.name for device in devices],
        "classes": [row.name for row in classes.current()],
    }


def _latest_labelled(classes: ClassNames, among: list[ClassTable], before: int) -> list[int]:
    query = select(ReadingTable.id).where(ReadingTable.id < before).order_by(ReadingTable.id.desc())
    return nlargest(SEARCHED, (i for (i,) in classes.search(query.limit(SEARCHED), *among)))
