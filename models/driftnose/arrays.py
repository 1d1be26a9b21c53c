"""Array types, and the few numerical helpers that need numpy alone."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Names = NDArray[np.str_]


def softmax(scores: Floats, axis: int = -1) -> Floats:
    """Turn scores into probabilities along `axis`."""
    odds = np.exp(scores - scores.max(axis, keepdims=True))
    return odds / odds.sum(axis, keepdims=True)


def lead(scores: Floats) -> Floats:
    """By how much each row's highest score passes its second highest."""
    ranked = np.sort(scores, axis=1)
    return ranked[:, -1] - ranked[:, -2]


def squared_distances(a: Floats, b: Floats) -> Floats:
    """Squared Euclidean distances between the rows of a (n, d) and b (m, d), as (n, m)."""
    distances = a @ (-2 * b.T)
    distances += (a * a).sum(1)[:, None]
    distances += (b * b).sum(1)
    return np.maximum(distances, 0, out=distances)


def rbf(a: Floats, b: Floats, gamma: float) -> Floats:
    """The kernel exp(−γ ‖a − b‖²), as (n, m)."""
    kernel = squared_distances(a, b)
    kernel *= -gamma
    return np.exp(kernel, out=kernel)


def standardise(values: Floats) -> Floats:
    """Give each column a mean of 0 and, unless it is constant, a deviation of 1."""
    return (values - values.mean(0)) / np.maximum(values.std(0), 1e-9)


def thin(rows: Ints, most: int) -> Ints:
    """At most `most` of `rows`, evenly spaced, in order."""
    if len(rows) <= most:
        return rows
    return rows[np.linspace(0, len(rows) - 1, most).round().astype(int)]
