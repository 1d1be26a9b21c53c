"""A bounded memory of a device: some readings of every class, from now and from the past."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from driftnose.arrays import Bools, Floats, Ints
from driftnose.bundle import Bundle
from driftnose.readings import Place, Readings

ACTIVE = 720  # readings among which labels spread, shared equally between the classes
ARCHIVED = 1200  # older ones, kept for the directions of drift that they show
FEWEST_A_CLASS = 16
FEWEST_SEEN = 3  # readings, for a class to count as present in an era
MOST_NEW = 1500  # unlabelled readings taken from one backlog
UNKNOWN = -1


@dataclass
class Memory:
    """The readings of one step, with what is believed of each. Classes are numbered by name."""

    readings: Readings
    classes: list[str]
    labels: Ints  # UNKNOWN where none was given
    guesses: Ints  # UNKNOWN until the step has looked at the reading
    prior: Floats  # (n, classes): the belief before any label given since the last readings came
    doubt: Floats  # how near a boundary, or how far from every class, a reading was on arrival
    new: Bools
    starts: list[Place] = field(default_factory=list)  # of the eras, oldest first
    answers: int = 0  # labels that came after their readings, since the last new class

    @property
    def eras(self) -> Ints:
        """Each reading's era. 0 is for borrowed ones, and those from before the first."""
        count = sum((self.readings.since(*start) for start in self.starts), np.zeros(1, int))
        return np.where(self.readings.borrowed, 0, count)

    @property
    def current(self) -> Bools:
        return self.eras == len(self.starts)

    @cached_property
    def lots(self) -> Floats:
        """A fixed random number in (0, 1] for each reading, drawn from its values."""
        bits = np.ascontiguousarray(self.readings.features).view(np.uint64).sum(1)
        return (((bits * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(40)) + 1) / 2**24

    def active(self, guesses: Ints, among: Bools | bool = True) -> Bools:
        """Each class's share of ACTIVE: its latest era first, and in that the later readings."""
        eras, share = self.eras, _share(ACTIVE, len(self.classes))
        chosen = self.readings.claimed & among
        for guess in np.unique(guesses):
            if not len(rows := np.flatnonzero((guesses == guess) & among)):
                continue
            ages = np.arange(len(rows), 0, -1)
            order = np.lexsort(((ages + share) * self.lots[rows], -eras[rows]))
            count = np.clip((eras[rows] == len(self.starts)).sum(), share // 2, share)
            chosen[picked := rows[order[:count]]] = True
            labelled = rows[(self.labels[rows] != UNKNOWN) & (eras[rows] >= eras[picked].min())]
            chosen[labelled[-(share // 3) :]] = True
        return chosen

    def archive(self, active: Bools) -> Bools:
        """Of the other readings, each class's share of ARCHIVED, spread evenly over the eras."""
        eras, kept = self.eras, np.zeros_like(active)
        for guess in np.unique(self.guesses):
            rows = np.flatnonzero(~active & (self.guesses == guess))
            rows = rows[np.lexsort((self.lots[rows], eras[rows]))]
            turn = np.arange(len(rows)) - np.searchsorted(eras[rows], eras[rows])
            kept[rows[np.lexsort((-eras[rows], turn))[: _share(ARCHIVED, len(self.classes))]]] = (
                True
            )
        return kept

    def gases_in_era(self) -> int:
        """How many classes the current era holds a few readings of, by the prior."""
        return (np.bincount(self.prior[self.current].argmax(1)) >= FEWEST_SEEN).sum()

    @property
    def is_mixed(self) -> bool:
        """Whether the current era shows most of the classes."""
        return 2 * self.gases_in_era() > len(self.classes)

    def forget_guesses(self, rows: Bools) -> None:
        self.guesses[rows & (self.labels == UNKNOWN)] = UNKNOWN

    def save(self, kept: Bools, seen: int) -> Bundle:
        used = set(self.eras[kept].tolist()) | {1, len(self.starts)}
        return {
            "seen": seen,
            "answers": self.answers,
            "classes": self.classes,
            "starts": [start for era, start in enumerate(self.starts, start=1) if era in used],
            "ids": self.readings.ids[kept],
            "labels": self.labels[kept].astype(np.int16),
            "guesses": self.guesses[kept].astype(np.int16),
            "prior": self.prior[kept].astype(np.float16),
            "doubt": self.doubt[kept].astype(np.float16),
        }


def remembered(state: Bundle) -> tuple[int, ...]:
    return tuple(state["ids"].tolist()) if "ids" in state else ()


def recall(shown: Readings, state: Bundle) -> Memory:
    """The remembered readings, the labelled ones, and those that are new in the current era.

    Unlabelled readings from before the current era are left out: they describe another time.
    """
    starts: list[Place] = [(time, first) for time, first in state.get("starts", ())]
    own, old_ids = ~shown.borrowed, np.array(remembered(state), dtype=int)
    if not starts and own.any():
        starts = [shown.place(int(own.argmax()))]
    new = own & (shown.ids > state.get("seen", -1)) & shown.since(*starts[-1]) if starts else own
    if "seen" not in state:  # labels that open a history are its calibration, not news
        new &= np.maximum.accumulate(own & ~shown.labelled)
    backlog = np.flatnonzero(new & ~shown.labelled & ~shown.claimed)
    new[np.random.default_rng(0).permutation(backlog)[MOST_NEW:]] = False
    included = new | shown.labelled | np.isin(shown.ids, old_ids)

    readings, classes = shown[included], shown.classes.tolist()
    labels = np.where(readings.labelled, np.searchsorted(classes, readings.labels), UNKNOWN)
    prior, doubt = np.zeros((len(readings), len(classes))), np.zeros(len(readings))
    guesses = np.where(new[included], UNKNOWN, labels)
    memory = Memory(readings, classes, labels, guesses, prior, doubt, new[included], starts)
    prior[guesses != UNKNOWN] = np.eye(len(classes))[guesses[guesses != UNKNOWN]]
    if len(old_ids):
        _restore(memory, state)
    return memory


def _restore(memory: Memory, state: Bundle) -> None:
    _, rows, saved = np.intersect1d(memory.readings.ids, state["ids"], return_indices=True)
    # Today's number for each stored class. The last entry is for UNKNOWN, which is index -1.
    numbers = {name: number for number, name in enumerate(memory.classes)}
    today = np.array([*(numbers.get(name, UNKNOWN) for name in state["classes"]), UNKNOWN])
    memory.guesses[rows] = today[state["guesses"][saved]]
    memory.prior[rows] = state["prior"][saved] @ (today[:-1, None] == np.arange(len(numbers)))
    memory.doubt[rows] = state["doubt"][saved]

    # What was guessed with the help of a label that has been taken back must be guessed again.
    was = state["labels"][saved]
    if len(memory.classes) <= len(state["classes"]):
        given = (was == UNKNOWN) & (memory.labels[rows] != UNKNOWN)
        memory.answers = state["answers"] + int(given.sum())
    changed = rows[(was != UNKNOWN) & (today[was] != memory.labels[rows])]
    vanished = (np.delete(state["labels"], saved) != UNKNOWN).any()
    memory.guesses[changed] = memory.labels[changed]
    memory.prior[changed] = memory.labels[changed, None] == np.arange(len(numbers))
    eras = memory.eras
    memory.forget_guesses(np.isin(eras, eras[changed]) | (memory.current & vanished))


def _share(total: int, classes: int) -> int:
    return max(FEWEST_A_CLASS, total // classes)
