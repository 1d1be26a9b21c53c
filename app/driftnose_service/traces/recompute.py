"""Change a project's channels or extractor, and make its features again from the stored traces."""

from sqlalchemy import bindparam, delete, select, update

from driftnose.features.recipe import Recipe
from driftnose_service.devices.lookup import devices_of
from driftnose_service.errors import Conflict, Invalid
from driftnose_service.projects.layout import numbered_sensors, set_dimension, store_settings
from driftnose_service.refresh import schedule
from driftnose_service.service import Scope
from driftnose_service.storage.columns import from_blob, to_blob
from driftnose_service.storage.tables import (
    DeviceTable,
    ReadingTable,
    StateTable,
    TraceTable,
    VersionTable,
    new_stamp,
)
from driftnose_service.traces.schemas import TIMING

AT_A_TIME = 20  # traces in memory


def change_recipe(scope: Scope, before: Recipe) -> None:
    """All or nothing. Models go only if a feature changed: they cannot read the new ones."""
    recipe, devices = scope.settings.recipe(), devices_of(scope)
    if recipe.channels and not recipe.sensors:
        raise Invalid("channels: at least one must be a sensor")
    dimension, changed = _recompute(scope, recipe)
    if recipe.channels:
        store_settings(scope, sensors=recipe.sensors)
        dimension = len(recipe.sensors) * len(recipe.per_sensor)
    elif dimension and before.channels:
        store_settings(scope, sensors=numbered_sensors(dimension // len(recipe.per_sensor)))
    if changed or (devices and dimension not in (None, scope.project.dimension)):
        _refuse_to_strand(scope, devices)
        _start_afresh(scope, devices)
    if dimension:
        if dimension != scope.project.dimension:
            store_settings(scope, columns=None)
        set_dimension(scope, dimension, "channels")
    scope.project.stamp = new_stamp()


def _recompute(scope: Scope, recipe: Recipe) -> tuple[int | None, bool]:
    """The new dimension if any trace is stored, and whether any feature changed."""
    execute = scope.session.connection().execute
    query = (
        select(TraceTable, ReadingTable.features)
        .join(ReadingTable)
        .where(ReadingTable.project_id == scope.project.id, ReadingTable.id > bindparam("after"))
        .order_by(ReadingTable.id)
        .limit(AT_A_TIME)
    )
    dimension, changed, after = None, False, 0
    while rows := execute(query, {"after": after}).all():
        for row in rows:
            after, timing = row.reading_id, {name: row.about[name] for name in TIMING}
            try:
                found = recipe(from_blob(row.samples, row.channels), **timing)
            except ValueError as error:
                raise Conflict(f"channels: the trace of reading {after}: {error}") from None
            about = row.about | {"flagged": found.flagged, "context": found.context}
            execute(update(TraceTable).filter_by(reading_id=after).values(about=about))
            if (features := to_blob(found.values + 0.0)) != row.features:
                execute(update(ReadingTable).filter_by(id=after).values(features=features))
                changed = True
            dimension = len(found.values)
    return dimension, changed


def _refuse_to_strand(scope: Scope, devices: list[DeviceTable]) -> None:
    query = (
        select(ReadingTable.id)
        .outerjoin(TraceTable)
        .where(ReadingTable.project_id == scope.project.id, TraceTable.reading_id.is_(None))
    )
    if bare := scope.session.scalar(query.limit(1)):
        raise Conflict(
            f"extractor: reading {bare} has no trace to make its features from again; another "
            "extractor or other channels need another project"
        )
    if pinned := [device.name for device in devices if device.pinned]:
        raise Conflict(f"extractor: the pinned model of {pinned[0]} would be lost; unpin it first")


def _start_afresh(scope: Scope, devices: list[DeviceTable]) -> None:
    for device in devices:
        for table in (VersionTable, StateTable):
            scope.session.execute(delete(table).filter_by(device_id=device.id))
        device.served_version = device.evidence_digest = None
        device.findings = {}
        schedule.corrected(scope, device)
