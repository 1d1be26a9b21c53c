"""Which of the planned requests are open now."""

from collections import Counter
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from functools import cache
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, Select, case, select, true, union

from driftnose.selection.requests import Request
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.lookups import is_excluded, of_devices, readings_by_id
from driftnose_service.core.samples import Siblings, is_answered
from driftnose_service.core.service import Scope
from driftnose_service.features.queue.schemas import Kind, RequestOut
from driftnose_service.storage.tables import (
    ClaimTable,
    DeviceTable,
    EpisodeTable,
    LabelTable,
    ReadingTable,
    RequestTable,
)

PEAK = "This is the strongest reading of an episode, and one answer covers all of it."
PAGE = 200  # planned requests whose samples are looked up together


def is_claimed(scope: Scope) -> ColumnElement[bool]:
    """For a query of readings."""
    leased = select(ClaimTable.reading_id).where(ClaimTable.expires_at > scope.now)
    return ReadingTable.id.in_(leased.correlate(None))


def is_askable(scope: Scope) -> ColumnElement[bool]:
    """For a query of readings: not skipped, its episode is open to an answer, its sample exists."""
    lifetime = scope.settings.lifetime
    fresh = ReadingTable.measured_at > scope.now - lifetime if lifetime else true()
    return _is_unanswered() & fresh


@cache
def _is_unanswered() -> ColumnElement[bool]:
    answered = _episode().where(EpisodeTable.answered_by.is_not(None)).exists()
    return ~ReadingTable.skipped & case(
        (ReadingTable.episode_id.is_(None), true()), else_=~answered
    )


@cache
def _episode() -> Select[int]:
    """For a query of readings: the episode, if one answer covers it."""
    own = (EpisodeTable.id == ReadingTable.episode_id) & ReadingTable.sample.is_(None)
    return select(EpisodeTable.id).where(own, EpisodeTable.coherent).correlate(ReadingTable)


def about_episodes(scope: Scope, planned: list[Request]) -> list[Request]:
    """A request within an episode becomes the one request for its strongest reading."""
    peak = _episode().with_only_columns(EpisodeTable.peak_reading).scalar_subquery()
    ids = [request.reading_id for request in planned]
    query = select(ReadingTable.id, peak).where(ReadingTable.id.in_(ids), peak.is_not(None))
    peaks = {row[0]: row[1] for row in scope.session.execute(query)}
    stored = readings_by_id(scope, list(peaks.values()))
    kept: dict[int, Request] = {}
    for request in planned:
        if (top := peaks.get(request.reading_id)) in stored:
            request = replace(request, reading_id=top, reason=f"{PEAK} {request.reason}")
        kept.setdefault(request.reading_id, request)
    return list(kept.values())


def open_requests(
    scope: Scope,
    device: str | None = None,
    kind: Kind | None = None,
    limit: int | None = None,
    everything: bool = False,
) -> list[RequestOut]:
    """Best first, with the devices taking turns, and the audits last."""
    classes = ClassNames(scope)
    with closing(_open(scope, classes, device, everything)) as found:
        of_kind = ((row, wanted) for row, wanted in found if kind in (None, row.kind))
        return [
            _describe(scope, row, wanted, row.guess and classes.today(row.guess))
            for row, wanted in islice(of_kind, limit)
        ]


def count_open(scope: Scope, device: str | None = None) -> Counter[tuple[int, Kind]]:
    """By the device's id and the kind. A sample counts on every device that asks for it."""
    found = _open(scope, ClassNames(scope), device, everything=False, per_device=True)
    return Counter((row.device_id, row.kind) for row, _ in found)


def _open(
    scope: Scope,
    classes: ClassNames,
    device: str | None,
    everything: bool,
    per_device: bool = False,
) -> Generator[tuple[Any, bool], None, None]:
    """Each open request's row, and whether it is wanted.

    One label covers a whole sample, and one visit covers a reference gas. So each sample or gas is
    listed once, or once `per_device`, and not while it is claimed or once it is answered.
    """
    visits, budget = scope.settings.request_style == "reference", scope.settings.daily_budget
    spent = _spent_today(scope, device) if budget is not None else Counter()

    def subject(row: Any) -> object:
        if visits:
            return row.device_id, row.guess
        return row.sample or ((row.episode,) if row.episode else row.reading_id)

    claimed = {subject(row) for row in scope.session.execute(_claimed(scope))}
    listed = set[tuple[object, object]]()
    with scope.session.execute(_planned(scope, device, everything)) as result:
        for rows in result.partitions(PAGE):
            answered = Siblings(scope, () if visits else rows, is_answered())
            for row in rows:
                key = (about := subject(row)), per_device and row.device_id
                if key in listed or about in claimed or answered.exist(row):
                    continue
                if visits and _visited(scope, classes, row):
                    continue
                listed.add(key)
                spent[row.device_id] += 1
                wanted = row.wanted and (budget is None or spent[row.device_id] <= budget)
                if wanted or everything:
                    yield row, wanted


def awaiting_answers(scope: Scope) -> set[int]:
    """The devices that have a reading of a sample that an expert is working on, audits aside."""
    query = _claimed(scope).where(ClaimTable.kind.is_distinct_from("audit"))
    claims = scope.session.execute(query).all()
    others = Siblings(scope, claims, ReadingTable.class_id.is_(None))
    return {row.device_id for claim in claims for row in (claim, *others.of(claim))}


def _planned(scope: Scope, device: str | None, everything: bool) -> Select[Any]:
    """The plan may be older than the last label, claim or exclusion, so each is checked here."""
    return _unlabelled_requests().where(
        of_devices(scope, RequestTable.device_id, device),
        is_askable(scope),
        ~is_claimed(scope),
        true() if everything else RequestTable.wanted,
    )


@cache
def _unlabelled_requests() -> Select[Any]:
    request, reading = RequestTable, ReadingTable
    columns: list[Any] = [
        *(request.reading_id, request.device_id, request.kind, request.reason, request.wanted),
        *(request.guess, reading.key, reading.sample, reading.measured_at, reading.details),
    ]
    return (
        select(*columns, DeviceTable.name.label("device"), _episode().label("episode"))
        .select_from(request)
        .join(reading, reading.id == request.reading_id)
        .join(DeviceTable, DeviceTable.id == request.device_id)
        .where(reading.class_id.is_(None), ~is_excluded())
        .order_by(request.wanted.desc(), request.kind.desc(), request.rank, request.reading_id)
    )


def _describe(scope: Scope, row: Any, wanted: bool, guess: str | None) -> RequestOut:
    lifetime, reason, gas = scope.settings.lifetime, row.reason, None
    if scope.settings.request_style == "reference":
        gas = guess
        what = f"reference {guess}" if guess else "each reference gas"
        reason = f"Give {row.device} {what}, and post the readings with their label. {reason}"
    return RequestOut(
        **{name: getattr(row, name) for name in ("reading_id", "kind", "device", "key", "sample")},
        reason=reason,
        wanted=wanted,
        episode_id=row.episode,
        guess=guess,
        reference_gas=gas,
        measured_at=row.measured_at,
        metadata=row.details,
        lapses_at=lifetime and row.measured_at + lifetime,
    )


def _claimed(scope: Scope) -> Select[Any]:
    columns: list[Any] = [ClaimTable.reading_id, ClaimTable.device_id, ClaimTable.guess]
    return (
        select(*columns, ReadingTable.sample, ReadingTable.measured_at, _episode().label("episode"))
        .join(ReadingTable, ClaimTable.reading_id == ReadingTable.id)
        .where(of_devices(scope, ClaimTable.device_id, None), ClaimTable.expires_at > scope.now)
        .where(~is_excluded())
    )


def _visited(scope: Scope, classes: ClassNames, row: Any) -> bool:
    """Whether the gas that this request asks for has been given to the nose since."""
    if not (gas := row.guess and classes.find(row.guess)):
        return False
    later = select(ReadingTable.id).where(
        ReadingTable.device_id == row.device_id,
        ReadingTable.measured_at >= row.measured_at,
        ReadingTable.id > row.reading_id,
    )
    return bool([*classes.search(later.limit(1), gas)])


def _spent_today(scope: Scope, device: str | None) -> Counter[int]:
    """By device, the requests that experts claimed or answered in the last 24 hours."""
    since = scope.now - timedelta(days=1)
    answered = select(LabelTable.device_id, LabelTable.reading_id).where(
        of_devices(scope, LabelTable.device_id, device), LabelTable.asked_at > since
    )
    claimed = select(ClaimTable.device_id, ClaimTable.reading_id).where(
        of_devices(scope, ClaimTable.device_id, device),
        ClaimTable.claimed_at > since,
        ClaimTable.expires_at > scope.now,
    )
    return Counter(device_id for device_id, _ in scope.session.execute(union(answered, claimed)))
