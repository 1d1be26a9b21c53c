"""Follow new readings into episodes, in the transaction that stores them."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import select, update

from driftnose.episodes import Change, Episode, Sniff
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.served import Served
from driftnose_service.core.service import Scope
from driftnose_service.features.episodes import alarms
from driftnose_service.features.queue import audits
from driftnose_service.storage.chunks import chunked
from driftnose_service.storage.columns import from_blob
from driftnose_service.storage.documents import Track, Tracking
from driftnose_service.storage.tables import DeviceTable, EpisodeTable, ReadingTable

LATE = 3600.0  # seconds; an older reading raises no alarm, and a longer pause ends an episode
JITTER = 60.0  # seconds; a reading that is further behind the newest belongs to a backlog


def follow(scope: Scope, device: DeviceTable, served: Served, rows: Sequence[Any]) -> None:
    """`rows` are the new readings that came without a label.

    A backlog has a track of its own, so uploading one disturbs no episode that is under way.
    """
    if not (name := scope.settings.background_class) or not rows:
        return
    if name not in served.names and (name := ClassNames(scope).today(name)) not in served.names:
        return
    features = from_blob(b"".join(row["features"] for row in rows), scope.project.dimension or 1)
    sniffs = [
        Sniff.of(
            row["id"], min(row["measured_at"], scope.now).timestamp(), row["answer"], name, *far
        )
        for row, far in zip(rows, served.distances_from(name, features).tolist(), strict=True)
    ]
    state = deepcopy(device.tracking) or Tracking()
    live, backlog = (_Writer(scope, device, state, track) for track in (state.live, state.backlog))
    live.end_if_refuted(name)
    for sniff in sorted(sniffs, key=lambda sniff: sniff.time):
        (live if sniff.time >= state.live.tracker.last - JITTER else backlog).feed(sniff)
    live.save(ended=False)
    backlog.save(ended=True)  # no later reading may ever come to end it
    if state.live.tracker.last > (device.tracking or Tracking()).live.tracker.last:
        backlog.give_all_clear()  # newer readings now show the present
    device.tracking = state


@dataclass
class _Writer:
    """Keeps one track's episode in step with its row."""

    scope: Scope
    device: DeviceTable
    state: Tracking
    track: Track
    added: list[int] = field(default_factory=list)  # readings that the row does not have yet

    def feed(self, sniff: Sniff) -> None:
        tracker = self.track.tracker
        if not -JITTER <= sniff.time - tracker.last <= LATE:
            self._apply(tracker.close())
            tracker.last = sniff.time
        self._apply(tracker.feed(sniff, self.scope.settings.stray_readings))
        is_news = sniff.smells and self.scope.now.timestamp() - sniff.time <= LATE
        if tracker.episode and is_news and not self.track.raised:
            row = self._write(tracker.episode, ended=False)
            row.raised = self.track.raised = True
            alarms.add(self.scope, row, "start")

    def end_if_refuted(self, background: str) -> None:
        """An episode ends when an expert calls it background, so that a new smell is a new one."""
        if self.track.episode_id:
            answer = select(ReadingTable.class_id).where(
                EpisodeTable.id == self.track.episode_id,
                ReadingTable.id == EpisodeTable.answered_by,
            )
            class_id = self.scope.session.scalar(answer)
            if class_id and ClassNames(self.scope).name(class_id) == background:
                self._apply(self.track.tracker.close())

    def give_all_clear(self) -> None:
        """Announce the end of the track's episode, if its start was announced."""
        known = self.track.episode_id
        if known and (row := self.scope.session.get_one(EpisodeTable, known)).raised:
            alarms.add(self.scope, row, "end")
            row.raised = False

    def save(self, ended: bool) -> None:
        if self.added and (episode := self.track.tracker.episode):
            self._write(episode, ended)

    def _apply(self, changes: Iterable[Change]) -> None:
        for change, episode, sniffs in changes:
            self.added += [sniff.reading_id for sniff in sniffs]
            if change == "end":
                row = self._write(episode, ended=True)
                self.give_all_clear()
                audits.request_episode(self.scope, self.device, row)
                self.track.episode_id, self.track.raised = None, False

    def _write(self, episode: Episode, ended: bool) -> EpisodeTable:
        session, known, peak = self.scope.session, self.track.episode_id, episode.leader.peak
        assert peak  # an episode opens with a reading that smells
        row = session.get_one(EpisodeTable, known) if known else EpisodeTable()
        row.device_id, row.readings, row.coherent = (
            self.device.id,
            episode.readings,
            episode.coherent,
        )
        row.start = datetime.fromtimestamp(episode.start, UTC)
        row.end = datetime.fromtimestamp(episode.last, UTC) if ended else None
        row.guess, row.confidence, row.unfamiliar = (
            episode.label,
            episode.confidence,
            peak.unfamiliar,
        )
        row.peak_reading = peak.reading_id
        row.peak_amount = dict(peak.amount) if peak.amount else None
        session.add(row)
        session.flush()
        for ids in chunked(self.added):
            members = update(ReadingTable).where(ReadingTable.id.in_(ids))
            session.connection().execute(members.values(episode_id=row.id))
        self.state.readings += len(self.added)
        self.track.episode_id, self.added = row.id, []
        return row
