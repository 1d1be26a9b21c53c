"""Pass the answer for one reading on to the other requests for its sample."""

from dataclasses import replace

from sqlalchemy import exists, func, select

from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.lookups import readings_by_id
from driftnose_service.core.samples import Siblings
from driftnose_service.core.service import Scope
from driftnose_service.features.labels.history import Entry
from driftnose_service.storage.lists import is_among
from driftnose_service.storage.tables import LabelTable, ReadingTable, RequestTable


def shared(scope: Scope, entries: list[Entry]) -> list[Entry]:
    """The entries for the samples' other readings that are asked for, or were answered this way.

    A name under which readings have different labels means no single substance, so a label is not
    passed on there. A withdrawal is passed on once the sample has no label of its own left.
    """
    if not (named := [entry for entry in entries if entry.reading.sample]):
        return []
    latest = select(func.max(LabelTable.id)).filter_by(reading_id=ReadingTable.id)
    last = LabelTable.id == latest.correlate(ReadingTable).scalar_subquery()
    via = select(LabelTable.via).where(last).correlate(ReadingTable).scalar_subquery()
    asked = exists().where(RequestTable.reading_id == ReadingTable.id, RequestTable.wanted)
    labelled = ReadingTable.class_id.is_not(None)
    readings, classes = [entry.reading for entry in named], ClassNames(scope)
    followers = Siblings(scope, readings, (~labelled & asked) | via.is_not(None))
    if not any(map(followers.exist, readings)):
        return []
    leaders = Siblings(scope, readings, labelled & via.is_(None))
    given = {entry.reading.id: entry.label and entry.label.name for entry in entries}

    passed: dict[int, Entry] = {}
    done: set[int] = set()
    for entry in named:
        if entry.reading.id in done:
            continue
        rows = [*followers.of(entry.reading), *leaders.of(entry.reading)]
        done.update(row.id for row in rows)
        own = {row.id: classes.name(row.class_id) for row in leaders.of(entry.reading)}
        own |= {row.id: given[row.id] for row in rows if row.id in given}
        if set(own.values()) - {None} <= {given[entry.reading.id]}:
            passed |= {row.id: entry for row in rows if row.id not in own}
    found = readings_by_id(scope, list(passed))
    copies = (replace(entry, reading=found[i], via=entry.reading.id) for i, entry in passed.items())
    return [entry for entry in copies if entry.differs(classes)]


def disagreeing(scope: Scope, entries: list[Entry]) -> list[int]:
    """After the entries are recorded, their samples' other readings that have another label."""
    named = {(e.reading.sample, e.label.name): e.reading for e in entries if e.label}
    others = ~is_among(ReadingTable.id, [entry.reading.id for entry in entries])
    labelled = Siblings(scope, named.values(), ReadingTable.class_id.is_not(None) & others)
    name_of = ClassNames(scope).name
    pairs = ((row, label) for (_, label), reading in named.items() for row in labelled.of(reading))
    return sorted({row.id for row, label in pairs if name_of(row.class_id) != label})
