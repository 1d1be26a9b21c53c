"""Draw audits as readings arrive, and score the answers that those readings got."""

from sqlalchemy import bindparam, delete, select

from driftnose.monitoring.accuracy import Audit, amount_scores, audited, estimate
from driftnose.monitoring.calibration import Calibration
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.lookups import is_excluded
from driftnose_service.core.service import Scope
from driftnose_service.storage.columns import EARLIEST
from driftnose_service.storage.documents import AuditScores
from driftnose_service.storage.tables import DeviceTable, EpisodeTable, ReadingTable, RequestTable
from driftnose_service.storage.walks import measured_since

MOST_OPEN = 10  # per device; older audits lapse, so they cannot pile up unanswered
SCORED = 100  # the latest answered audits
OF_EPISODES, OF_READINGS = -1, 0  # as ranks
REASONS = {
    OF_EPISODES: "The strongest reading of an episode, to measure how often alarms are right.",
    OF_READINGS: "Drawn at random, to measure how often this nose is right.",
}
_ANSWERED = (
    select(ReadingTable)
    .where(ReadingTable.device_id == bindparam("device"), ReadingTable.audit.is_not(None))
    .where(ReadingTable.class_id.is_not(None), ~is_excluded())
    .where(measured_since("since"))
    .order_by(ReadingTable.audit.desc())
    .limit(bindparam("limit"))
)


def draw(scope: Scope, device: DeviceTable, labels: list[str | None]) -> list[int]:
    """Which of the readings that are about to be stored will be scored, by position.

    One that brings its label is part of the calibration, and no audit, until the device has
    learned that class, and another or amounts, from labels of its own.
    """
    settings, first = scope.settings, device.reading_count
    if settings.request_style == "reference":  # the readings of a visit
        drawn = [position for position, label in enumerate(labels) if label]
    elif every := settings.audit_every:
        seed = f"{settings.seed}/{device.name}"
        drawn = [n - first for n in audited(first, len(labels), every, seed)]
    else:
        return []
    if not any(labels[position] for position in drawn):
        return drawn
    classes, calibration = ClassNames(scope), device.findings.calibration or Calibration()
    known = {classes.today(name) for name in calibration.classes}
    if len(known) < 2 and not calibration.amounts:
        known.clear()
    return [n for n in drawn if not (label := labels[n]) or classes.today(label) in known]


def request(scope: Scope, device: DeviceTable, ids: list[int], rank: int = OF_READINGS) -> None:
    """Episodes take up to half of the open audits, however many readings are drawn."""
    common = {"device_id": device.id, "rank": rank, "kind": "audit", "wanted": True}
    scope.session.add_all(
        RequestTable(reading_id=i, reason=REASONS[rank], **common) for i in ids[-MOST_OPEN:]
    )
    query = select(RequestTable.reading_id, RequestTable.rank).filter_by(
        device_id=device.id, kind="audit"
    )
    audits = scope.session.execute(query.order_by(RequestTable.reading_id.desc())).all()
    episodes, others = ([i for i, r in audits if r == kind] for kind in (OF_EPISODES, OF_READINGS))
    kept = [*episodes[: MOST_OPEN // 2], *others][:MOST_OPEN]
    lapsed = [reading_id for reading_id, _ in audits if reading_id not in kept]
    scope.session.execute(delete(RequestTable).where(RequestTable.reading_id.in_(lapsed)))


def request_episode(scope: Scope, device: DeviceTable, episode: EpisodeTable) -> None:
    """Audit an episode that has ended, by its strongest reading. Random draws seldom meet one."""
    settings, peak = scope.settings, scope.session.get(ReadingTable, episode.peak_reading)
    if not (settings.audit_every and settings.request_style == "sample" and episode.coherent):
        return
    if peak and not episode.answered_by:
        peak.audit = peak.audit or device.reading_count
        planned = scope.session.get(RequestTable, peak.id)
        if not (planned and planned.wanted and planned.kind == "learn"):
            scope.session.execute(delete(RequestTable).filter_by(reading_id=peak.id))
            request(scope, device, [peak.id], OF_EPISODES)


def answered(scope: Scope, device: DeviceTable, limit: int) -> list[tuple[ReadingTable, str, str]]:
    """The latest audits with their label and the answer they got on arrival, oldest first."""
    values = {"device": device.id, "since": device.renewed_at or EARLIEST, "limit": limit}
    if not (rows := scope.session.scalars(_ANSWERED, values).all()):
        return []
    classes = ClassNames(scope)
    return [
        (row, classes.get(row.class_id).name, classes.today(row.prediction["label"]))
        for row in reversed(rows)
        if row.class_id and row.prediction
    ]


def score(scope: Scope, device: DeviceTable) -> None:
    name = scope.settings.background_class
    found = answered(scope, device, SCORED)
    audits = [Audit(label, said, row.episode_id is not None) for row, label, said in found]
    share = device.tracking.readings / device.reading_count if device.tracking else 0
    rates = estimate(audits, name and ClassNames(scope).today(name), share)
    gauged = [(row.amount, row.prediction and row.prediction.get("amount")) for row, _, _ in found]
    error, covered = amount_scores(
        [(true, said) for true, said in gauged if true is not None and said]
    )
    device.audit_scores = AuditScores(amount_error=error, amounts_covered=covered, **rates)
