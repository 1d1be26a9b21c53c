"""A device's health, and the history of its changes."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from driftnose.monitoring.accuracy import is_poor
from driftnose_service.core.events import record_event
from driftnose_service.core.service import Scope
from driftnose_service.features.devices.schemas import HealthName, Movement
from driftnose_service.features.devices.sensors import sensor_names
from driftnose_service.features.queue.requests import awaiting_answers, open_requests
from driftnose_service.storage.documents import Findings
from driftnose_service.storage.tables import DeviceTable, ReadingTable

if TYPE_CHECKING:  # the process that answers requests never loads the learner
    from driftnose.learner import Step

MOST_MOVED = 3
FROZEN = "Most sensors hold one value: the device has frozen, or is unplugged."
CONTRADICTED = (
    "From reading {} on, labels contradict the earlier ones, although the readings have not moved. "
    "Correct or exclude the wrong ones, roll back, or confirm them by giving them again."
)


def silent_from(scope: Scope, device: DeviceTable) -> datetime:
    last = device.last_reading_at or device.created_at
    return last + timedelta(hours=scope.settings.silent_after_hours)


def concerns_of(scope: Scope, device: DeviceTable, asks: bool, awaits: bool) -> list[HealthName]:
    """Every state that holds, the gravest first. A request that is claimed is still a need."""
    found = device.findings
    states: dict[HealthName, object] = {
        "silent": scope.now >= silent_from(scope, device),
        "faulty": found.faults,
        "unreliable": _labels_in_doubt(found) or is_poor(device.audit_scores.accuracy),
        "needs labels": asks or (awaits and found.wants_labels),
        "drifting": found.drifting,
    }
    return [name for name, holds in states.items() if holds]


def health_of(concerns: list[HealthName]) -> HealthName:
    return concerns[0] if concerns else "steady"


def _labels_in_doubt(found: Findings) -> bool:
    return bool(found.contradicting or (found.calibration and found.calibration.unreliable))


def moved_most(device: DeviceTable) -> list[Movement]:
    ranked = sorted(device.findings.moved.items(), key=lambda pair: -pair[1])
    return [Movement(sensor=name, deviations=far) for name, far in ranked[:MOST_MOVED] if far]


def record_findings(scope: Scope, device: DeviceTable, step: "Step", corrected: bool) -> None:
    """Keep what a refresh found, and write an event for each thing that has changed.

    A contradiction stands until something is `corrected`, since the learner forgets in time the
    labels that were contradicted.
    """
    names, before, found = sensor_names(scope), device.findings, step.health
    disputed = found.contradicting or ([] if corrected else before.contradicting)
    wants = any(request.wanted for request in step.requests)
    asks = wants and bool(open_requests(scope, device.name, "learn", limit=1))
    awaits = not asks and before.wants_labels and device.id in awaiting_answers(scope)
    device.findings = Findings(
        drifting=found.drifting,
        drift_began=max(found.drift.began if found.drift else 0, before.drift_began),
        faults={names[sensor]: fault for sensor, fault in found.faults.items()},
        moved=dict(zip(names, found.moved, strict=False)),
        suspects=sorted({*found.suspects, *disputed}),
        calibration=found.calibration,
        wants_labels=asks or awaits,
        contradicting=disputed,
        unused={names[sensor]: needs for sensor, needs in found.unused.items()},
    )
    device.lends = not _labels_in_doubt(device.findings)
    _record_faults(scope, device, before, len(names))
    if found.drift and found.drift.began > before.drift_began:
        first = scope.session.get(ReadingTable, found.drift.began)
        most = ", ".join(movement.sensor for movement in moved_most(device))
        message = "The readings have drifted." + (f" Most moved: {most}." if most else "")
        record_event(scope, device, "drift", message, at=first.measured_at if first else None)
    if disputed and not before.contradicting:
        record_event(scope, device, "contradiction", CONTRADICTED.format(min(disputed)))
    if (health := health_of(concerns_of(scope, device, asks, awaits))) != device.health:
        record_event(scope, device, "health", f"From {device.health} to {health}.", health=health)
        device.health = health


def _record_faults(scope: Scope, device: DeviceTable, before: Findings, sensors: int) -> None:
    now, was = device.findings.faults, before.faults
    broken = [f"{s} is {now[s]}. The model carries on without it." for s in now if s not in was]
    mended = [f"{s} is no longer {was[s]}." for s in was if s not in now]
    for message in [FROZEN] if 2 * len(broken) > sensors else broken:
        record_event(scope, device, "fault", message)
    for message in ["The sensors respond again."] if 2 * len(mended) > sensors else mended:
        record_event(scope, device, "recovery", message)
