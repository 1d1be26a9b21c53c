"""Store the outcome of a refresh in one conditional transaction."""

from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import get_args

from sqlalchemy import bindparam, delete, func, select

from driftnose.bundle import Bundle, pack
from driftnose.learner import Learner, Step
from driftnose.model import Model
from driftnose.readings import Readings
from driftnose_service.core import lifecycle
from driftnose_service.core.lifecycle import Cause
from driftnose_service.core.service import Scope
from driftnose_service.features.devices.health import record_findings, silent_from
from driftnose_service.features.devices.sensors import rig_of
from driftnose_service.features.queue import audits
from driftnose_service.features.queue.requests import about_episodes
from driftnose_service.features.versions.pruning import keep_last_before, prune
from driftnose_service.features.versions.setting_aside import Marks
from driftnose_service.jobs.refresh import states
from driftnose_service.storage.bulk import insert_whole
from driftnose_service.storage.columns import Id
from driftnose_service.storage.documents import Outcome, VerdictName
from driftnose_service.storage.tables import (
    ClaimTable,
    DeviceTable,
    Json,
    ReadingTable,
    RequestTable,
    VersionTable,
)

NO_LABELS = Outcome("no labels", ("No reading has a label to learn from.",))
LAPSE_GRACE = timedelta(seconds=1)  # lets lapses that lie close together share one refresh

_REQUESTS = RequestTable.metadata.tables[RequestTable.__tablename__]
_DEVICE = bindparam("device", type_=Id)
_DROP_PLAN = delete(RequestTable).filter_by(device_id=_DEVICE, kind="learn")
_LAST_VERSION = (
    select(VersionTable.revision, VersionTable.card)
    .filter_by(device_id=_DEVICE)
    .order_by(VersionTable.id.desc())
    .limit(1)
)
_NEXT_LEASE_END = select(func.min(ClaimTable.expires_at)).where(
    ClaimTable.device_id == _DEVICE, ClaimTable.expires_at > bindparam("after")
)


@dataclass(frozen=True)
class Snapshot:
    """What a refresh set out from."""

    start: lifecycle.Start
    marks: Marks
    learner: Learner
    state: Bundle
    readings: Readings
    met: Bundle  # kept with the state: the lifted exclusions, the rebuild and the holes in its ids
    digest: str
    causes: Json
    reading_count: int
    rival: Model | None = None  # the served model, unless it learned something since taken back


def publish(scope: Scope, device: DeviceTable, snapshot: Snapshot, step: Step) -> None:
    start = snapshot.start
    if lifecycle.is_overtaken(scope, device, start):
        return lifecycle.discard_refresh(scope, device, start)
    state = pack({**step.state, **snapshot.met})
    if disputed := step.health.contradicting:
        keep_last_before(scope, device, VersionTable.last_reading < min(disputed))
    if snapshot.digest != device.evidence_digest:
        _add_version(scope, device, snapshot, step, state)
    states.store(scope, device, state)
    _replace_requests(scope, device, step)
    audits.score(scope, device)
    if snapshot.learner.rig == rig_of(scope, device):  # else the sensors have other names by now
        corrected = device.corrected_revision > device.learned_revision
        record_findings(scope, device, step, corrected)
    lifecycle.finish_refresh(scope, device, start, _next_lapse(scope, device, start.at))


def _add_version(
    scope: Scope, device: DeviceTable, snapshot: Snapshot, step: Step, state: bytes
) -> None:
    if step.model is None or step.verdict is None:
        return lifecycle.version_made(device, None, NO_LABELS, snapshot.digest)
    version = VersionTable(
        device_id=device.id,
        revision=snapshot.start.revision,
        created_at=scope.now,
        **snapshot.marks._asdict(),
        passed=step.verdict.passed,
        card={
            "reason": _reason(scope, device, snapshot),
            "classes": step.model.classes,
            "learned_from": step.report
            | {"readings": snapshot.reading_count, "label_changes": device.label_count},
            "settings": asdict(snapshot.learner.settings),
            "reasons": step.verdict.reasons,
        },
        model=step.model.to_bytes(),
        state=state,
    )
    scope.session.add(version)
    scope.session.flush()
    verdict: VerdictName = (
        "refused" if not version.passed else "pinned" if device.pinned else "passed"
    )
    lifecycle.version_made(
        device, version.id, Outcome(verdict, step.verdict.reasons), snapshot.digest
    )
    prune(scope, device)


def _reason(scope: Scope, device: DeviceTable, snapshot: Snapshot) -> str:
    if (last := scope.session.execute(_LAST_VERSION, {"device": device.id}).first()) is None:
        return "the device's first model"
    causes = [cause for cause in get_args(Cause) if snapshot.causes.get(cause, 0) > last.revision]
    if snapshot.reading_count > last.card["learned_from"]["readings"]:
        causes.append("new readings")
    return ", ".join(causes) or "changes to other devices' labels"


def _replace_requests(scope: Scope, device: DeviceTable, step: Step) -> None:
    scope.session.connection().execute(_DROP_PLAN, {"device": device.id})
    common = {"device_id": device.id, "kind": "learn"}
    planned = step.requests
    if device.tracking:
        planned = about_episodes(scope, planned)
        wanted = RequestTable.reading_id.in_([one.reading_id for one in planned if one.wanted])
        scope.session.execute(delete(RequestTable).where(wanted))  # its answer serves the audit too
        audited = set(
            scope.session.scalars(select(RequestTable.reading_id).filter_by(device_id=device.id))
        )
        planned = [request for request in planned if request.reading_id not in audited]
    if rows := [vars(request) | common | {"rank": n} for n, request in enumerate(planned)]:
        insert_whole(scope.session.connection(), _REQUESTS, rows)


def _next_lapse(scope: Scope, device: DeviceTable, planned_at: datetime) -> datetime | None:
    """When time alone changes something: a lease or a sample's lifetime ends, or silence falls."""
    lease = scope.session.scalar(_NEXT_LEASE_END, {"device": device.id, "after": planned_at})
    moments = [lease] if lease else []
    if (silence := silent_from(scope, device)) > scope.now:
        moments.append(silence)
    if lifetime := scope.settings.lifetime:
        oldest = scope.session.scalar(
            select(func.min(ReadingTable.measured_at))
            .join(RequestTable, RequestTable.reading_id == ReadingTable.id)
            .where(RequestTable.device_id == device.id, RequestTable.wanted)
            .where(RequestTable.kind == "learn")
        )
        moments += [oldest + lifetime + LAPSE_GRACE] if oldest else []
    return min(moments, default=None)
