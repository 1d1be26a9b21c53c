"""The device page."""

from collections import Counter
from typing import Any

from sqlalchemy import select

from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.lookups import get_device
from driftnose_service.core.service import Scope
from driftnose_service.features.devices import logic as devices
from driftnose_service.features.devices.sensors import sensor_names
from driftnose_service.features.versions import logic as versions
from driftnose_service.interfaces.console import drift, samples, story
from driftnose_service.interfaces.console.history import History
from driftnose_service.interfaces.console.progress import progress_of
from driftnose_service.interfaces.console.timeline import timeline
from driftnose_service.storage.tables import EventTable

EVENTS, VERSIONS = 10, 10  # on a page
TOLD = 1000  # the latest events, from which the story is told


def profile(
    scope: Scope, name: str, events_before: int | None, versions_before: int | None
) -> dict[str, Any]:
    row = get_device(scope, name)
    device, history = devices.show(scope, name), History.of(scope, row)
    kinds = select(EventTable.kind).filter_by(device_id=row.id).order_by(EventTable.id.desc())
    events = Counter(scope.session.scalars(kinds.limit(TOLD)))
    return {
        "device": device,
        "progress": progress_of(row),
        "answers": {
            "Can I trust it?": story.trust(device, row.findings),
            "What happened?": story.past(device, events, history),
            "What should I do?": story.next_step(device, row.findings),
        },
        "timeline": history and timeline(scope, row, history),
        "map": history and drift.drift_map(history, samples.styles_of(ClassNames(scope))),
        "sensor_history": history and drift.sensor_history(history),
        "sensors": sensor_names(scope),
        "is_monitor": bool(scope.settings.background_class),
        "events": devices.events(scope, name, EVENTS, events_before),
        "versions": versions.show_all(scope, name, VERSIONS, versions_before),
    }
