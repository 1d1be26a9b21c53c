"""Refresh devices. Those that need a fit are loaded, learn with no lock held, and publish."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from sqlalchemy import bindparam, func, select

from driftnose.learner import Learner
from driftnose_service.core import lifecycle
from driftnose_service.core.errors import NotFound
from driftnose_service.core.lookups import find_device, get_device
from driftnose_service.core.service import Scope, Service
from driftnose_service.features.devices.sensors import rig_of
from driftnose_service.features.predictions.serving import inherited_version, load_version
from driftnose_service.features.versions.setting_aside import Marks
from driftnose_service.jobs.refresh import evidence, states
from driftnose_service.jobs.refresh.glance import Glance, glance_at, record
from driftnose_service.jobs.refresh.history import StoredHistory
from driftnose_service.jobs.refresh.publish import Snapshot, publish
from driftnose_service.storage.database import OUTAGES
from driftnose_service.storage.tables import DeviceTable, ExclusionTable, VersionTable

FITS = 2  # in one call, so that an awaited device and an overdue one each get a turn

_LIFTS = select(func.count(ExclusionTable.lifted_at)).filter_by(device_id=bindparam("device"))
_SOUND_SERVED = (
    select(VersionTable.id)
    .join(DeviceTable, DeviceTable.served_version == VersionTable.id)
    .where(DeviceTable.id == bindparam("device"))
    .where(VersionTable.revision >= DeviceTable.corrected_revision)
)

logger = logging.getLogger(__name__)


def refresh_devices(service: Service, project: str, names: Sequence[str]) -> None:
    """Refresh the first of these devices: as many as need no fit, and up to FITS that need one.

    Safe to lose, and safe to run twice at once. A failure is recorded on the device.
    """
    glances, unsteady = list[Glance](), list[str]()
    with suppress(NotFound):  # the project was deleted meanwhile
        with service.read(project) as scope:
            for name in names:
                if len(unsteady) < FITS and (device := find_device(scope, name)):
                    if glance := _glance(scope, device):
                        glances.append(glance)
                    else:
                        unsteady.append(name)
        if glances:
            with service.write(project) as scope:
                for glance in glances:
                    record(scope, glance)
    for name in unsteady:
        with suppress(NotFound):
            _fit(service, project, name)


def _glance(scope: Scope, device: DeviceTable) -> Glance | None:
    try:
        return glance_at(scope, device)
    except OUTAGES:
        raise
    except Exception:  # such as a damaged state, which the fit then meets and records
        logger.exception("the glance at %s/%s failed", scope.project.name, device.name)
        return None


def _fit(service: Service, project: str, name: str) -> None:
    with service.write(project) as scope:
        device = get_device(scope, name)
        if not lifecycle.begin_refresh(scope, device):
            return
        marks = Marks.at(scope)
    try:
        with service.read(project) as scope:
            snapshot = _load(scope, get_device(scope, name), marks)
        step = snapshot.learner.step(snapshot.readings, snapshot.state, snapshot.rival)
        with service.write(project) as scope:
            publish(scope, get_device(scope, name), snapshot, step)
    except (NotFound, *OUTAGES):
        raise
    except Exception as error:
        logger.exception("the refresh of %s/%s failed", project, name)
        with service.write(project) as scope:
            lifecycle.fail_refresh(get_device(scope, name), device.revision, error)


def _load(scope: Scope, device: DeviceTable, marks: Marks) -> Snapshot:
    network = {"device": scope.service.config.torch_device}
    learner = Learner(scope.settings.for_learner(), network, rig_of(scope, device))
    state, of_device = states.of_device(scope, device), {"device": device.id}
    renewed = device.renewed_at and device.renewed_at.timestamp()
    met = {"lifted": scope.session.scalar(_LIFTS, of_device) or 0, "renewed": renewed}
    if met["lifted"] != state.get("lifted", 0):
        state = learner.method.rewound(state)
    if renewed != state.get("renewed"):  # it starts from its former self, as from another device
        state = learner.method.inherited(state)
    if device.served_version is None and (elder := inherited_version(scope)):
        state = {**state, **learner.method.inherited(states.of_version(scope, elder))}
    # Only a correction can bring a reading back into a span that was found to have none.
    known = state.get("holes", {}).get(str(device.corrected_revision), ())
    history, needs = StoredHistory(scope, device, known), learner.method.needs(state)
    holes = history.holes(needs.recent, marks.last_reading) if device.corrected_revision else []
    snapshot = Snapshot(
        lifecycle.Start.of(scope, device),
        marks,
        learner,
        state,
        evidence.load(scope, device, history, needs),
        met | {"holes": {str(device.corrected_revision): holes}},
        evidence.digest(scope, device, learner),
        device.causes or {},
        device.reading_count,
    )
    if served := scope.session.scalar(_SOUND_SERVED, of_device):
        return replace(snapshot, rival=load_version(scope, served).model)
    return snapshot
