"""Keys that make a file add nothing when it is imported again."""

import hashlib
from functools import partial

import numpy as np

from driftnose.arrays import Floats
from driftnose.files.records import Readings

_begun = partial(hashlib.blake2b, digest_size=12)


def fingerprint(values: Floats, *more: object) -> str:
    """A digest of parsed values, so that their spelling does not affect it."""
    return _ended(_begun(_canonical(values).tobytes()), more)


def _canonical(values: Floats) -> Floats:
    """With 0.0 for -0.0."""
    return np.add(values, 0.0, dtype=float)


def _ended(digest: hashlib.blake2b, more: tuple[object, ...]) -> str:
    digest.update(repr(more).encode())
    return digest.hexdigest()


class Keys:
    """Gives two keys to each of a sheet's readings that has none.

    Its `key` stands for its values, its sample and its time, so no other row affects it. Without
    a time, another file may hold the same few numbers by chance. Such a reading is then stored
    under its `fallback_key`, which also stands for all the rows above it.
    """

    def __init__(self) -> None:
        self._above, self._repeats = "", dict[str, int]()

    def fill(self, readings: Readings) -> Readings:
        """Times must still be as they were written, so that the zone does not affect the keys."""
        for facts, values in zip(readings.facts, _canonical(readings.values), strict=True):
            if facts.key is None:
                written = facts.measured_at.isoformat() if facts.measured_at else ""
                digest = _begun(
                    values.tobytes()
                )  # both fingerprints begin alike, so it is hashed once
                own = _ended(digest.copy(), (facts.sample, written))
                self._above = _ended(digest, (facts.sample, self._above))
                self._repeats[own] = repeats = self._repeats.get(own, 0) + 1
                facts.key, facts.fallback_key = f"{own}-{repeats}", f"{self._above}-1"
                facts.key_is_weak = not written
        return readings
