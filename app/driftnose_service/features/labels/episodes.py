"""Let the answer for one reading stand for its episode."""

from dataclasses import replace

import numpy as np
from sqlalchemy import select

from driftnose.arrays import thin
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.lookups import readings_by_id
from driftnose_service.core.service import Scope
from driftnose_service.features.labels.history import Entry, histories
from driftnose_service.features.predictions.serving import served_for
from driftnose_service.storage.columns import from_blob
from driftnose_service.storage.tables import DeviceTable, EpisodeTable, ReadingTable

SEARCHED, MOST_REACHED = 500, 60  # of an episode's readings
CORE = 0.25  # of the strongest reading's squared distance from the background


def answer_episodes(scope: Scope, entries: list[Entry]) -> list[Entry]:
    """Record who answered each episode, and return the entries for its other strong readings.

    The faint rise and recovery get no label, since they would blur the background. The amount is
    that of one moment, and is not passed on.
    """
    firsts = {
        e.reading.episode_id: e for e in entries if e.reading.episode_id and not e.reading.sample
    }
    named, passed = {entry.reading.id for entry in entries}, list[Entry]()
    for episode_id, entry in firsts.items():
        episode = scope.session.get_one(EpisodeTable, episode_id)
        if not episode.coherent and not episode.answered_by:
            continue
        if entry.action == "skip":
            episode.answered_by = episode.answered_by or entry.reading.id
        elif entry.label or episode.answered_by == entry.reading.id:
            reached = _reached(scope, episode, entry)
            passed += [
                replace(entry, reading=reading, amount=None, via=entry.reading.id)
                for reading in reached
                if reading.id not in named
            ]
    classes = ClassNames(scope)
    return [entry for entry in passed if entry.differs(classes)]


def _reached(scope: Scope, episode: EpisodeTable, entry: Entry) -> list[ReadingTable]:
    """The readings that follow this answer. Calling a faint one background answers only for it."""
    members = select(ReadingTable.id).filter_by(episode_id=episode.id).order_by(ReadingTable.id)
    free = np.array(scope.session.scalars(members.filter_by(class_id=None)).all(), dtype=int)
    labelled = scope.session.scalars(members.where(ReadingTable.class_id.is_not(None))).all()
    followers = [i for i, past in histories(scope, list(labelled)).items() if past[-1].via]
    sample = [entry.reading.id, episode.peak_reading, *thin(free, SEARCHED).tolist()]
    found = readings_by_id(scope, [*sample, *followers])
    background = ClassNames(scope).today(scope.settings.background_class or "")
    core = _core(
        scope, episode, [found[i] for i in dict.fromkeys(sample) if i in found], background
    )
    if entry.label and entry.label.name == background and entry.reading not in core:
        return []
    episode.answered_by = entry.reading.id if entry.label else None
    if followers or not entry.label:
        return [found[i] for i in followers]
    ids = np.array(sorted(reading.id for reading in core if reading.class_id is None), dtype=int)
    return [found[i] for i in thin(ids, MOST_REACHED).tolist()]


def _core(
    scope: Scope, episode: EpisodeTable, readings: list[ReadingTable], background: str
) -> list[ReadingTable]:
    """The strong readings that got the same answer as the episode."""
    served = served_for(scope, scope.session.get_one(DeviceTable, episode.device_id))
    if not served or background not in served.names:
        return []
    features = from_blob(b"".join(r.features for r in readings), scope.project.dimension or 1)
    strengths = served.distances_from(background, features)[:, 1]
    return [
        reading
        for reading, strong in zip(readings, strengths >= CORE * strengths.max(), strict=True)
        if strong and episode.guess in (None, (reading.prediction or {}).get("label"))
    ]
