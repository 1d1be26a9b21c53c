"""Delete the unlabelled readings that are past their retention time."""

from datetime import timedelta

from sqlalchemy import delete, exists, select

from driftnose_service.core.service import Scope, Service
from driftnose_service.features.episodes.alarms import discard_old
from driftnose_service.features.projects.logic import show_all
from driftnose_service.storage.tables import (
    ClaimTable,
    ExclusionTable,
    LabelTable,
    ReadingTable,
    RequestTable,
    TraceTable,
)
from driftnose_service.storage.walks import walk

POLL_SECONDS = 600
BATCH_ROWS = 1000  # readings in one transaction, so that posting goes on meanwhile


def apply_retention(service: Service) -> None:
    discard_old(service)
    for project in show_all(service):
        after = 0 if project.retention_days else None
        while after is not None:
            with service.write(project.name) as scope:
                after = _sweep(scope, after)


def _sweep(scope: Scope, after: int) -> int | None:
    """Delete one batch, and return the id to resume at. Keeps any with label history or a lease."""
    if (days := scope.settings.retention_days) is None:
        return None
    table, execute = ReadingTable, scope.session.connection().execute
    wanted = exists().where(LabelTable.reading_id == table.id) | exists().where(
        ClaimTable.reading_id == table.id, ClaimTable.expires_at > scope.now
    )
    query = select(table.id, table.received_at, wanted).where(table.id > after).limit(BATCH_ROWS)
    rows = execute(walk(query, (table.project_id, scope.project.id))).all()
    old = [row for row in rows if row[1] < scope.now - timedelta(days=days)]
    ids = [reading_id for reading_id, _, kept in old if not kept]
    for of_reading in (TraceTable, RequestTable, ClaimTable, ExclusionTable):
        execute(delete(of_reading).where(of_reading.reading_id.in_(ids)))
    execute(delete(table).where(table.id.in_(ids)))
    return old[-1][0] if len(old) == BATCH_ROWS else None
