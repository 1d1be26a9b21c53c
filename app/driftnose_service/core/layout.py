"""Keep a project's dimension, sensors and columns consistent."""

from driftnose.files.names import column_key
from driftnose_service.core.errors import Invalid, Location
from driftnose_service.core.service import Scope
from driftnose_service.core.settings import ProjectSettings


def set_dimension(scope: Scope, dimension: int, at: Location) -> None:
    sensors, columns = scope.settings.sensors, scope.settings.columns
    if sensors and dimension % len(sensors):
        raise Invalid(
            f"{dimension} features cannot be split equally between {len(sensors)} sensors", at
        )
    if columns and dimension != len(columns):
        raise Invalid(f"there are {dimension} features, and {len(columns)} named columns", at)
    scope.project.dimension = dimension


def store_settings(scope: Scope, **changes: object) -> None:
    scope.project.settings = scope.project.settings | changes
    scope.settings = ProjectSettings.model_validate(scope.project.settings)


def check_names(settings: ProjectSettings) -> None:
    named = {
        "sensors": settings.sensors or [],
        "columns": [column_key(name) for name in settings.columns or ()],
        "channels": [column_key(channel.name) for channel in settings.channels or ()],
    }
    for field, names in named.items():
        if len(set(names)) < len(names):
            raise Invalid(f"two {field} have the same name", (field,))


def column_names(scope: Scope) -> list[str] | None:
    """The names by which a reading's values can come."""
    sensors = scope.settings.sensors
    one_each = sensors and scope.project.dimension in (None, len(sensors))
    return scope.settings.columns or (sensors if one_each else None)


def feature_names(scope: Scope) -> list[str]:
    settings, dimension = scope.settings, scope.project.dimension or 0
    if settings.columns:
        return settings.columns
    if not settings.sensors:
        return [f"f{number}" for number in range(1, dimension + 1)]
    if settings.channels:
        return settings.recipe().feature_names(settings.sensors)
    each = dimension // len(settings.sensors)
    return [f"{sensor}.{number}" for sensor in settings.sensors for number in range(1, each + 1)]
