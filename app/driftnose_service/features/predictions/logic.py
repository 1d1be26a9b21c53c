from collections import defaultdict

from sqlalchemy import select

from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.lookups import find_device
from driftnose_service.core.service import Scope
from driftnose_service.features.predictions.arrival import first_answer
from driftnose_service.features.predictions.schemas import PredictionRow, PredictionsOut
from driftnose_service.features.predictions.serving import answer, served_for
from driftnose_service.storage.columns import from_blob
from driftnose_service.storage.tables import DeviceTable, ReadingTable
from driftnose_service.storage.walks import walk


def history(scope: Scope, device: str | None, limit: int, after: int | None) -> PredictionsOut:
    whose = ReadingTable.project_id, scope.project.id
    if device is not None:
        if not (row := find_device(scope, device)):
            return PredictionsOut(predictions=[], next=None)
        whose = ReadingTable.device_id, row.id
    query = select(ReadingTable).where(ReadingTable.id > (after or 0)).limit(limit + 1)
    found = scope.session.scalars(walk(query, whose)).all()
    rows = describe(scope, list(found[:limit]))
    return PredictionsOut(predictions=rows, next=rows[-1].reading_id if found[limit:] else None)


def describe(scope: Scope, readings: list[ReadingTable]) -> list[PredictionRow]:
    """Each reading with its first answer, its label, and the served model's answer."""
    by_device = defaultdict(list)
    for reading in readings:
        by_device[reading.device_id].append(reading)
    classes, rows = ClassNames(scope), {}
    for device_id, own in by_device.items():
        device = scope.session.get_one(DeviceTable, device_id)
        features = from_blob(b"".join(r.features for r in own), scope.project.dimension or 1)
        for reading, now in zip(own, answer(served_for(scope, device), features), strict=True):
            rows[reading.id] = PredictionRow(
                reading_id=reading.id,
                device=device.name,
                key=reading.key,
                sample=reading.sample,
                episode_id=reading.episode_id,
                measured_at=reading.measured_at,
                prediction=first_answer(reading, classes.given_name),
                label=classes.name(reading.class_id),
                amount=reading.amount,
                current=now,
            )
    return [rows[reading.id] for reading in readings]
