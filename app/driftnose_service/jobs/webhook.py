"""Tell the operator's endpoints of each change of health and each alarm, at least once."""

import hmac
import json
import logging
from datetime import timedelta

import httpx
from sqlalchemy import select, update

from driftnose_service.core.service import Service
from driftnose_service.features.episodes import alarms
from driftnose_service.storage.tables import DeviceTable, EventTable, ProjectTable

POLL_SECONDS, ALARM_POLL_SECONDS = 1.0, 0.25
TIMEOUT_SECONDS = 5.0
SHORTEST_WAIT, LONGEST_WAIT = timedelta(seconds=10), timedelta(minutes=30)
GIVEN_UP_AFTER = timedelta(days=1)

logger = logging.getLogger(__name__)


def signature(secret: str, timestamp: int, body: bytes) -> str:
    signed = hmac.new(secret.encode(), b"%d.%s" % (timestamp, body), "sha256")
    return f"t={timestamp},v1={signed.hexdigest()}"


def deliver(service: Service, url: str, secret: str) -> None:
    """Send due events, oldest first. The wait before a retry is the event's age, within limits."""
    due = (
        select(EventTable, DeviceTable.name, ProjectTable.name)
        .join(DeviceTable, DeviceTable.id == EventTable.device_id)
        .join(ProjectTable)
        .order_by(EventTable.notify_at, EventTable.id)
        .limit(1)
    )
    while True:
        now = service.clock()
        with service.database.read() as session:
            if not (found := session.execute(due.where(EventTable.notify_at <= now)).first()):
                return
        event, device, project = found
        age, this = now - event.at, update(EventTable).where(EventTable.id == event.id)
        with service.database.write() as session:  # only one replica can claim the event
            take = this.where(EventTable.notify_at == event.notify_at).returning(EventTable.id)
            retry = now + min(max(age, SHORTEST_WAIT), LONGEST_WAIT)
            if not session.scalar(take.values(notify_at=retry)):
                continue
        news = {"id": event.id, "at": event.at.isoformat(), "project": project, "device": device}
        body = json.dumps(news | {"health": event.health, "message": event.message}).encode()
        signed = signature(secret, int(now.timestamp()), body)
        if age > GIVEN_UP_AFTER or _post(url, body, signed):
            with service.database.write() as session:
                session.execute(this.values(notify_at=None))


def deliver_alarms(service: Service, url: str, secret: str) -> None:
    """One that fails is sent again when its lease ends."""
    while due := alarms.take(service, "webhook", most=1):
        body = due[0].message.model_dump_json().encode()
        if _post(url, body, signature(secret, int(service.clock().timestamp()), body)):
            alarms.confirm(service, "webhook", [due[0].id])


def _post(url: str, body: bytes, signed: str) -> bool:
    headers = {"Content-Type": "application/json", "Driftnose-Signature": signed}
    try:
        with httpx.stream(
            "POST", url, content=body, headers=headers, timeout=TIMEOUT_SECONDS
        ) as reply:
            if reply.is_success:
                return True
            cause = f"status {reply.status_code}"
    except httpx.HTTPError as error:
        cause = type(error).__name__  # its text may hold the address, which is often a secret
    logger.warning("the webhook failed (%s), and will be tried again", cause)
    return False
