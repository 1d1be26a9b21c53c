"""Draw audits as readings arrive, and score the answers that those readings got."""

from sqlalchemy import delete, select, true

from driftnose.monitoring.accuracy import amount_scores, audited, estimate
from driftnose.monitoring.calibration import Calibration
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.lookups import is_excluded
from driftnose_service.core.service import Scope
from driftnose_service.storage.documents import AuditScores
from driftnose_service.storage.tables import DeviceTable, ReadingTable, RequestTable

MOST_OPEN = 10  # per device; older audits lapse, so they cannot pile up unanswered
SCORED = 100  # the latest answered audits
REASON = "Drawn at random, to measure how often this nose is right."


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


def request(scope: Scope, device: DeviceTable, ids: list[int]) -> None:
    scope.session.add_all(
        RequestTable(
            reading_id=reading,
            device_id=device.id,
            rank=0,
            kind="audit",
            reason=REASON,
            wanted=True,
        )
        for reading in ids[-MOST_OPEN:]
    )
    audits = select(RequestTable.reading_id).filter_by(device_id=device.id, kind="audit")
    lapsed = scope.session.scalars(
        audits.order_by(RequestTable.reading_id.desc()).offset(MOST_OPEN)
    )
    scope.session.execute(delete(RequestTable).where(RequestTable.reading_id.in_(lapsed.all())))


def answered(scope: Scope, device: DeviceTable, limit: int) -> list[tuple[ReadingTable, str, str]]:
    """The latest audits with their label and the answer they got on arrival, oldest first."""
    query = (
        select(ReadingTable)
        .where(ReadingTable.device_id == device.id, ReadingTable.audit.is_not(None))
        .where(ReadingTable.class_id.is_not(None), ~is_excluded())
        .where(ReadingTable.measured_at >= device.renewed_at if device.renewed_at else true())
        .order_by(ReadingTable.audit.desc())
    )
    classes = ClassNames(scope)
    return [
        (row, classes.get(row.class_id).name, classes.today(row.prediction["label"]))
        for row in reversed(scope.session.scalars(query.limit(limit)).all())
        if row.class_id and row.prediction
    ]


def score(scope: Scope, device: DeviceTable) -> None:
    name = scope.settings.background_class
    found = answered(scope, device, SCORED)
    rates = estimate(
        [(label, said) for _, label, said in found], name and ClassNames(scope).today(name)
    )
    gauged = [(row.amount, row.prediction and row.prediction.get("amount")) for row, _, _ in found]
    error, covered = amount_scores(
        [(true, said) for true, said in gauged if true is not None and said]
    )
    device.audit_scores = AuditScores(amount_error=error, amounts_covered=covered, **rates)
