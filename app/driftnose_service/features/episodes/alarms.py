"""The outbox of episodes' starts and ends. Each is written with the reading that decides it."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Literal

from sqlalchemy import ColumnElement, delete, func, select, true, update

from driftnose_service.core.service import Scope, Service
from driftnose_service.features.episodes.logic import describe
from driftnose_service.features.episodes.schemas import Alarm, AlarmMessage
from driftnose_service.storage.tables import AlarmTable, DeviceTable, EpisodeTable, ProjectTable

Channel = Literal["webhook", "mqtt"]
LEASE = timedelta(seconds=10)  # after which an alarm that was not confirmed is handed out again
KEPT = timedelta(days=1)
AT_ONCE = 100


def add(scope: Scope, episode: EpisodeTable, event: Literal["start", "end"]) -> None:
    [shown] = describe(scope, [episode])
    message = AlarmMessage(event=event, **dict(shown) | ({"end": None} if event == "start" else {}))
    common = {"device_id": episode.device_id, "at": scope.now, "due_at": scope.now}
    for channel in ["mqtt", *["webhook"] * bool(scope.service.config.episode_webhook_url)]:
        row = AlarmTable(channel=channel, message=message.model_dump(mode="json"), **common)
        scope.session.add(row)


def take(
    service: Service, channel: Channel, project: str | None = None, most: int = AT_ONCE
) -> list[Alarm]:
    """Lease each device's oldest alarm, so that they go out in order, and to one taker."""
    alarm, now = AlarmTable, service.clock()
    oldest = select(func.min(alarm.id)).where(_of(channel, project), alarm.at > now - KEPT)
    due = select(alarm.id).where(
        alarm.id.in_(oldest.group_by(alarm.device_id)), alarm.due_at <= now
    )
    if not service.database.glance(due.limit(1)):
        return []
    with service.database.write() as session:
        ids = session.scalars(due.order_by(alarm.due_at).limit(most)).all()
        lease = (
            update(alarm).where(alarm.id.in_(ids), alarm.due_at <= now).values(due_at=now + LEASE)
        )
        rows = session.execute(lease.returning(alarm.id, alarm.message)).all()
    return [Alarm(id=row.id, message=row.message) for row in rows]


def confirm(
    service: Service, channel: Channel, ids: Sequence[int], project: str | None = None
) -> None:
    if ids:
        with service.database.write() as session:
            session.execute(delete(AlarmTable).where(_of(channel, project), AlarmTable.id.in_(ids)))


def discard_old(service: Service) -> None:
    with service.database.write() as session:
        session.execute(delete(AlarmTable).where(AlarmTable.at <= service.clock() - KEPT))


def _of(channel: Channel, project: str | None) -> ColumnElement[bool]:
    devices = select(DeviceTable.id).join(ProjectTable).where(ProjectTable.name == project)
    reached = AlarmTable.device_id.in_(devices) if project else true()
    return (AlarmTable.channel == channel) & reached
