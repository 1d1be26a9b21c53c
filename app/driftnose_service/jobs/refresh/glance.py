"""Refresh a device without a fit, if its new readings would teach nothing."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import bindparam, exists, false, insert, literal, select

from driftnose.learner import usual_in
from driftnose.monitoring.sensors import WINDOW
from driftnose.monitoring.steadiness import MOST_POSTPONED, Usual
from driftnose.selection.requests import LISTED, NO_LABEL_YET
from driftnose_service.core import lifecycle
from driftnose_service.core.lookups import find_device
from driftnose_service.core.service import Scope
from driftnose_service.features.devices.health import silent_from
from driftnose_service.features.predictions.serving import load_version, served_version
from driftnose_service.jobs.refresh import states
from driftnose_service.storage.columns import from_blob
from driftnose_service.storage.tables import (
    DeviceTable,
    ReadingTable,
    RequestTable,
)
from driftnose_service.storage.walks import walk

_DEVICE = ReadingTable.device_id, bindparam("device", type_=ReadingTable.device_id.type)
_LATEST = walk(
    select(ReadingTable.id, ReadingTable.features).where(ReadingTable.id >= bindparam("window")),
    _DEVICE,
).limit(WINDOW + MOST_POSTPONED)

_UNASKED = {"rank": literal(LISTED), "kind": literal("learn"), "wanted": false()}
_UNASKED |= {"reason": literal(NO_LABEL_YET), "guess": ReadingTable.prediction["label"].as_string()}
_LIST_ON_DEMAND = insert(RequestTable).from_select(
    ["reading_id", "device_id", *_UNASKED],
    walk(select(ReadingTable.id, ReadingTable.device_id, *_UNASKED.values()), _DEVICE)
    .where(ReadingTable.id > bindparam("seen"), ReadingTable.id <= bindparam("last"))
    .where(~exists().where(RequestTable.reading_id == ReadingTable.id)),
)


@dataclass(frozen=True)
class Glance:
    """The finding that a device needs no fit now."""

    device: str
    start: lifecycle.Start
    steady: bool  # or else the fit is only postponed, since the worker is behind
    seen: int  # the new readings' ids lie after this one
    last: int


def glance_at(scope: Scope, device: DeviceTable) -> Glance | None:
    """None if the device must be fitted."""
    silent = device.health == "silent" or scope.now >= silent_from(scope, device)
    if silent or not lifecycle.only_readings_came(device):
        return None
    if not ((holds := lifecycle.fit_holds(scope, device)) or lifecycle.can_wait(scope, device, 0)):
        return None
    version = served_version(scope, device)
    if not (version and (usual := _usual(scope, device, version))):
        return None
    latest = {"device": device.id, "window": usual.window}
    if not (rows := scope.session.connection().execute(_LATEST, latest).all()):
        return None
    ids, blobs = zip(*rows, strict=True)
    features = from_blob(b"".join(blobs), scope.project.dimension or 1)
    change = usual.compare(load_version(scope, version).model, np.array(ids), features)
    if not ((steady := holds and change.steady) or lifecycle.can_wait(scope, device, change.need)):
        return None
    return Glance(device.name, lifecycle.Start.of(scope, device), steady, usual.seen, ids[-1])


def record(scope: Scope, glance: Glance) -> None:
    device = find_device(scope, glance.device)
    if device is None or lifecycle.is_overtaken(scope, device, glance.start):
        return
    if glance.steady:
        new = {"device": device.id, "seen": glance.seen, "last": glance.last}
        scope.session.connection().execute(_LIST_ON_DEMAND, new)
    lifecycle.finish_glance(scope, device, glance.start, glance.steady)


def _usual(scope: Scope, device: DeviceTable, version: int) -> Usual | None:
    if device.served_version:
        return usual_in(states.of_device(scope, device))
    usual = usual_in(states.of_version(scope, version))
    return usual and usual.inherited()
