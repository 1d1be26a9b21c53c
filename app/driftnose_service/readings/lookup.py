"""Finding a project's readings."""

from collections.abc import Sequence

from sqlalchemy import select

from driftnose_service.errors import NotFound
from driftnose_service.service import Scope
from driftnose_service.storage.tables import ReadingTable


def get_readings(scope: Scope, ids: Sequence[int], field: str) -> list[ReadingTable]:
    """The readings in the order of `ids`. `field` may have a `{}` for the position."""
    found = readings_by_id(scope, ids)
    for position, reading_id in enumerate(ids):
        if reading_id not in found:
            raise unknown_reading(field.format(position), reading_id)
    return [found[reading_id] for reading_id in ids]


def readings_by_id(scope: Scope, ids: Sequence[int]) -> dict[int, ReadingTable]:
    rows = scope.session.scalars(select(ReadingTable).where(ReadingTable.id.in_(set(ids))))
    return {row.id: row for row in rows if row.project_id == scope.project.id}


def unknown_reading(field: str, reading_id: int) -> NotFound:
    return NotFound(f"{field}: this project has no reading {reading_id}")
