"""A model version that predicts under the current class names."""

from dataclasses import dataclass
from functools import cached_property
from math import isnan
from threading import Lock

import numpy as np
from cachetools import LRUCache

from driftnose.arrays import Floats, squared_distances
from driftnose.model import Model
from driftnose.prediction import Amount, Prediction

CACHED_BYTES = 512 * 2**20  # the models of 5,000 devices with 128 features


@dataclass(frozen=True)
class Served:
    version: int
    model: Model
    names: list[str]  # the current class names
    class_ids: list[int]  # of those names
    merging: Floats  # (the model's classes, names): sums the classes that have been merged since
    size: int  # in bytes, as stored

    def predict(self, features: Floats) -> list[Prediction]:
        z = self.model.scaling(features)
        odds = self.model.head(z)
        table = (odds @ self.merging).clip(0, 1)
        rows = zip(
            table.argmax(1).tolist(),
            table.tolist(),
            (self.model.strangeness(z) > 1).tolist(),
            self._amounts(z, odds, table),
            strict=True,
        )
        return [
            {
                "label": self.names[best],
                "confidence": row[best],
                "probabilities": dict(zip(self.names, row, strict=True)),
                "unfamiliar": unfamiliar,
                "model_version": self.version,
                "amount": amount,
            }
            for best, row, unfamiliar, amount in rows
        ]

    def distances_from(self, name: str, features: Floats) -> Floats:
        """Two squared distances from this class, as (n, 2).

        The first is 1 where a reading stops being familiar. The second is plain, since the first
        is largest while sensors are still rising or recovering, each at its own pace.
        """
        if (familiarity := self.model.familiarity) is None:
            return np.zeros((len(features), 2))
        z, own = self.model.scaling(features), self.merging[:, self.names.index(name)] > 0
        own = np.resize(own, len(familiarity.means))
        plain = squared_distances(z, self._centres[own])
        return np.c_[familiarity.distances(z)[:, own].min(1), plain.min(1)]

    @cached_property
    def _centres(self) -> Floats:
        familiarity = self.model.familiarity
        assert familiarity
        return familiarity.means @ np.linalg.pinv(familiarity.whitening.astype(float))

    def _amounts(self, z: Floats, odds: Floats, table: Floats) -> list[Amount | None]:
        """Of classes that have been merged since, the likeliest gives the amount."""
        if self.model.gauge is None:
            return [None] * len(z)
        classes = (odds * self.merging.T[table.argmax(1)]).argmax(1)
        return [
            None if isnan(value) else {"value": value, "low": low, "high": high}
            for value, low, high in self.model.gauge(z, classes, table.max(1)).tolist()
        ]


class ModelCache:
    """Loaded models by (project stamp, version). What a key refers to never changes."""

    def __init__(self, size: int = CACHED_BYTES) -> None:
        self._lock = Lock()
        self._models = LRUCache[tuple[str, int], Served](
            size, getsizeof=lambda served: min(served.size, size)
        )

    def get(self, stamp: str, version: int) -> Served | None:
        with self._lock:
            return self._models.get((stamp, version))

    def put(self, stamp: str, served: Served) -> None:
        with self._lock:
            self._models[stamp, served.version] = served
