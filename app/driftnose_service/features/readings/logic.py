from sqlalchemy import select

from driftnose_service.core.lookups import get_reading, is_excluded
from driftnose_service.core.service import Scope
from driftnose_service.features.labels.history import history_of
from driftnose_service.features.predictions.logic import describe
from driftnose_service.features.readings.schemas import ReadingOut
from driftnose_service.features.versions.setting_aside import earlier_labels
from driftnose_service.storage.columns import from_blob
from driftnose_service.storage.tables import DeviceTable, ReadingTable, TraceTable


def show(scope: Scope, reading_id: int) -> ReadingOut:
    reading = get_reading(scope, reading_id, ("id",))
    trace = select(TraceTable.about).where(TraceTable.reading_id == reading_id).scalar_subquery()
    query = select(trace, is_excluded()).where(ReadingTable.id == reading_id)
    about, excluded = scope.session.execute(query).one()
    device = scope.session.get_one(DeviceTable, reading.device_id)
    return ReadingOut(
        **dict(describe(scope, [reading])[0]),
        id=reading.id,
        features=from_blob(reading.features, 1).ravel().tolist(),
        received_at=reading.received_at,
        metadata=reading.details,
        has_trace=about is not None,
        context=about["context"] if about else {},
        excluded=excluded,
        label_set_aside=bool(earlier_labels(scope, device, [reading.id])),
        suspect=reading.id in device.findings.suspects,
        history=history_of(scope, reading),
    )
