"""Delete old model versions."""

from datetime import timedelta

from sqlalchemy import ColumnElement, bindparam, delete, func, select, update

from driftnose_service.core.service import Scope
from driftnose_service.storage.tables import DeviceTable, VersionTable

_VERSIONS = (
    select(VersionTable.id, VersionTable.created_at, VersionTable.passed, VersionTable.kept_at)
    .filter_by(device_id=bindparam("device"))
    .order_by(VersionTable.id)
)
_DELETE = delete(VersionTable).where(VersionTable.id.in_(bindparam("ids")))


def keep_last_before(scope: Scope, device: DeviceTable, earlier: ColumnElement[bool]) -> None:
    """Spare the last sound version before some trouble, since a rollback may need it."""
    last = select(func.max(VersionTable.id)).filter_by(device_id=device.id, passed=True)
    keep(scope, scope.session.scalar(last.where(earlier)))


def keep(scope: Scope, version_id: int | None) -> None:
    scope.session.execute(update(VersionTable).filter_by(id=version_id).values(kept_at=scope.now))


def prune(scope: Scope, device: DeviceTable) -> None:
    """Keep the first that passed, the served one, the marked, the latest, and each day's last."""
    config, execute = scope.service.config, scope.session.connection().execute
    versions = execute(_VERSIONS, {"device": device.id}).all()
    passed = [version for version in versions if version.passed]
    since = scope.now - timedelta(days=config.keep_days)
    daily = {v.created_at.date(): v.id for v in passed if v.created_at > since}
    # Refused versions must not displace the passed ones, which a rollback needs.
    latest = [*versions[-config.keep_versions :], *passed[-config.keep_versions :]]
    kept = {device.served_version, *daily.values(), *(v.id for v in [*passed[:1], *latest])}
    if old := [version.id for version in versions if not (version.id in kept or version.kept_at)]:
        execute(_DELETE, {"ids": old})
