"""Change a project's channels or extractor, and make its features again from the stored traces."""

import numpy as np
from sqlalchemy import bindparam, delete, select, update

from driftnose.features.recipe import Recipe
from driftnose.files.names import numbered_sensors
from driftnose_service.core import lifecycle
from driftnose_service.core.errors import Conflict, Invalid
from driftnose_service.core.layout import set_dimension, store_settings
from driftnose_service.core.lookups import devices_of
from driftnose_service.core.service import Scope
from driftnose_service.features.traces.deriving import Derived, Deriver
from driftnose_service.storage.columns import to_blob
from driftnose_service.storage.tables import (
    DeviceTable,
    ReadingTable,
    StateTable,
    TraceTable,
    VersionTable,
    new_stamp,
)

_SET_FEATURES = update(ReadingTable).where(ReadingTable.id == bindparam("which"))
_SET_ABOUT = update(TraceTable).where(TraceTable.reading_id == bindparam("which"))


def change_recipe(scope: Scope, before: Recipe, deriver: Deriver) -> None:
    """Apply the new recipe atomically. Models are deleted only if the features changed."""
    recipe, devices = scope.settings.recipe(), devices_of(scope)
    if recipe.channels and not recipe.sensors:
        raise Invalid("at least one must be a sensor", ("channels",))
    dimension, changed = None, False
    for page in deriver.pages(scope, recipe):
        dimension, changed = len(page[0].features), changed or any(d.changed for d in page)
        _store(scope, page)
    if recipe.channels:
        store_settings(scope, sensors=recipe.sensors)
        dimension = len(recipe.sensors) * len(recipe.per_sensor)
    elif dimension and before.channels:
        store_settings(scope, sensors=numbered_sensors(dimension // len(recipe.per_sensor)))
    if changed or (devices and dimension not in (None, scope.project.dimension)):
        _check_recomputable(scope, devices)
        _start_afresh(scope, devices)
    if dimension:
        if dimension != scope.project.dimension:
            store_settings(scope, columns=None)
        set_dimension(scope, dimension, ("channels",))
    scope.project.stamp = new_stamp()


def _store(scope: Scope, page: list[Derived]) -> None:
    execute = scope.session.connection().execute
    if changed := [d for d in page if d.changed]:
        rows = [{"which": d.reading_id, "features": to_blob(np.array(d.features))} for d in changed]
        execute(_SET_FEATURES, rows)
    if abouts := [{"which": d.reading_id, "about": d.about} for d in page if d.about]:
        execute(_SET_ABOUT, abouts)


def _check_recomputable(scope: Scope, devices: list[DeviceTable]) -> None:
    query = (
        select(ReadingTable.id)
        .outerjoin(TraceTable)
        .where(ReadingTable.project_id == scope.project.id, TraceTable.reading_id.is_(None))
    )
    if bare := scope.session.scalar(query.limit(1)):
        raise Conflict(
            f"reading {bare} has no trace to make its features from again; another "
            "extractor or other channels need another project",
            ("extractor",),
        )
    if pinned := [device.name for device in devices if device.pinned]:
        raise Conflict(
            f"the pinned model of {pinned[0]} would be lost; unpin it first", ("extractor",)
        )


def _start_afresh(scope: Scope, devices: list[DeviceTable]) -> None:
    for device in devices:
        for table in (VersionTable, StateTable):
            scope.session.execute(delete(table).filter_by(device_id=device.id))
        lifecycle.start_afresh(scope, device)
