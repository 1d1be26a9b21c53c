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


def margins(scores: Floats) -> Floats:
    """By how much each row's highest score passes its second highest, or 0 if it has no other."""
    ranked = np.sort(scores, axis=1)
    return ranked[:, -1] - (ranked[:, -2] if scores.shape[1] > 1 else 0)


def lower_quantile(values: Floats, share: float) -> Floats:
    """Along the first axis, without interpolation. On small arrays `np.quantile` is far slower."""
    return np.sort(values, axis=0)[int(share * (len(values) - 1))]


def squared_distances(a: Floats, b: Floats) -> Floats:
    """Squared Euclidean distances between the rows of a (n, d) and b (m, d), as (n, m)."""
    distances = a @ (-2 * b.T)
    distances += np.vecdot(a, a)[:, None]
    distances += np.vecdot(b, b)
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
    """At most `most` of `rows`, in order: one from each of `most` equal stretches.

    Its place in the stretch follows the golden ratio, since a fixed stride could fall in step with
    gases that are measured in turn.
    """
    if len(rows) <= most:
        return rows
    edges = np.arange(most + 1) * len(rows) // max(1, most)
    return rows[edges[:-1] + (np.arange(most) * 0.6180339887 % 1 * np.diff(edges)).astype(int)]
