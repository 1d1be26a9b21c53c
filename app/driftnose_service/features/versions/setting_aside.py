"""Make a rollback hold, by keeping what came after its version out of learning."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, and_, func, or_, select, true, update

from driftnose_service.core.lookups import of_devices
from driftnose_service.core.service import Scope
from driftnose_service.features.labels.history import Past, histories
from driftnose_service.storage.tables import (
    DeviceTable,
    ExclusionTable,
    LabelTable,
    ReadingTable,
    VersionTable,
)


class Marks(NamedTuple):
    """The highest ids at some moment. Take them under the project's lock."""

    last_reading: int
    last_label: int

    @classmethod
    def at(cls, scope: Scope, moment: datetime | None = None) -> "Marks":
        query = _highest_ids(moment) if moment else _HIGHEST_IDS
        return cls(*(found or 0 for found in scope.session.execute(query).one()))


def _highest_ids(moment: datetime | None) -> Select[Any]:
    return select(
        *(
            select(func.max(ids)).where(times <= moment if moment else true()).scalar_subquery()
            for ids, times in (
                (ReadingTable.id, ReadingTable.received_at),
                (LabelTable.id, LabelTable.created_at),
            )
        )
    )


_HIGHEST_IDS = _highest_ids(None)


def turned_away_from() -> ColumnElement[bool]:
    """Whether an exclusion is a standing rollback that set aside what a version had learned."""
    rule, version = ExclusionTable, VersionTable
    return and_(
        *(rule.device_id == version.device_id, rule.lifted_at.is_(None)),
        version.id <= rule.last_version,
        or_(
            version.last_reading.is_(None),
            version.last_reading > rule.after_reading,
            version.last_label > rule.after_label,
        ),
    )


def set_aside(scope: Scope, device: DeviceTable, version: VersionTable) -> ExclusionTable | None:
    """Exclude the readings and labels that came after this version, if any did.

    A rollback that turned away from this version is lifted.
    """
    undone = select(ExclusionTable.id).where(VersionTable.id == version.id, turned_away_from())
    lifted = update(ExclusionTable).where(ExclusionTable.id.in_(undone.correlate(None)))
    scope.session.execute(lifted.values(lifted_at=scope.now))
    if version.last_reading is None or version.last_label is None:
        known = Marks.at(scope, version.created_at)
    else:
        known = Marks(version.last_reading, version.last_label)
    if known == (now := Marks.at(scope)):
        return None
    exclusion = ExclusionTable(
        device_id=device.id,
        reason=f"What came after version {version.id}, until the rollback to it.",
        created_at=scope.now,
        after_reading=known.last_reading,
        after_label=known.last_label,
        last_version=scope.session.scalar(select(func.max(VersionTable.id))),
        **now._asdict(),
    )
    scope.session.add(exclusion)
    scope.session.flush()
    return exclusion


def earlier_labels(
    scope: Scope, device: DeviceTable, ids: Collection[int]
) -> dict[int, Past | None]:
    """For those readings whose latest label is set aside, the entry that counts in its place.

    A label is set aside by a rollback of its own device, and by one of the device that learns.
    """
    rule = ExclusionTable
    query = select(rule).where(of_devices(scope, rule.device_id, None), rule.reading_id.is_(None))
    standing = query.where(rule.lifted_at.is_(None), rule.after_label < rule.last_label)
    if not (rollbacks := scope.session.scalars(standing).all()):
        return {}

    def counts(entry: Past) -> bool:
        return not any(
            (one.after_label or 0) < entry.id <= (one.last_label or 0)
            for one in rollbacks
            if one.device_id in (device.id, entry.device_id)
        )

    return {
        reading_id: next(filter(counts, reversed(past)), None)
        for reading_id, past in histories(scope, list(ids)).items()
        if not counts(past[-1])
    }
