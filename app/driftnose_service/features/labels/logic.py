from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.errors import Conflict
from driftnose_service.core.lookups import get_readings, refuse_labelled
from driftnose_service.core.service import Scope
from driftnose_service.features.labels.episodes import answer_episodes
from driftnose_service.features.labels.history import (
    Entry,
    Past,
    amount_after,
    describe,
    histories,
    overruled,
    record,
)
from driftnose_service.features.labels.schemas import LabelsIn, LabelsOut, Skip, Withdrawal
from driftnose_service.features.labels.sharing import disagreeing, shared
from driftnose_service.features.labels.targets import Targets, check_reach


def label(scope: Scope, body: LabelsIn) -> LabelsOut:
    classes, targets, entries = ClassNames(scope), Targets(scope, body.labels), list[Entry]()
    for position, item in enumerate(body.labels):
        at = ("labels", position)
        readings = targets.of(item, at)
        name = classes.ensure(item.label, (*at, "label"))
        entries += [
            Entry(r, "label", name, amount_after(classes, r, name, item), item.note)
            for r in readings
        ]
        check_reach(len(entries), at)
    return _answer(scope, entries, shared(scope, entries), body.expert)


def withdraw(scope: Scope, body: Withdrawal) -> LabelsOut:
    readings = get_readings(scope, body.reading_ids)
    past = histories(scope, body.reading_ids)
    for position, reading in enumerate(readings):
        if reading.class_id is None and not reading.skipped:
            raise Conflict(f"reading {reading.id} has no label or skip", ("reading_ids", position))
        if not _may_withdraw(scope, body, past[reading.id]):
            latest = past[reading.id][-1]
            raise Conflict(
                f"{latest.expert or 'someone else'} has answered for reading {reading.id} since; "
                f"to withdraw that answer, give {latest.id} in label_ids",
                ("reading_ids", position),
            )
    entries = [Entry(reading, "withdraw", note=body.note) for reading in readings]
    return _answer(scope, entries, shared(scope, entries), body.expert)


def skip(scope: Scope, body: Skip) -> LabelsOut:
    readings = get_readings(scope, body.reading_ids)
    refuse_labelled(readings)
    entries = [Entry(reading, "skip", note=body.reason) for reading in readings]
    return _answer(scope, entries, [], body.expert)


def _answer(
    scope: Scope, own: list[Entry], passed_on: list[Entry], expert: str | None
) -> LabelsOut:
    passed_on = [*passed_on, *answer_episodes(scope, own)]
    replaced = overruled(scope, own, expert or scope.caller.name)
    rows = record(scope, [*own, *passed_on], expert)
    return LabelsOut(
        labels=describe(scope, rows[: len(own)]),
        also_reached=[entry.reading.id for entry in passed_on],
        overruled=replaced,
        disagreeing=disagreeing(scope, own),
    )


def _may_withdraw(scope: Scope, body: Withdrawal, past: list[Past]) -> bool:
    """Whoever has answered a reading is taken to mean their own answer, unless they name one."""
    if body.label_ids is not None:
        return past[-1].id in body.named
    expert = body.expert or scope.caller.name
    own = [row for row in past if row.expert == expert and not row.with_reading]
    return not own or own[-1] is past[-1] or own[-1].action == "withdraw"
