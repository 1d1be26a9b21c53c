"""Which model answers for a device, and under which class names."""

from collections.abc import Collection, Hashable, Sequence
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached
from sqlalchemy import bindparam, func, select

from driftnose.arrays import Floats
from driftnose.model import Model
from driftnose.prediction import Prediction
from driftnose.readings import fold
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.errors import Invalid, Location
from driftnose_service.core.served import Served
from driftnose_service.core.service import Scope
from driftnose_service.storage.tables import DeviceTable, VersionTable

NAMINGS = 128  # that are cached

_ELDER = (
    select(DeviceTable.id, DeviceTable.served_version, DeviceTable.findings)
    .where(DeviceTable.project_id == bindparam("project"))
    .where(DeviceTable.served_version.is_not(None))
    .order_by(DeviceTable.id.desc())
    .limit(1)
)
_HEALTHY_ELDER = _ELDER.where(DeviceTable.health != "faulty", DeviceTable.health != "unreliable")
_OWN = select(DeviceTable.served_version).where(
    DeviceTable.project_id == bindparam("project"), DeviceTable.name.in_(bindparam("names"))
)
_MODEL = select(VersionTable.model).where(VersionTable.id == bindparam("version"))


def inherited_version(scope: Scope) -> int | None:
    """The version that a new device starts from: the newest device's, preferably a healthy one's.

    That one started from its own predecessor, so it has seen how the project's devices differ.
    If its labels have come to contradict each other, its last version before them is taken.
    """
    among = {"project": scope.project.id}
    found = (scope.session.execute(query, among).first() for query in (_HEALTHY_ELDER, _ELDER))
    elder = next(filter(None, found), None)
    if not elder or not (disputed := elder.findings.contradicting):
        return elder.served_version if elder else None
    sound = select(func.max(VersionTable.id)).filter_by(device_id=elder.id, passed=True)
    earlier = sound.where(VersionTable.last_reading < min(disputed))
    return scope.session.scalar(earlier) or elder.served_version


def served_version(scope: Scope, device: DeviceTable | None) -> int | None:
    """The device's own version, or its predecessor's until it has one."""
    return (device.served_version if device else None) or inherited_version(scope)


def served_for(scope: Scope, device: DeviceTable | None) -> Served | None:
    version = served_version(scope, device)
    return None if version is None else load_version(scope, version)


def served_for_each(scope: Scope, devices: Collection[DeviceTable]) -> dict[int, Served | None]:
    """By the device's id. Those without a version of their own share one search for it."""
    inherited = None if all(d.served_version for d in devices) else served_for(scope, None)
    return {d.id: served_for(scope, d) if d.served_version else inherited for d in devices}


def preload(scope: Scope, devices: Sequence[str]) -> None:
    """Bring these devices' own models into the cache."""
    whose = {"project": scope.project.id, "names": devices}
    for version in filter(None, scope.session.connection().scalars(_OWN, whose).all()):
        load_version(scope, version)


def load_version(scope: Scope, version: int) -> Served:
    if cached := scope.service.models.get(scope.project.stamp, version):
        return cached
    stored = scope.session.connection().execute(_MODEL, {"version": version}).scalar_one()
    model = Model.from_bytes(stored)
    served = Served(version, model, *_naming(scope, model.classes), len(stored))
    scope.service.models.put(scope.project.stamp, served)
    return served


def _naming_key(scope: Scope, stored: tuple[str, ...]) -> Hashable:
    """The stamp alone names no project, since a restore gives all of them the same one."""
    return scope.project.id, scope.project.stamp, stored


@cached(LRUCache(NAMINGS), key=_naming_key, lock=Lock())
def _naming(scope: Scope, stored: tuple[str, ...]) -> tuple[list[str], list[int], Floats]:
    """The current names and ids of a model's classes, and the matrix that merges them.

    Most of a project's models share these, and a merge or a renaming renews the stamp.
    """
    classes = ClassNames(scope)
    today = [classes.today(name) for name in stored]
    names = list(dict.fromkeys(today))
    merging = np.eye(len(names))[[names.index(name) for name in today]]
    return names, [classes.by_folded[fold(name)].id for name in names], merging


def answer(served: Served | None, features: Floats) -> Sequence[Prediction | None]:
    return served.predict(features) if served and len(features) else [None] * len(features)


def check_lengths(
    vectors: Sequence[Sequence[float]], dimension: int | None, at: Location, *within: str
) -> None:
    """`at` locates the list, and `within` the vector in each of its items."""
    for position, vector in enumerate(vectors):
        if dimension not in (None, len(vector)):
            cause = f"has {len(vector)} values, but this project's readings have {dimension}"
            raise Invalid(cause, (*at, position, *within))
