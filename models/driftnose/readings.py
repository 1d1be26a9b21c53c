"""What the learner is shown of a device's history."""

import unicodedata
from dataclasses import dataclass, replace

import numpy as np

from driftnose.arrays import Bools, Floats, Ints, Names

NO_LABEL = ""
OWN = 0  # the source of a device's own readings
CLOCK_ERROR = 86_400.0  # seconds; a clock in the wrong time zone is off by less than this
Place = tuple[float, int]  # in the order of readings: (time, id)


def fold(name: str) -> str:
    """The same text for names that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


@dataclass(frozen=True)
class Readings:
    """Parallel arrays, one row a reading. A learner takes them as `in_order` sorts them."""

    ids: Ints  # grow in the order of arrival
    times: Floats  # of measurement, in seconds, but no later than the arrival
    dated: Bools  # false where the time is merely that of the arrival
    features: Floats  # (n, d), as posted
    labels: Names  # NO_LABEL where none was given
    amounts: Floats  # NaN where a reading's label has none
    samples: Names  # the physical sample, or "" where it is not known
    sources: Ints  # OWN, or a number for the other device that measured it
    askable: Bools  # false once skipped, or when the sample no longer exists
    claimed: Bools  # an expert is working on it
    confirmed: Bools  # its label was doubted, and an expert has stood by it

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Ints | Bools | slice) -> "Readings":
        return Readings(*(column[rows] for column in vars(self).values()))

    @property
    def labelled(self) -> Bools:
        return self.labels != NO_LABEL

    @property
    def borrowed(self) -> Bools:
        return self.sources != OWN

    @property
    def classes(self) -> Names:
        """The names that have a label, sorted."""
        return np.unique(self.labels[self.labelled])

    def in_order(self) -> "Readings":
        """Other devices' readings, device by device, and then the device's own from old to new.

        Clocks are often wrong, so the device's own readings count in the order of their arrival,
        and their times are corrected to agree with it. Only a reading that is dated over
        CLOCK_ERROR before an earlier arrival is a late upload, and keeps its place in the past.
        """
        own = np.flatnonzero(~self.borrowed)
        own = own[np.argsort(self.ids[own])]
        times = self.times.copy()
        times[own] = _corrected(times[own], self.dated[own], self.labelled[own])
        order = np.lexsort((self.ids, times, self.sources, ~self.borrowed))
        return replace(self, times=times)[order]

    def place(self, row: int) -> Place:
        return float(self.times[row]), int(self.ids[row])

    def since(self, time: float, reading_id: int) -> Bools:
        """Which readings stand at or after this place in the order."""
        return (self.times > time) | ((self.times == time) & (self.ids >= reading_id))


def _corrected(times: Floats, dated: Bools, labelled: Bools) -> Floats:
    """An undated calibration may have been measured at any time, so it makes no reading late."""
    if labelled.all():
        return np.where(times >= (now := np.maximum.accumulate(times)) - CLOCK_ERROR, now, times)
    timeless = labelled & ~dated
    start = times[~labelled][0]
    now = np.maximum.accumulate(np.where(timeless, np.minimum(times, start), times))
    return np.where(timeless | (times >= now - CLOCK_ERROR), now, times)
