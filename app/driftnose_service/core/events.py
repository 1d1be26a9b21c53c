"""Add to the history of what happened to a device."""

from datetime import datetime

from driftnose_service.core.service import Scope
from driftnose_service.storage.documents import EventKind
from driftnose_service.storage.tables import DeviceTable, EventTable


def record_event(
    scope: Scope,
    device: DeviceTable,
    kind: EventKind,
    message: str,
    at: datetime | None = None,
    health: str | None = None,
) -> None:
    """The event is signed with the caller's name. A change of health also goes to the webhook."""
    scope.session.add(
        EventTable(
            device_id=device.id,
            at=min(at or scope.now, scope.now),
            kind=kind,
            message=f"{message} By {scope.caller.name}." if scope.caller.name else message,
            health=health,
            notify_at=scope.now if health else None,
        )
    )
