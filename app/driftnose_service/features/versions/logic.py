from sqlalchemy import exists, select, true

from driftnose.bundle import pack, unpack
from driftnose_service.core import lifecycle
from driftnose_service.core.errors import Conflict, NotFound
from driftnose_service.core.events import record_event
from driftnose_service.core.lookups import get_device, of_devices
from driftnose_service.core.service import Scope
from driftnose_service.features.predictions.serving import load_version
from driftnose_service.features.versions.pruning import keep
from driftnose_service.features.versions.schemas import VersionOut, VersionsOut
from driftnose_service.features.versions.setting_aside import Marks, set_aside, turned_away_from
from driftnose_service.storage.tables import DeviceTable, StateTable, VersionTable


def show_all(scope: Scope, device: str | None, limit: int, before: int | None) -> VersionsOut:
    query = select(VersionTable).where(
        of_devices(scope, VersionTable.device_id, device),
        true() if before is None else VersionTable.id < before,
    )
    found = scope.session.scalars(query.order_by(VersionTable.id.desc()).limit(limit + 1)).all()
    return VersionsOut(
        versions=[_describe(scope, version) for version in found[:limit]],
        next=found[limit - 1].id if found[limit:] else None,
    )


def show(scope: Scope, version_id: int) -> VersionOut:
    return _describe(scope, _get(scope, version_id, None))


def roll_back(scope: Scope, name: str, version_id: int | None) -> VersionOut:
    """Serve that version, or the last that passed before, and set aside what came after it."""
    device = get_device(scope, name)
    if version_id is None:
        version_id = scope.session.scalar(
            select(VersionTable.id)
            .filter_by(device_id=device.id, passed=True)
            .where(VersionTable.id < (device.served_version or 0))
            .where(~exists().where(turned_away_from()).correlate(VersionTable))
            .order_by(VersionTable.id.desc())
            .limit(1)
        )
    if version_id is None:
        raise Conflict(f"{name!r} has no earlier version to roll back to", ("device",))
    left, version = device.served_version, _serve(scope, device, version_id)
    message = f"Rolled back from version {left} to {version.id}."
    if exclusion := set_aside(scope, device, version):
        message += f" Exclusion {exclusion.id} sets aside the readings and labels that came since."
    record_event(scope, device, "rollback", message)
    lifecycle.rolled_back(scope, device)
    return _describe(scope, version)


def pin(scope: Scope, name: str, version_id: int | None) -> VersionOut:
    device = get_device(scope, name)
    before = device.pinned, device.served_version
    if version_id is not None and version_id != device.served_version:
        _serve(scope, device, version_id)
    if device.served_version is None:
        raise Conflict(f"{name!r} has no model of its own to pin", ("device",))
    if before != (True, device.served_version):
        record_event(scope, device, "pin", f"Version {device.served_version} was pinned.")
    keep(scope, device.served_version)
    lifecycle.pin(device)
    return show(scope, device.served_version)


def unpin(scope: Scope, name: str) -> None:
    if (device := get_device(scope, name)).pinned:
        record_event(scope, device, "pin", f"Version {device.served_version} was unpinned.")
    lifecycle.unpin(scope, device)


def _serve(scope: Scope, device: DeviceTable, version_id: int) -> VersionTable:
    """Neither this version nor the one that it replaces will be pruned, so this can be undone."""
    version = _get(scope, version_id, device.name)
    if not load_version(scope, version.id).model.is_finite:
        raise Conflict(f"{version.id} has weights that are not finite", ("model_version",))
    for spared in (device.served_version, version.id):
        keep(scope, spared)
    lifecycle.serve(device, version.id)
    # An earlier model mends no sensor, so the watch on them stays as it is.
    state = scope.session.get_one(StateTable, device.id)
    watch = unpack(state.state).get("watch", {}) | {"hidden_until": Marks.at(scope).last_reading}
    state.state = pack(unpack(version.state) | {"watch": watch})
    return version


def _get(scope: Scope, version_id: int, device: str | None) -> VersionTable:
    query = select(VersionTable).where(
        VersionTable.id == version_id, of_devices(scope, VersionTable.device_id, device)
    )
    if version := scope.session.scalar(query):
        return version
    owner = f"device {device!r}" if device else "this project"
    raise NotFound(f"{owner} has no version {version_id}", ("model_version",))


def _describe(scope: Scope, version: VersionTable) -> VersionOut:
    device = scope.session.get_one(DeviceTable, version.device_id)
    served = device.served_version == version.id
    return VersionOut(
        model_version=version.id,
        device=device.name,
        created_at=version.created_at,
        served=served,
        pinned=served and device.pinned,
        verdict="passed" if version.passed else "refused",
        **version.card,
    )
