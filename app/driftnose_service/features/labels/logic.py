from datetime import timedelta

from sqlalchemy import select

from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.errors import Conflict, Location, NotFound, TooLarge
from driftnose_service.core.lookups import (
    get_reading,
    get_readings,
    of_devices,
    readings_by_id,
    refuse_labelled,
)
from driftnose_service.core.service import Scope
from driftnose_service.features.labels.episodes import answer_episodes
from driftnose_service.features.labels.history import (
    Entry,
    amount_after,
    describe,
    histories,
    overruled,
    record,
)
from driftnose_service.features.labels.schemas import LabelIn, LabelsIn, LabelsOut, Skip, Withdrawal
from driftnose_service.features.labels.sharing import disagreeing, shared
from driftnose_service.storage.tables import EpisodeTable, LabelTable, ReadingTable

MOST_REACHED = 100_000  # readings that one request may label through sample names


def label(scope: Scope, body: LabelsIn) -> LabelsOut:
    classes, entries = ClassNames(scope), list[Entry]()
    # Load all in one query. Holding the list keeps them in the session's identity map.
    _loaded = readings_by_id(scope, [i.reading_id for i in body.labels if i.reading_id is not None])
    for position, item in enumerate(body.labels):
        at = ("labels", position)
        readings = readings_meant(scope, item, at)
        name = classes.ensure(item.label, (*at, "label"))
        entries += [
            Entry(r, "label", name, amount_after(classes, r, name, item), item.note)
            for r in readings
        ]
        check_reach(len(entries), at)
    return _answer(scope, entries, shared(scope, entries), body.expert)


def readings_meant(scope: Scope, item: LabelIn, at: Location) -> list[ReadingTable]:
    if item.episode_id is not None:
        own = of_devices(scope, EpisodeTable.device_id, None)
        peak = select(EpisodeTable.peak_reading).where(own, EpisodeTable.id == item.episode_id)
        if (reading_id := scope.session.scalar(peak)) is None:
            raise NotFound(f"this project has no episode {item.episode_id}", (*at, "episode_id"))
        return [get_reading(scope, reading_id, (*at, "episode_id"))]
    if item.reading_id is None:
        return _readings_of_sample(scope, item, at)
    return [get_reading(scope, item.reading_id, (*at, "reading_id"))]


def check_reach(readings: int, at: Location) -> None:
    if readings > MOST_REACHED:
        raise TooLarge(f"the labels so far reach over {MOST_REACHED:,} readings", at)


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


def _may_withdraw(scope: Scope, body: Withdrawal, past: list[LabelTable]) -> bool:
    """Whoever has answered a reading is taken to mean their own answer, unless they name one."""
    if body.label_ids is not None:
        return past[-1].id in body.named
    expert = body.expert or scope.caller.name
    own = [row for row in past if row.expert == expert and not row.with_reading]
    return not own or own[-1] is past[-1] or own[-1].action == "withdraw"


def _readings_of_sample(scope: Scope, item: LabelIn, at: Location) -> list[ReadingTable]:
    span = timedelta(hours=scope.settings.sample_span_hours)
    query = select(ReadingTable).filter_by(project_id=scope.project.id, sample=item.sample)
    if near := item.measured_near:
        query = query.where(ReadingTable.measured_at.between(near - span / 2, near + span / 2))
    readings = list(scope.session.scalars(query.order_by(ReadingTable.id).limit(MOST_REACHED + 1)))
    if not readings:
        when = f" within {span / 2} of {near.isoformat()}" if near else ""
        raise NotFound(f"no reading{when} has the sample name {item.sample!r}", (*at, "sample"))
    first, last = (pick(r.measured_at for r in readings) for pick in (min, max))
    if last - first > span:
        raise Conflict(
            f"{item.sample!r} is ambiguous, since it was used on {first:%Y-%m-%d} "
            f"and again on {last:%Y-%m-%d}; add measured_near, or label by reading_id",
            (*at, "sample"),
        )
    return readings
