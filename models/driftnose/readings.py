"""What the learner is shown of a device's history, and how it says what it needs."""

import unicodedata
from dataclasses import dataclass, fields

import numpy as np

from driftnose.arrays import Bools, Floats, Ints, Names

NO_LABEL = ""
Place = tuple[float, int]  # in the order of readings: (time of measurement, id)


def fold(name: str) -> str:
    """The same text for names that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


@dataclass(frozen=True)
class Readings:
    """Parallel arrays, one row a reading, in the order of (time of measurement, id)."""

    ids: Ints  # grow in the order of arrival
    times: Floats  # of measurement, in seconds
    features: Floats  # (n, d), as posted
    labels: Names  # NO_LABEL where none was given
    askable: Bools  # false once skipped, or when the sample no longer exists
    claimed: Bools  # an expert is working on it
    borrowed: Bools  # a labelled reading of another device
    confirmed: Bools  # its label was doubted, and an expert has stood by it

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Ints | Bools | slice) -> "Readings":
        return Readings(*(getattr(self, column.name)[rows] for column in fields(self)))

    @property
    def labelled(self) -> Bools:
        return self.labels != NO_LABEL

    @property
    def classes(self) -> Names:
        """The names that have a label, sorted."""
        return np.unique(self.labels[self.labelled])

    def in_order(self) -> "Readings":
        return self[np.lexsort((self.ids, self.times))]

    def place(self, row: int) -> Place:
        return float(self.times[row]), int(self.ids[row])

    def since(self, time: float, reading_id: int) -> Bools:
        """Which readings stand at or after this place in the order."""
        return (self.times > time) | ((self.times == time) & (self.ids >= reading_id))


@dataclass(frozen=True)
class Needs:
    """The bounded part of a history that one learning step reads."""

    recent: int  # the latest readings by time of measurement, labelled or not
    labelled: int  # the latest labelled readings, shared equally between the classes
    ids: tuple[int, ...] = ()  # readings that the learner's state refers to
    arrived: tuple[int, int] = (0, 0)  # (id, count): the latest of those with a higher id

    def per_class(self, classes: int) -> int:
        return max(1, self.labelled // max(1, classes))
