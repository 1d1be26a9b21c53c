"""A lab's result sheet: label what matches, and list what does not."""

import hashlib

from driftnose.readings import fold
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.errors import Conflict, NotFound
from driftnose_service.core.service import Scope
from driftnose_service.features.labels.episodes import answer_episodes
from driftnose_service.features.labels.history import (
    Entry,
    Past,
    amount_after,
    histories,
    overruled,
    record,
)
from driftnose_service.features.labels.schemas import ResultsIn, ResultsOut, Unmatched
from driftnose_service.features.labels.sharing import shared
from driftnose_service.features.labels.targets import Targets, check_reach


def apply(scope: Scope, body: ResultsIn) -> ResultsOut:
    """The same sheet again adds nothing, and no sheet brings back what an expert has corrected."""
    content: list[object] = [(row.reading_id, row.sample, fold(row.label)) for row in body.labels]
    content += [(n, row.amount) for n, row in enumerate(body.labels) if row.amount is not None]
    source = f"result sheet {hashlib.sha256(repr(content).encode()).hexdigest()[:12]}"
    with scope.session.begin_nested() as savepoint:
        classes, entries, corrected = ClassNames(scope), dict[int, Entry](), list[Unmatched]()
        changes, unmatched = _changes(scope, classes, body, source)
        past = histories(scope, list({e.reading.id for own in changes.values() for e in own}))
        for position, own in changes.items():
            pasts, label = [past[entry.reading.id] for entry in own], own[0].label
            assert label
            if cause := _correction(classes, pasts, label.name, body.labels[position].amount):
                corrected.append(Unmatched(position=position, cause=cause))
                continue
            entries |= {
                entry.reading.id: entry
                for entry in own
                if all(earlier.source != source for earlier in past[entry.reading.id])
            }
        own = list(entries.values())
        replaced = overruled(scope, own, None)
        count = len(
            record(scope, [*own, *shared(scope, own), *answer_episodes(scope, own)], body.expert)
        )
        if body.dry_run:
            savepoint.rollback()
    return ResultsOut(
        labelled_readings=count, unmatched=unmatched, corrected=corrected, overruled=replaced
    )


def _changes(
    scope: Scope, classes: ClassNames, body: ResultsIn, source: str
) -> tuple[dict[int, list[Entry]], list[Unmatched]]:
    """By its position, what each row would change. Beside that, the rows that match nothing."""
    targets, changes, unmatched, reached = Targets(scope, body.labels), {}, [], 0
    for position, row in enumerate(body.labels):
        at = ("labels", position)
        try:
            readings = targets.of(row, at)
        except (NotFound, Conflict) as error:
            unmatched.append(Unmatched(position=position, cause=error.cause))
            continue
        check_reach(reached := reached + len(readings), at)
        label = classes.ensure(row.label, (*at, "label"))
        news = (
            Entry(r, "label", label, amount_after(classes, r, label, row), row.note, source=source)
            for r in readings
        )
        if differing := [entry for entry in news if entry.differs(classes)]:
            changes[position] = differing
    return changes, unmatched


def _correction(
    classes: ClassNames, pasts: list[list[Past]], label: str, amount: float | None
) -> str | None:
    """In words, how an expert replaced or withdrew this answer on one of these readings."""
    for past in pasts:
        given = False
        for entry in past:
            name = classes.name(entry.class_id)
            agrees = name == label and amount in (None, entry.amount)
            if given and not agrees and not entry.source and not entry.with_reading:
                was, now = _worded(label, amount), name and _worded(name, entry.amount)
                done = f"changed {was} to {now}" if now else f"withdrew {was}"
                return f"{entry.expert or 'an expert'} {done} on {entry.created_at:%Y-%m-%d}"
            given |= agrees
    return None


def _worded(label: str, amount: float | None) -> str:
    return label if amount is None else f"{label} ({amount:g})"
