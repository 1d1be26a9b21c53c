"""A trained model as plain arrays. Predicting from it needs numpy alone."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from driftnose.arrays import Bools, Floats, Names, rbf, softmax, squared_distances
from driftnose.bundle import pack, unpack
from driftnose.scaling import Scaling

Arrays = Mapping[str, Floats]

# What each kind of model does to scaled features before its linear output layer.
HIDDEN_LAYERS: dict[str, Callable[[Floats, Arrays], Floats]] = {
    "linear": lambda z, _: z,
    "kernel": lambda z, arrays: rbf(z, arrays["centres"].astype(float), float(arrays["gamma"])),
    "network": lambda z, arrays: np.maximum(z @ arrays["hidden"] + arrays["hidden_bias"], 0),
}


@dataclass(frozen=True)
class Head:
    """Scaled features to class probabilities: softmax(hidden(z) @ weights + bias)."""

    kind: str
    arrays: Arrays

    def hidden(self, z: Floats) -> Floats:
        return HIDDEN_LAYERS[self.kind](z, self.arrays)

    def __call__(self, z: Floats) -> Floats:
        return softmax(self.hidden(z) @ self.arrays["weights"] + self.arrays["bias"])

    def unfamiliar(self, z: Floats) -> Bools:
        """Which readings lie far from every class. Only the default learner's models can tell."""
        if "whitening" not in self.arrays:
            return np.zeros(len(z), dtype=bool)
        whitened = z.astype(np.float32) @ self.arrays["whitening"]
        return squared_distances(whitened, self.arrays["means"]).min(1) > 1


@dataclass(frozen=True)
class Model:
    """Raw features to the probabilities of `classes`.

    `trials` maps the ids of recently labelled readings to what the model says of each without
    having seen its label. The gate compares models by them.
    """

    classes: tuple[str, ...]
    scaling: Scaling
    head: Head
    trials: Mapping[int, str] = field(default_factory=dict)

    def predict_proba(self, features: ArrayLike) -> Floats:
        """Features (n, d) to probabilities (n, classes), the columns in the order of `classes`."""
        return self.head(self.scaling(as_features(features, len(self.scaling.knee))))

    def predict(self, features: ArrayLike) -> Names:
        """Features (n, d) to the likeliest class names (n,)."""
        return np.array(self.classes)[self.predict_proba(features).argmax(1)]

    @property
    def is_finite(self) -> bool:
        arrays = [*vars(self.scaling).values(), *self.head.arrays.values()]
        return all(np.isfinite(array).all() for array in arrays)

    def to_bytes(self) -> bytes:
        about = {"classes": self.classes, "kind": self.head.kind, "trials": self.trials}
        return pack({**about, **vars(self.scaling), **self.head.arrays})

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        parts = unpack(data)
        classes = tuple(parts.pop("classes"))
        trials = {int(reading): name for reading, name in parts.pop("trials").items()}
        scaling = Scaling(parts.pop("knee"), parts.pop("centre"), parts.pop("spread"))
        return cls(classes, scaling, Head(parts.pop("kind"), parts), trials)


def as_features(values: ArrayLike, dimension: int | None = None) -> Floats:
    """Check that `values` is a finite (n, dimension) matrix, and return it as floats."""
    features = np.asarray(values, dtype=float)
    if features.ndim != 2 or dimension not in (None, features.shape[1]):
        raise ValueError(f"expected features of shape (n, {dimension or 'd'}): {features.shape}")
    if not np.isfinite(features).all():
        row, column = np.argwhere(~np.isfinite(features))[0]
        raise ValueError(f"features[{row}][{column}] is {features[row, column]}, not finite")
    return features
