"""The one rule for which readings a learner is shown, whatever stores them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from driftnose.arrays import thin

SEARCHED = 10  # times the backlog that is wanted; bounds the work after a huge upload
GAUGED = 200  # readings with an amount, which may be rare among the labelled ones
MOST_VALUES = 4_000_000  # in each part of what is shown; bounds the memory for wide readings


@dataclass(frozen=True)
class Needs:
    """The bounded part of a history that one learning step reads."""

    recent: int  # the latest readings by time of measurement, and as many by arrival
    labelled: int  # the latest labelled readings, shared equally between the classes
    borrowed: int  # other devices' labelled readings, shared likewise
    remembered: tuple[int, ...] = ()  # readings that the learner's state refers to
    seen: int = -1  # the backlog is what has arrived since this id
    backlog: int = 0

    def for_width(self, features: int) -> "Needs":
        most = MOST_VALUES // features
        recent, labelled, borrowed, backlog = (
            min(count, most) for count in (self.recent, self.labelled, self.borrowed, self.backlog)
        )
        return Needs(recent, labelled, borrowed, self.remembered, self.seen, backlog)


class History(Protocol):
    """One device's readings. Each method gives at most `count` ids, the latest first."""

    def count_classes(self) -> int: ...

    def last_arrived(self, count: int, after: int = -1) -> list[int]: ...

    def last_measured(self, count: int) -> Iterable[int]: ...

    def last_labelled(self, count: int) -> Iterable[int]:
        """`count` readings of each class, by time of measurement."""

    def last_gauged(self, count: int) -> Iterable[int]:
        """Readings whose label has an amount, by arrival."""

    def borrowed(self, count: int) -> Iterable[int]:
        """`count` labelled readings of each class from other devices."""


def shown_ids(history: History, needs: Needs) -> list[int]:
    """The ids to show. Half the backlog's budget goes to its newest; the older ones are thinned."""
    classes, half = max(1, history.count_classes()), needs.backlog // 2
    backlog = history.last_arrived(needs.backlog * SEARCHED, needs.seen)
    ids = {
        *needs.remembered,
        *history.last_measured(needs.recent),
        *history.last_arrived(needs.recent),
        *history.last_labelled(max(2, needs.labelled // classes)),
        *history.last_gauged(GAUGED),
        *history.borrowed(max(2, needs.borrowed // classes)),
        *backlog[:half],
        *thin(np.array(backlog[half:][::-1], dtype=np.int64), half).tolist(),
    }
    return sorted(ids)
