"""The lists of episodes and of exclusions, newest first."""

from typing import Any, TypeVar

from sqlalchemy import select

from driftnose_service.core import limits
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.lookups import of_devices, readings_by_id
from driftnose_service.core.service import Scope
from driftnose_service.features.episodes.logic import describe as describe_episodes
from driftnose_service.features.exclusions.logic import describe as describe_exclusions
from driftnose_service.interfaces.console.labelling import is_blind
from driftnose_service.interfaces.console.samples import device_ids
from driftnose_service.storage.tables import EpisodeTable, ExclusionTable

A_PAGE = 50
Row = TypeVar("Row", EpisodeTable, ExclusionTable)


def episodes(scope: Scope, device: str | None, before: int | None) -> dict[str, Any]:
    rows, page = _page(scope, EpisodeTable, device, before)
    peaks = readings_by_id(scope, [row.peak_reading for row in rows])
    return page | {
        "episodes": describe_episodes(scope, rows),
        "blind": {number: is_blind(peak) for number, peak in peaks.items()},
        "classes": [row.name for row in ClassNames(scope).in_use()],
        "unit": scope.settings.amount_unit,
        "is_monitor": bool(scope.settings.background_class),
    }


def exclusions(scope: Scope, device: str | None, before: int | None) -> dict[str, Any]:
    rows, page = _page(scope, ExclusionTable, device, before)
    return page | {"exclusions": describe_exclusions(scope, rows).exclusions}


def _page(
    scope: Scope, table: type[Row], device: str | None, before: int | None
) -> tuple[list[Row], dict[str, Any]]:
    own = of_devices(scope, table.device_id, device)
    query = select(table).where(own, table.id < (before or limits.LARGEST_ID))
    rows = list(scope.session.scalars(query.order_by(table.id.desc()).limit(A_PAGE + 1)))
    return rows[:A_PAGE], {
        "device": device,
        "devices": list(device_ids(scope)),
        "next": rows[A_PAGE - 1].id if rows[A_PAGE:] else None,
    }
