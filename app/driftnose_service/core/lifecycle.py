"""Every change to a device's revisions, schedule and served version. No other module makes one.

    behind ──(its deadline passes)──► due ──begin_refresh──► under way ──finish_refresh──► current
      ▲                                ▲                         │                            │
      │                                └─ discard_refresh, ──────┘                            │
      │                                   fail_refresh                                        │
      └────── readings_arrived, inputs_changed, learning_corrected, refresh_requested ────────┘

`revision` counts the changes that matter to learning, and the device is behind while
`learned_revision` is lower. The database alone says which devices are due, so nothing is lost with
a process. A due device whose new readings need no fit skips `under way`, by `finish_glance`.
`epoch` counts publishes and rollbacks: a refresh that began under another is discarded.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import zip_longest
from typing import Literal, NamedTuple

from sqlalchemy import bindparam, func, literal, select, update

from driftnose_service.core.service import Scope, Service
from driftnose_service.storage.columns import Moment
from driftnose_service.storage.documents import Findings, Outcome
from driftnose_service.storage.tables import DeviceTable, ProjectTable

ERROR_LENGTH = 1000
FIT_HOLDS = timedelta(hours=1)  # steady readings wait no longer than this for their fit
# So late, a worker postpones the least needed fits, and all that can wait.
BEHIND, FAR_BEHIND = timedelta(seconds=30), timedelta(seconds=150)

Cause = Literal[
    "new labels",
    "a correction",
    "an exclusion",
    "a lifted exclusion",
    "a rollback",
    "a lifted pin",
    "a replaced sensor",
    "a moved or rebuilt device",
    "merged or renamed classes",
    "changed settings",
]


_IS_DUE = DeviceTable.due_at <= bindparam("now")
_WAITING = (
    select(ProjectTable.id, ProjectTable.name)
    .join(DeviceTable)
    .where(ProjectTable.id.in_(select(DeviceTable.project_id).where(_IS_DUE)))
    .where(ProjectTable.name.not_in(bindparam("busy")))
    .group_by(ProjectTable.id)
    .order_by(func.max(DeviceTable.refreshed_at).nulls_first(), ProjectTable.id)
    .limit(bindparam("each"))
)
_OVERDUE = (
    select(DeviceTable.name, DeviceTable.due_at)
    .where(_IS_DUE, DeviceTable.project_id == bindparam("project"))
    .order_by(DeviceTable.due_at)
    .limit(bindparam("each"))
)
_DUE = _OVERDUE.where(DeviceTable.urgent), _OVERDUE


class Due(NamedTuple):
    project: str
    device: str
    since: datetime | None


class Start(NamedTuple):
    """The device's state when a refresh began."""

    at: datetime
    revision: int
    basis: tuple[str, int, int]

    @classmethod
    def of(cls, scope: Scope, device: DeviceTable) -> "Start":
        """`basis` changes on a publish, a rollback or a restore, or if the device is recreated."""
        return cls(scope.now, device.revision, (scope.project.stamp, device.id, device.epoch))


def is_behind(device: DeviceTable) -> bool:
    return device.learned_revision < device.revision


def due_devices(
    service: Service, each: int, busy: Collection[str] = (), projects: int | None = None
) -> list[Due]:
    """Up to `each` urgent and `each` overdue devices, of the projects that have waited longest.

    Projects take turns, and so do a project's urgent devices and its longest overdue.
    """
    values = {"now": service.clock(), "busy": list(busy), "each": each}
    queues = []
    with service.database.read() as session:
        execute = session.connection().execute
        for project_id, project in execute(_WAITING, values | {"each": projects or each}).all():
            kinds = [execute(query, values | {"project": project_id}) for query in _DUE]
            queues.append(_in_turns([Due(project, *row) for row in rows] for rows in kinds))
    return _in_turns(queues)[: 2 * each]


def _in_turns(queues: Iterable[list[Due]]) -> list[Due]:
    return list(dict.fromkeys(due for turn in zip_longest(*queues) for due in turn if due))


def readings_arrived(scope: Scope, device: DeviceTable) -> None:
    """Schedule the periodic refresh, or an early one if the device has never been refreshed."""
    config = scope.service.config
    wait = config.refresh_interval_seconds if device.refreshed_at else config.label_delay_seconds
    _fall_behind(scope, device, wait)


def inputs_changed(scope: Scope, device: DeviceTable, cause: Cause | None = None) -> None:
    """Schedule an urgent refresh. `cause` is for the next version to give as its reason."""
    _fall_behind(scope, device, scope.service.config.label_delay_seconds)
    device.urgent, device.changed_revision = True, device.revision
    if cause:
        device.causes = {**(device.causes or {}), cause: device.revision}


def learning_corrected(scope: Scope, device: DeviceTable, cause: Cause) -> None:
    """Record a correction, so that the gate does not prefer a model trained before it."""
    inputs_changed(scope, device, cause)
    device.corrected_revision = device.revision


def project_labels_changed(scope: Scope) -> None:
    """Flag all devices for their next refresh, and schedule one for those without a model."""
    devices = update(DeviceTable).filter_by(project_id=scope.project.id)
    soon = literal(scope.now + timedelta(seconds=scope.service.config.label_delay_seconds), Moment)
    waiting = devices.filter_by(served_version=None, due_at=None)
    for change in (
        devices.filter_by(fleet_changed=False).values(fleet_changed=True),
        waiting.values(revision=DeviceTable.revision + 1, due_at=soon),
    ):
        scope.session.execute(change, execution_options={"synchronize_session": "fetch"})


def refresh_requested(scope: Scope, device: DeviceTable) -> None:
    """Make the device due at once, if a refresh could change anything."""
    postponed = device.due_at and device.refit_at and device.refit_at <= scope.now
    if (
        is_behind(device)
        or is_due(scope, device)
        or device.fleet_changed
        or device.error
        or postponed
    ):
        _make_due_now(scope, device)


def only_readings_came(device: DeviceTable) -> bool:
    """Since the last refresh, which succeeded, and whose model is the one that is served."""
    return device.changed_revision <= device.learned_revision and not (
        device.error or device.pinned
    )


def fit_holds(scope: Scope, device: DeviceTable) -> bool:
    """Whether neither time nor another device's label calls for a new fit."""
    return bool(device.refit_at and scope.now < device.refit_at and not device.fleet_changed)


def can_wait(scope: Scope, device: DeviceTable, need: float) -> bool:
    """Whether the worker is too late to afford a fit of this need, and nobody is waiting for it.

    The later it is, the greater the need that it passes over, so its time goes to the neediest.
    """
    if need >= 1 or device.urgent or not device.due_at:
        return False
    return scope.now - device.due_at > BEHIND + need * (FAR_BEHIND - BEHIND)


def finish_glance(scope: Scope, device: DeviceTable, start: Start, steady: bool) -> None:
    """The fit stays on the schedule: for when the last one expires, or else for the next turn."""
    if not is_due(scope, device):  # another worker has begun a fit
        return
    _mark_refreshed(scope, device, start)
    if not steady:
        device.refit_at = scope.now
    if is_behind(device) and device.urgent:  # more has come, and it stays due
        return
    device.urgent = False
    device.due_at = device.refit_at if steady and not is_behind(device) else _next_turn(scope)


def begin_refresh(scope: Scope, device: DeviceTable) -> bool:
    """False if the device is not due. Else postpone its deadline, so that a crash is retried."""
    if not is_due(scope, device):
        return False
    device.due_at, device.refit_at = _next_turn(scope), None
    device.urgent = device.fleet_changed = False
    return True


def is_overtaken(scope: Scope, device: DeviceTable, start: Start) -> bool:
    return Start.of(scope, device).basis != start.basis


def discard_refresh(scope: Scope, device: DeviceTable, start: Start) -> None:
    if device.learned_revision < start.revision:
        _make_due_now(scope, device)


def fail_refresh(device: DeviceTable, revision: int, error: Exception) -> None:
    device.error = f"{type(error).__name__}: {error}"[:ERROR_LENGTH].replace("\0", "")
    device.failed_revision = revision


def version_made(device: DeviceTable, version: int | None, outcome: Outcome, digest: str) -> None:
    """`version` is None if there was no label to make one from."""
    device.outcome, device.evidence_digest = outcome, digest
    if outcome.verdict == "passed" or (version is None and not device.pinned):
        device.served_version = version


def finish_refresh(
    scope: Scope, device: DeviceTable, start: Start, next_due: datetime | None
) -> None:
    _mark_refreshed(scope, device, start)
    device.epoch, device.error = device.epoch + 1, None
    device.refit_at = min(filter(None, (next_due, scope.now + FIT_HOLDS)))
    if not is_behind(device):
        device.due_at = next_due


def serve(device: DeviceTable, version: int) -> None:
    device.served_version, device.epoch = version, device.epoch + 1


def rolled_back(scope: Scope, device: DeviceTable) -> None:
    """Schedule a refresh of the findings and the queue. The gate may compare with the version."""
    device.findings = replace(device.findings, contradicting=[], suspects=[])
    inputs_changed(scope, device, "a rollback")
    project_labels_changed(scope)


def pin(device: DeviceTable) -> None:
    device.pinned = True


def unpin(scope: Scope, device: DeviceTable) -> None:
    """If the pin held a version back, schedule a refresh to make a new one."""
    if device.pinned and device.outcome and device.outcome.verdict == "pinned":
        device.evidence_digest = None
        inputs_changed(scope, device, "a lifted pin")
    device.pinned = False


def start_afresh(scope: Scope, device: DeviceTable) -> None:
    """Drop the served model and the findings, because the device's features have changed."""
    device.served_version = device.evidence_digest = None
    device.findings = Findings()
    learning_corrected(scope, device, "changed settings")


def is_due(scope: Scope, device: DeviceTable) -> bool:
    return device.due_at is not None and device.due_at <= scope.now


def _mark_refreshed(scope: Scope, device: DeviceTable, start: Start) -> None:
    device.learned_revision = max(device.learned_revision, start.revision)
    device.refreshed_at, device.refresh_seconds = scope.now, (scope.now - start.at).total_seconds()


def _next_turn(scope: Scope) -> datetime:
    return scope.now + timedelta(seconds=scope.service.config.refresh_interval_seconds)


def _make_due_now(scope: Scope, device: DeviceTable) -> None:
    _fall_behind(scope, device, 0)
    device.urgent = True


def _fall_behind(scope: Scope, device: DeviceTable, seconds: float) -> None:
    """Count a change. An earlier deadline is kept, so a burst cannot postpone the refresh."""
    deadline = scope.now + timedelta(seconds=seconds)
    device.revision += 1
    device.due_at = min(device.due_at or deadline, deadline)
