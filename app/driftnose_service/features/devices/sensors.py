"""A device's sensors: their names, and word that one, or the whole device, was changed."""

from driftnose.monitoring.sensors import Rig
from driftnose_service.core import lifecycle
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.errors import Invalid
from driftnose_service.core.events import record_event
from driftnose_service.core.lookups import get_device
from driftnose_service.core.service import Scope
from driftnose_service.features.devices.schemas import Replacement
from driftnose_service.storage.tables import DeviceTable


def sensor_names(scope: Scope) -> list[str]:
    """Without named sensors, each feature stands for itself, under its column's name."""
    settings, dimension = scope.settings, scope.project.dimension or 0
    return settings.sensors or settings.columns or [_by_position(n) for n in range(dimension)]


def rig_of(scope: Scope, device: DeviceTable) -> Rig:
    names, times = sensor_names(scope), device.replacements or {}
    found = (times.get(name) or times.get(_by_position(n)) for n, name in enumerate(names))
    replaced = {sensor: time for sensor, time in enumerate(found) if time}
    background = scope.settings.background_class
    return Rig(len(names), replaced, background and ClassNames(scope).today(background))


def report_change(scope: Scope, name: str, body: Replacement) -> None:
    device, moment = get_device(scope, name), min(body.replaced_at or scope.now, scope.now)
    times = device.replacements or {}
    if body.sensor is None:
        device.renewed_at = moment
        device.replacements = {s: time for s, time in times.items() if time > moment.timestamp()}
        record_event(scope, device, "replacement", f"The device was {body.change}.", moment)
        return lifecycle.learning_corrected(scope, device, "a moved or rebuilt device")
    if body.sensor not in (names := sensor_names(scope)):
        cause = f"there is no {body.sensor!r}. The project's sensors are {', '.join(names[:32])}"
        raise Invalid(cause, ("sensor",))
    device.replacements = {**times, body.sensor: moment.timestamp()}
    record_event(scope, device, "replacement", f"{body.sensor} was replaced.", moment)
    lifecycle.learning_corrected(scope, device, "a replaced sensor")


def _by_position(feature: int) -> str:
    return f"features[{feature}]"
