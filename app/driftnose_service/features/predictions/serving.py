"""Which model answers for a device, and under which class names."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import select

from driftnose.arrays import Floats
from driftnose.model import Model
from driftnose.prediction import Prediction
from driftnose.readings import fold
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.errors import Invalid, Location
from driftnose_service.core.served import Served
from driftnose_service.core.service import Scope
from driftnose_service.storage.tables import DeviceTable, VersionTable


def predecessor(scope: Scope) -> DeviceTable | None:
    """The device that a new one starts from: the newest with a model, preferably a healthy one.

    That one started from its own predecessor, so it has seen how the project's devices differ.
    """
    return scope.session.scalar(
        select(DeviceTable)
        .where(DeviceTable.project_id == scope.project.id, DeviceTable.served_version.is_not(None))
        .order_by(DeviceTable.health.in_(["faulty", "unreliable"]), DeviceTable.id.desc())
        .limit(1)
    )


def served_version(scope: Scope, device: DeviceTable | None) -> int | None:
    """The device's own version, or its predecessor's until it has one."""
    source = device if device and device.served_version else predecessor(scope)
    return source.served_version if source else None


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
