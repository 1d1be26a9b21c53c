"""The card of one request, and what an answer changed."""

from collections import Counter
from typing import Any

from sqlalchemy import select

from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.lookups import get_device, of_devices
from driftnose_service.core.service import Scope
from driftnose_service.features.predictions.serving import answer, load_version, served_for
from driftnose_service.features.queue.requests import open_requests
from driftnose_service.features.readings import logic as readings
from driftnose_service.interfaces.console import samples
from driftnose_service.interfaces.console.pictures import figures_of
from driftnose_service.interfaces.console.progress import progress_of
from driftnose_service.storage.tables import (
    ClaimTable,
    DeviceTable,
    EpisodeTable,
    ExclusionTable,
    ReadingTable,
    VersionTable,
)

KEYS = "1234567890abcdefghijklmopqrtvwxyz"  # without n, s and u, which are new, skip and undo
LIKELIEST, FOR_AN_AUDIT = 3, 8  # classes drawn beside a reading
COMPARED = 300  # readings


def is_blind(reading: ReadingTable) -> bool:
    """Whether to hide the prediction: it would bias the label of an unanswered audit."""
    return bool(reading.audit) and reading.class_id is None


def reading_details(scope: Scope, reading_id: int) -> dict[str, Any]:
    reading, row = readings.show(scope, reading_id), scope.session.get_one(ReadingTable, reading_id)
    classes, blind = [one.name for one in ClassNames(scope).in_use()], is_blind(row)
    episode = scope.session.get(EpisodeTable, row.episode_id or 0)
    odds = {} if blind or not reading.current else reading.current["probabilities"]
    beside = sorted(odds, key=lambda name: -odds[name])[:LIKELIEST] or classes[:FOR_AN_AUDIT]
    return {
        "reading": reading,
        "blind": blind,
        "exclusion": scope.session.scalar(
            select(ExclusionTable).filter_by(reading_id=reading_id, lifted_at=None)
        ),
        "odds": odds,
        "classes": classes,
        "episode": episode,
        "unit": scope.settings.amount_unit,
        "progress": progress_of(scope.session.get_one(DeviceTable, row.device_id)),
        "figures": figures_of(scope, row, beside),
    }


def card(scope: Scope, reading_id: int, device: str | None) -> dict[str, Any]:
    content = reading_details(scope, reading_id)
    return content | {
        "keys": dict(zip(content["classes"], KEYS, strict=False)),
        "claim": scope.session.get(ClaimTable, reading_id),
        "is_visit": scope.settings.request_style == "reference",
        "waiting": len(open_requests(scope, device, limit=100)),
    }


def changes(scope: Scope, name: str, since: int) -> dict[str, Any]:
    """Compare the served model with version `since` on the latest readings."""
    device = get_device(scope, name)
    known = (
        select(VersionTable.id)
        .filter_by(id=since)
        .where(of_devices(scope, VersionTable.device_id, None))
    )
    before = load_version(scope, since) if scope.session.scalar(known) else None
    served, moves = served_for(scope, device), Counter[tuple[str, str]]()
    features = samples.features_of(scope, samples.latest(scope, device, COMPARED))
    for old, new in zip(answer(before, features), answer(served, features), strict=True):
        if old and new and old["label"] != new["label"]:
            moves[old["label"], new["label"]] += 1
    return {
        "device": device,
        "before": before,
        "served": served,
        "moves": moves,
        "compared": len(features),
    }
