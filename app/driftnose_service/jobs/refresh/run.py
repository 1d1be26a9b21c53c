"""One refresh of one device: load, learn with no lock held, publish."""

import logging
from contextlib import suppress
from dataclasses import replace

from sqlalchemy import func, select

from driftnose.bundle import Bundle, unpack
from driftnose.learner import Learner
from driftnose_service.core import lifecycle
from driftnose_service.core.errors import NotFound
from driftnose_service.core.lookups import get_device
from driftnose_service.core.service import Scope, Service
from driftnose_service.features.devices.sensors import rig_of
from driftnose_service.features.predictions.serving import inherited_version, load_version
from driftnose_service.features.versions.setting_aside import Marks
from driftnose_service.jobs.refresh import evidence
from driftnose_service.jobs.refresh.publish import Snapshot, publish
from driftnose_service.storage.database import OUTAGES
from driftnose_service.storage.tables import DeviceTable, ExclusionTable, StateTable, VersionTable

logger = logging.getLogger(__name__)


def refresh_device(service: Service, project: str, name: str) -> None:
    """Safe to lose, and safe to run twice at once. A failure is recorded on the device."""
    with suppress(NotFound):  # it was deleted meanwhile
        _refresh(service, project, name)


def _refresh(service: Service, project: str, name: str) -> None:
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
    stored = scope.session.get(StateTable, device.id)
    state: Bundle = unpack(stored.state) if stored else {}
    lifts = select(func.count(ExclusionTable.lifted_at)).filter_by(device_id=device.id)
    renewed = device.renewed_at and device.renewed_at.timestamp()
    met = {"lifted": scope.session.scalar(lifts) or 0, "renewed": renewed}
    if met["lifted"] != state.get("lifted", 0):
        state = learner.method.rewound(state)
    if renewed != state.get("renewed"):  # it starts from its former self, as from another device
        state = learner.method.inherited(state)
    if device.served_version is None and (elder := inherited_version(scope)):
        inherited = unpack(scope.session.get_one(VersionTable, elder).state)
        state = {**state, **learner.method.inherited(inherited)}
    snapshot = Snapshot(
        lifecycle.Start.of(scope, device),
        marks,
        learner,
        state,
        evidence.load(scope, device, learner.method.needs(state)),
        met,
        evidence.digest(scope, device, learner),
        device.causes or {},
        device.reading_count,
    )
    served = device.served_version and scope.session.get(VersionTable, device.served_version)
    if served and served.revision >= device.corrected_revision:
        return replace(snapshot, rival=load_version(scope, served.id).model)
    return snapshot
