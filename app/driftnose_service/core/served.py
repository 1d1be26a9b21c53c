"""A model version that predicts under the current class names."""

from dataclasses import dataclass
from math import isnan
from threading import Lock

import numpy as np
from cachetools import LRUCache

from driftnose.arrays import Floats
from driftnose.model import Model
from driftnose.prediction import Amount, Prediction

CACHED_BYTES = 128 * 2**20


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
        """Squared distances from this class, which are 1 where a reading stops being familiar."""
        if (familiarity := self.model.familiarity) is None:
            return np.zeros(len(features))
        table = familiarity.distances(self.model.scaling(features))
        own = self.merging[:, self.names.index(name)] > 0
        return table[:, np.resize(own, table.shape[1])].min(1)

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

    def __init__(self) -> None:
        self._lock = Lock()
        self._models = LRUCache[tuple[str, int], Served](
            CACHED_BYTES, getsizeof=lambda served: min(served.size, CACHED_BYTES)
        )

    def get(self, stamp: str, version: int) -> Served | None:
        with self._lock:
            return self._models.get((stamp, version))

    def put(self, stamp: str, served: Served) -> None:
        with self._lock:
            self._models[stamp, served.version] = served
