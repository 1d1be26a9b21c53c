"""The device page."""

from typing import Any

from driftnose_service.core.lookups import get_device
from driftnose_service.core.service import Scope
from driftnose_service.features.devices import logic as devices
from driftnose_service.features.devices.sensors import sensor_names
from driftnose_service.features.versions import logic as versions
from driftnose_service.interfaces.console import history, samples

MOST_SENSORS, EVENTS, VERSIONS = 32, 10, 10


def profile(
    scope: Scope, name: str, events_before: int | None, versions_before: int | None
) -> dict[str, Any]:
    row = get_device(scope, name)
    device, sample = devices.show(scope, name), samples.over_time(scope, row)
    moved = dict.fromkeys(device.faults, 0.0) | row.findings.moved
    ranked = sorted(moved.items(), key=lambda pair: (pair[0] not in device.faults, -pair[1]))
    return {
        "device": device,
        "map": history.drift_map(scope, row, sample),
        "confidence": history.confidence(sample),
        "accuracy": history.audited_accuracy(scope, row),
        "spent": history.labels_spent(scope, row),
        "sensors": ranked[:MOST_SENSORS],
        "sensor_count": len(ranked),
        "named_sensors": sensor_names(scope),
        "events": devices.events(scope, name, EVENTS, events_before),
        "versions": versions.show_all(scope, name, VERSIONS, versions_before),
    }
