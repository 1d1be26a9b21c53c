from sqlalchemy import select

from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.lookups import of_devices, readings_by_id
from driftnose_service.core.service import Scope
from driftnose_service.features.episodes.schemas import EpisodeOut, EpisodesOut
from driftnose_service.storage.tables import DeviceTable, EpisodeTable


def show_all(scope: Scope, device: str | None, limit: int, after: int | None) -> EpisodesOut:
    query = select(EpisodeTable).where(
        of_devices(scope, EpisodeTable.device_id, device), EpisodeTable.id > (after or 0)
    )
    found = scope.session.scalars(query.order_by(EpisodeTable.id).limit(limit + 1)).all()
    return EpisodesOut(
        episodes=describe(scope, list(found[:limit])),
        next=found[limit - 1].id if found[limit:] else None,
    )


def describe(scope: Scope, episodes: list[EpisodeTable]) -> list[EpisodeOut]:
    classes = ClassNames(scope)
    answers = readings_by_id(scope, [row.answered_by for row in episodes if row.answered_by])
    labels = {reading.id: classes.name(reading.class_id) for reading in answers.values()}
    named = select(DeviceTable.id, DeviceTable.name)
    query = named.where(DeviceTable.id.in_({row.device_id for row in episodes}))
    devices = {device.id: device.name for device in scope.session.execute(query)}
    same = ("id", "start", "end", "readings", "confidence", "unfamiliar")
    return [
        EpisodeOut(
            **{name: getattr(row, name) for name in (*same, "peak_amount", "peak_reading")},
            project=scope.project.name,
            device=devices[row.device_id],
            label=(label := labels.get(row.answered_by or 0))
            or (row.guess and classes.today(row.guess)),
            labelled=label is not None,
        )
        for row in episodes
    ]
