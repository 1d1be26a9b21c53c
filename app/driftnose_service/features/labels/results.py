"""A lab's result sheet: label what matches, and list what does not."""

import hashlib

from driftnose.readings import fold
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.errors import Conflict, NotFound
from driftnose_service.core.service import Scope
from driftnose_service.features.labels.history import Entry, histories, overruled, record
from driftnose_service.features.labels.logic import check_reach, readings_meant
from driftnose_service.features.labels.schemas import ResultsIn, ResultsOut, Unmatched
from driftnose_service.features.labels.sharing import shared
from driftnose_service.storage.tables import LabelTable


def apply(scope: Scope, body: ResultsIn) -> ResultsOut:
    """The same sheet again adds nothing, and no sheet brings back what an expert has corrected."""
    content = [(row.reading_id, row.sample, fold(row.label)) for row in body.labels]
    source = f"result sheet {hashlib.sha256(repr(content).encode()).hexdigest()[:12]}"
    classes, entries, reached = ClassNames(scope), dict[int, Entry](), 0
    unmatched, corrected = list[Unmatched](), list[Unmatched]()
    with scope.session.begin_nested() as savepoint:
        for position, row in enumerate(body.labels):
            at = ("labels", position)
            try:
                readings = readings_meant(scope, row, at)
            except (NotFound, Conflict) as error:
                unmatched.append(Unmatched(position=position, cause=error.cause))
                continue
            check_reach(reached := reached + len(readings), at)
            label = classes.ensure(row.label, (*at, "label"))
            differing = [r for r in readings if classes.name(r.class_id) != label.name]
            past = histories(scope, [reading.id for reading in differing])
            if cause := _correction(classes, list(past.values()), label.name):
                corrected.append(Unmatched(position=position, cause=cause))
                continue
            entries |= {
                reading.id: Entry(reading, "label", label, row.note, source=source)
                for reading in differing
                if all(entry.source != source for entry in past[reading.id])
            }
        own = list(entries.values())
        replaced = overruled(scope, own, None)
        count = len(record(scope, [*own, *shared(scope, own)], body.expert))
        if body.dry_run:
            savepoint.rollback()
    return ResultsOut(
        labelled_readings=count, unmatched=unmatched, corrected=corrected, overruled=replaced
    )


def _correction(classes: ClassNames, pasts: list[list[LabelTable]], label: str) -> str | None:
    """In words, how an expert replaced or withdrew this label on one of these readings."""
    for past in pasts:
        given = False
        for entry in past:
            name = classes.name(entry.class_id)
            if given and name != label and not entry.source and not entry.with_reading:
                done = f"changed {label} to {name}" if name else f"withdrew {label}"
                return f"{entry.expert or 'an expert'} {done} on {entry.created_at:%Y-%m-%d}"
            given |= name == label
    return None
