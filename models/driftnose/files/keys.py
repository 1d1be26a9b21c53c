"""Keys that make a file add nothing when it is imported again."""

import hashlib
from collections import Counter

import numpy as np

from driftnose.arrays import Floats
from driftnose.files.records import Readings


def fingerprint(values: Floats, *more: object) -> str:
    """A digest of parsed values, so that their spelling does not affect it."""
    content = (np.asarray(values, dtype=float) + 0.0).tobytes() + repr(more).encode()
    return hashlib.blake2b(content, digest_size=12).hexdigest()


class Keys:
    """Gives two keys to each of a sheet's readings that has none.

    Its `key` stands for its values, its sample and its time, so no other row affects it. Without
    a time, another file may hold the same few numbers by chance. Such a reading is then stored
    under its `fallback_key`, which also stands for all the rows above it.
    """

    def __init__(self) -> None:
        self._above, self._repeats = "", Counter[str]()

    def fill(self, readings: Readings) -> Readings:
        """Times must still be as they were written, so that the zone does not affect the keys."""
        for facts, values in zip(readings.facts, readings.values, strict=True):
            if facts.key is None:
                written = facts.measured_at.isoformat() if facts.measured_at else ""
                self._repeats[own := fingerprint(values, facts.sample, written)] += 1
                self._above = fingerprint(values, facts.sample, self._above)
                facts.key, facts.fallback_key = f"{own}-{self._repeats[own]}", f"{self._above}-1"
                facts.key_is_weak = not written
        return readings
