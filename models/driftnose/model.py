"""A trained model as plain arrays. Predicting from it needs numpy alone."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from driftnose.arrays import Bools, Floats, Names, rbf, softmax, squared_distances
from driftnose.bundle import Bundle, pack, unpack
from driftnose.gauge import Gauge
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
    """Scaled features to class probabilities, as a mixture of softmax layers.

    p = Σₐ sharesₐ softmax(hidden(z) Wₐ + bₐ) + (1 − Σₐ sharesₐ) / classes. The arrays `weights`
    and `bias` hold the layers side by side. What the shares leave over is the chance that no layer
    is to be believed.
    """

    kind: str
    arrays: Arrays
    shares: Floats = field(default_factory=lambda: np.ones(1))

    def hidden(self, z: Floats) -> Floats:
        return HIDDEN_LAYERS[self.kind](z, self.arrays)

    def layers(self, z: Floats) -> Floats:
        """Each layer's probabilities, as (n, layers, classes)."""
        logits = self.hidden(z) @ self.arrays["weights"] + self.arrays["bias"]
        return softmax(
            logits.reshape(len(z), len(self.shares), logits.shape[1] // len(self.shares))
        )

    def __call__(self, z: Floats) -> Floats:
        mixed = self.shares @ self.layers(z)
        return mixed + (1 - self.shares.sum()) / mixed.shape[1]


@dataclass(frozen=True)
class Familiarity:
    """Where the labelled readings lie: an ellipsoid around each class."""

    whitening: Floats  # (features, k)
    means: Floats  # (classes, k), whitened

    def strangeness(self, z: Floats) -> Floats:
        """The squared distance to the nearest class, which is 1 on that class's ellipsoid."""
        return self.distances(z).min(1)

    def distances(self, z: Floats) -> Floats:
        """To each mean, as (n, means). A class may have several, a number of classes apart."""
        return squared_distances(z.astype(np.float32) @ self.whitening, self.means)


@dataclass(frozen=True)
class Model:
    """Raw features to the probabilities of `classes`.

    `held_out` maps the ids of recently labelled readings to what the model says of each without
    having seen its label. The gate prefers these to the model's plain answers.
    """

    classes: tuple[str, ...]
    scaling: Scaling
    head: Head
    held_out: Mapping[int, str] = field(default_factory=dict)
    familiarity: Familiarity | None = None
    gauge: Gauge | None = None

    def predict_proba(self, features: ArrayLike) -> Floats:
        """Features (n, d) to probabilities (n, classes), the columns in the order of `classes`."""
        return self.head(self._scaled(features))

    def predict(self, features: ArrayLike) -> Names:
        """Features (n, d) to the likeliest class names (n,)."""
        return np.array(self.classes)[self.predict_proba(features).argmax(1)]

    def predict_amount(self, features: ArrayLike) -> Floats:
        """The likeliest class's amount and its 90 % interval, as (n, 3); NaN if it has none."""
        odds = self.head(z := self._scaled(features))
        if self.gauge is None:
            return np.full((len(z), 3), np.nan)
        return self.gauge(z, odds.argmax(1), odds.max(1))

    def unfamiliar(self, features: ArrayLike) -> Bools:
        """Which of the features (n, d) are unlike every labelled reading."""
        return self.strangeness(self._scaled(features)) > 1

    def strangeness(self, z: Floats) -> Floats:
        return self.familiarity.strangeness(z) if self.familiarity else np.zeros(len(z))

    @property
    def is_finite(self) -> bool:
        arrays = self._arrays() | (vars(self.gauge) if self.gauge else {})
        return all(np.isfinite(array).all() for array in arrays.values())

    def to_bundle(self) -> Bundle:
        about = {"classes": self.classes, "kind": self.head.kind, "trials": self.held_out}
        return {**about, **self._arrays(), **({"gauge": vars(self.gauge)} if self.gauge else {})}

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "Model":
        parts = dict(bundle)
        classes = tuple(parts.pop("classes"))
        held_out = {int(reading): name for reading, name in parts.pop("trials").items()}
        scaling = Scaling(parts.pop("knee"), parts.pop("centre"), parts.pop("spread"))
        ellipsoids = [parts.pop(name) for name in ("whitening", "means") if name in parts]
        kind, shares = parts.pop("kind"), parts.pop("shares", np.ones(1))
        familiarity = Familiarity(*ellipsoids) if ellipsoids else None
        gauge = Gauge(**parts.pop("gauge")) if "gauge" in parts else None
        return cls(classes, scaling, Head(kind, parts, shares), held_out, familiarity, gauge)

    def to_bytes(self) -> bytes:
        return pack(self.to_bundle())

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        return cls.from_bundle(unpack(data))

    def _scaled(self, features: ArrayLike) -> Floats:
        return self.scaling(as_features(features, len(self.scaling.knee)))

    def _arrays(self) -> dict[str, Floats]:
        ellipsoids = vars(self.familiarity) if self.familiarity else {}
        return {**vars(self.scaling), **self.head.arrays, "shares": self.head.shares, **ellipsoids}


def column_names(values: object) -> list[str] | None:
    """The columns of a DataFrame, if they are all named by text."""
    names = list(getattr(values, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def by_name(values: Any, columns: Iterable[str] | None) -> Any:
    """A DataFrame's `columns`, in that order. Anything without names is taken as it comes."""
    if columns is None or (names := column_names(values)) is None:
        return values
    if missing := [name for name in columns if name not in names]:
        raise ValueError(f"the features lack the columns {', '.join(missing[:12])}")
    return values[list(columns)]


def in_fitted_order(estimator: object, values: Any) -> Any:
    """Reorder a DataFrame that has a scikit-learn estimator's columns. It refuses any other."""
    fitted = getattr(estimator, "feature_names_in_", ())
    return (
        by_name(values, fitted)
        if sorted(fitted) == sorted(column_names(values) or [""])
        else values
    )


def as_features(values: ArrayLike, dimension: int | None = None) -> Floats:
    """Check that `values` is a finite (n, dimension) matrix, and return it as floats."""
    try:
        features = np.asarray(np.ma.filled(np.asanyarray(values, dtype=float), np.nan))
    except TypeError as error:  # such as pandas' NA
        raise ValueError(f"the features must all be numbers: {error}") from None
    if features.ndim != 2 or dimension not in (None, features.shape[1]):
        raise ValueError(f"expected features of shape (n, {dimension or 'd'}): {features.shape}")
    if not np.isfinite(features).all():
        row, column = np.argwhere(~np.isfinite(features))[0]
        raise ValueError(f"features[{row}][{column}] is {features[row, column]}, not finite")
    return features
