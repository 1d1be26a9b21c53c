"""The start page: every device that the caller may see, worst first."""

from collections import Counter
from contextlib import suppress
from typing import Any, get_args

from driftnose.readings import fold
from driftnose_service.core.errors import NotFound
from driftnose_service.core.roles import Caller
from driftnose_service.core.service import Service
from driftnose_service.features.devices import logic as devices
from driftnose_service.features.devices.schemas import DeviceOut, HealthName
from driftnose_service.features.projects import logic as projects

A_PAGE = 50
WORST_FIRST = get_args(HealthName)


def overview(
    service: Service, caller: Caller, search: str, health: str, page: int
) -> dict[str, Any]:
    found: dict[str, list[DeviceOut]] = {}
    for project in (one for one in projects.show_all(service) if caller.sees(one.name)):
        with suppress(NotFound), service.read(project.name) as scope:
            found[project.name] = devices.show_all(scope).devices
    matching = _matching(found, search.strip())
    rows = [(project, device) for project, own in matching.items() for device in own]
    counts = Counter(device.health for _, device in rows)
    rows = [(project, device) for project, device in rows if health in ("", device.health)]
    rows.sort(key=lambda row: _worst_first(row[1]))
    return {
        "has_projects": bool(found),
        "projects": matching,
        "counts": {name: counts[name] for name in WORST_FIRST},
        "rows": rows[(page - 1) * A_PAGE : page * A_PAGE],
        "pages": -(-len(rows) // A_PAGE),
    }


def _matching(found: dict[str, list[DeviceOut]], search: str) -> dict[str, list[DeviceOut]]:
    """A project's whole name means that project alone. Anything else is a part of a name."""
    if search in found:
        return {search: found[search]}
    hits = {
        project: [device for device in own if fold(search) in fold(f"{project} {device.name}")]
        for project, own in found.items()
    }
    return {project: own for project, own in hits.items() if own or fold(search) in fold(project)}


def _worst_first(device: DeviceOut) -> tuple[object, ...]:
    accuracy = device.accuracy.estimate if device.accuracy else 1
    return not device.error, WORST_FIRST.index(device.health), -device.open_requests, accuracy
