"""Find the stretches in which a monitor smells something other than its background."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from driftnose.prediction import Amount, Prediction

CLEAR_ODDS = 3.0  # between the background and the likeliest other class
CLEARLY_STRANGE, CLEARLY_BACKGROUND = 2.0, 0.6  # squared distances; at 1, a reading is unfamiliar
FAR = 4.0  # the same; an episode that never gets so far from the background is faint
MARGINAL = 0.1  # what a reading counts for that is neither clearly one thing nor the other
COHERENT = 0.6  # of an episode's votes must go to one class, for one answer to cover it


@dataclass(frozen=True)
class Sniff:
    """What one reading says."""

    reading_id: int
    time: float  # in seconds
    label: str | None  # None if it is taken for the background
    unfamiliar: bool
    confidence: float
    amount: Amount | None
    strength: float  # its squared distance from the background, in scaled features
    weight: float
    far: bool

    @classmethod
    def of(
        cls,
        reading_id: int,
        time: float,
        said: Prediction,
        background: str,
        strangeness: float,
        strength: float,
    ) -> "Sniff":
        """`strangeness` is as for `unfamiliar`, but from the background alone."""
        odds = dict(said["probabilities"])
        quiet, other = odds.pop(background), max(odds.values(), default=0)
        label = None if said["label"] == background else said["label"]
        if label or said["unfamiliar"]:
            clear = strangeness > (1 if other >= CLEAR_ODDS * quiet else CLEARLY_STRANGE)
        else:
            clear = quiet >= CLEAR_ODDS * other and strangeness < CLEARLY_BACKGROUND
        amount, weight = said["amount"] if label else None, 1 if clear else MARGINAL
        return cls(
            reading_id,
            time,
            label,
            said["unfamiliar"],
            said["confidence"],
            amount,
            strength,
            weight,
            strangeness > FAR,
        )

    @property
    def smells(self) -> bool:
        return self.label is not None or self.unfamiliar


@dataclass
class Vote:
    """The readings of an episode that were taken for one class, each weighted by its strength."""

    weight: float = 0
    confidence: float = 0  # summed with those weights
    peak: Sniff | None = None  # the strongest


@dataclass
class Episode:
    """Its class is the weighted majority, so that the faint rise and recovery count for little."""

    start: float
    last: float = 0
    readings: int = 0
    faint: bool = True
    votes: dict[str, Vote] = field(default_factory=dict)  # "" for an unfamiliar background

    def add(self, sniff: Sniff) -> None:
        self.readings, self.last = self.readings + 1, max(self.last, sniff.time)
        if sniff.smells:
            self.faint &= not sniff.far
            vote, weight = self.votes.setdefault(sniff.label or "", Vote()), 1 + sniff.strength
            vote.weight += weight
            vote.confidence += weight * sniff.confidence
            if not vote.peak or sniff.strength > vote.peak.strength:
                vote.peak = sniff

    @property
    def label(self) -> str | None:
        """None while no class but the background has been suggested."""
        return max(self.votes, key=lambda name: (bool(name), self.votes[name].weight)) or None

    @property
    def leader(self) -> Vote:
        return self.votes[self.label or ""]

    @property
    def confidence(self) -> float | None:
        return self.leader.confidence / self._total if self.label else None

    @property
    def coherent(self) -> bool:
        """Whether it is one smell, and not a row of different samples."""
        return self.leader.weight >= COHERENT * self._total

    @property
    def _total(self) -> float:
        return sum(vote.weight for name, vote in self.votes.items() if name or not self.label)


Change = tuple[Literal["start", "more", "end"], Episode, list[Sniff]]


@dataclass
class Tracker:
    """Follows readings in the order of their times. All of its state can be stored as JSON.

    A run of readings that contradict the present state changes it once their weights pass `stray`.
    Marginal readings weigh little, so a signal that hovers at the threshold does not flicker.
    For the same reason, a faint episode takes a long run to end.
    """

    episode: Episode | None = None
    run: list[Sniff] = field(default_factory=list)
    last: float = 0

    def feed(self, sniff: Sniff, stray: int) -> Iterator[Change]:
        """Each change comes with the readings that it adds to the episode."""
        if sniff.time < self.last and not sniff.smells:  # a straggler gives no all-clear
            return
        self.last = max(self.last, sniff.time)
        self.run.append(sniff)
        needed = (stray + 1) / MARGINAL if self.episode and self.episode.faint else stray
        if sniff.smells == bool(self.episode):
            if self.episode:
                yield "more", self.episode, self._absorb(self.episode)
            self.run = []
        elif sum(one.weight for one in self.run) > needed + 1e-9:
            if self.episode:
                yield from self.close()
            else:
                self.episode = Episode(min(one.time for one in self.run))
                yield "start", self.episode, self._absorb(self.episode)

    def close(self) -> Iterator[Change]:
        episode, self.episode, self.run = self.episode, None, []
        if episode:
            yield "end", episode, []

    def _absorb(self, episode: Episode) -> list[Sniff]:
        run, self.run = self.run, []
        for sniff in run:
            episode.add(sniff)
        return run
