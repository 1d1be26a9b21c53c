"""Classify feature vectors. Concurrent calls share one database query."""

from itertools import islice

import numpy as np
from sqlalchemy import bindparam, select

from driftnose.prediction import Prediction
from driftnose_service.core.errors import Invalid
from driftnose_service.core.lookups import find_device
from driftnose_service.core.served import Served
from driftnose_service.core.service import Service
from driftnose_service.features.predictions.serving import answer, check_lengths, served_for
from driftnose_service.storage.tables import DeviceTable, ProjectTable

Vectors = list[list[float]]
Answers = list[Prediction | None]

_SERVED = (
    select(ProjectTable.stamp, ProjectTable.dimension, DeviceTable.served_version)
    .join(DeviceTable, DeviceTable.project_id == ProjectTable.id)
    .where(ProjectTable.name == bindparam("project"), DeviceTable.name == bindparam("device"))
)


async def predict(service: Service, project: str, device: str, vectors: Vectors) -> Answers:
    return await service.batched(_predict_together).submit((project, device), vectors, len(vectors))


def _predict_together(
    service: Service, whose: tuple[str, str], jobs: list[Vectors]
) -> list[Answers | Exception]:
    dimension, served = _look_up(service, *whose)
    faults = [_fault(vectors, dimension) for vectors in jobs]
    sound = [v for vectors, fault in zip(jobs, faults, strict=True) if not fault for v in vectors]
    answers = iter(answer(served, np.array(sound)) if served else [None] * len(sound))
    return [
        fault or list(islice(answers, len(vectors)))
        for vectors, fault in zip(jobs, faults, strict=True)
    ]


def _look_up(service: Service, project: str, device: str) -> tuple[int | None, Served | None]:
    row = service.database.glance(_SERVED, project=project, device=device)
    if row and (served := service.models.get(row.stamp, row.served_version)):
        return row.dimension, served
    with service.read(project) as scope:
        return scope.project.dimension, served_for(scope, find_device(scope, device))


def _fault(vectors: Vectors, dimension: int | None) -> Invalid | None:
    try:
        check_lengths(vectors, dimension, ("features",))
    except Invalid as error:
        return error
    return None
