"""Read and write the learner's stored state."""

from sqlalchemy import bindparam, insert, select, update

from driftnose.bundle import Bundle, unpack
from driftnose_service.core.service import Scope
from driftnose_service.storage.tables import DeviceTable, StateTable, VersionTable

_OF_DEVICE = select(StateTable.state).filter_by(device_id=bindparam("device"))
_OF_VERSION = select(VersionTable.state).filter_by(id=bindparam("version"))
_REPLACE = update(StateTable).filter_by(device_id=bindparam("device"))


def of_device(scope: Scope, device: DeviceTable) -> Bundle:
    """Empty until its first fit."""
    state = scope.session.connection().scalar(_OF_DEVICE, {"device": device.id})
    return unpack(state) if state else {}


def of_version(scope: Scope, version: int) -> Bundle:
    return unpack(
        scope.session.connection().execute(_OF_VERSION, {"version": version}).scalar_one()
    )


def store(scope: Scope, device: DeviceTable, state: bytes) -> None:
    execute = scope.session.connection().execute
    if not execute(_REPLACE, {"device": device.id, "state": state}).rowcount:
        execute(insert(StateTable), {"device_id": device.id, "state": state})
