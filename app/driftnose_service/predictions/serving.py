"""Which model answers for a device, and under which class names."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import select

from driftnose.arrays import Floats
from driftnose.model import Model
from driftnose_service.classes.names import ClassNames
from driftnose_service.errors import Invalid
from driftnose_service.predictions.schemas import Prediction
from driftnose_service.service import Scope
from driftnose_service.storage.tables import DeviceTable


@dataclass(frozen=True)
class Served:
    version: int
    model: Model
    names: list[str]  # today's
    merging: Floats  # (the model's classes, names): sums the classes that have been merged since

    def predict(self, features: Floats) -> list[Prediction]:
        z = self.model.scaling(features)
        table = (self.model.head(z) @ self.merging).clip(0, 1)
        rows = zip(
            table.argmax(1).tolist(),
            table.tolist(),
            self.model.head.unfamiliar(z).tolist(),
            strict=True,
        )
        return [
            {
                "label": self.names[best],
                "confidence": row[best],
                "probabilities": dict(zip(self.names, row, strict=True)),
                "unfamiliar": unfamiliar,
                "model_version": self.version,
            }
            for best, row, unfamiliar in rows
        ]


def served_version(scope: Scope, device: DeviceTable | None) -> int | None:
    """The device's own version. Until it has one, that of the project's best-labelled device."""
    if device and device.served_version:
        return device.served_version
    return scope.session.scalar(
        select(DeviceTable.served_version)
        .where(DeviceTable.project_id == scope.project.id, DeviceTable.served_version.is_not(None))
        .order_by(DeviceTable.borrows, DeviceTable.id)
        .limit(1)
    )


def served_for(scope: Scope, device: DeviceTable | None) -> Served | None:
    if (version := served_version(scope, device)) is None:
        return None
    model, classes = scope.service.models.get(scope.session, version), ClassNames(scope)
    today = [classes.today(name) for name in model.classes]
    names = list(dict.fromkeys(today))
    return Served(version, model, names, np.eye(len(names))[[names.index(n) for n in today]])


def answer(served: Served | None, features: Floats) -> Sequence[Prediction | None]:
    return served.predict(features) if served and len(features) else [None] * len(features)


def check_lengths(vectors: Sequence[Sequence[float]], dimension: int | None, field: str) -> None:
    """`field` has a `{}` for the position."""
    for position, vector in enumerate(vectors):
        if dimension not in (None, len(vector)):
            raise Invalid(
                f"{field.format(position)}: has {len(vector)} values, but this project's readings "
                f"have {dimension}"
            )
