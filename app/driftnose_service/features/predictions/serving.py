"""Which model answers for a device, and under which class names."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import func, select

from driftnose.arrays import Floats
from driftnose.model import Model
from driftnose.prediction import Prediction
from driftnose.readings import fold
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.errors import Invalid, Location
from driftnose_service.core.served import Served
from driftnose_service.core.service import Scope
from driftnose_service.storage.tables import DeviceTable, VersionTable


def inherited_version(scope: Scope) -> int | None:
    """The version that a new device starts from: the newest device's, preferably a healthy one's.

    That one started from its own predecessor, so it has seen how the project's devices differ.
    If its labels have come to contradict each other, its last version before them is taken.
    """
    elder = scope.session.scalar(
        select(DeviceTable)
        .where(DeviceTable.project_id == scope.project.id, DeviceTable.served_version.is_not(None))
        .order_by(DeviceTable.health.in_(["faulty", "unreliable"]), DeviceTable.id.desc())
        .limit(1)
    )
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


def load_version(scope: Scope, version: int) -> Served:
    if cached := scope.service.models.get(scope.project.stamp, version):
        return cached
    query = select(VersionTable.model).where(VersionTable.id == version)
    stored = scope.session.execute(query).scalar_one()
    model, classes = Model.from_bytes(stored), ClassNames(scope)
    today = [classes.today(name) for name in model.classes]
    names = list(dict.fromkeys(today))
    merging = np.eye(len(names))[[names.index(name) for name in today]]
    ids = [classes.by_folded[fold(name)].id for name in names]
    served = Served(version, model, names, ids, merging, len(stored))
    scope.service.models.put(scope.project.stamp, served)
    return served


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
