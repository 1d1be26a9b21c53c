"""Simulated readings: well separated gases, with a drift that can be turned up."""

import numpy as np

GASES = ("acetone", "ethanol", "toluene")
DIMENSION = 8


def gases(count, drift=0.0, names=GASES, seed=0, dimension=DIMENSION):
    """`count` readings of each gas, interleaved. A gas's pattern follows from its name."""
    rng = np.random.default_rng(seed)
    labels = np.tile(names, count)
    patterns = {name: _pattern(name, dimension) for name in names}
    # Drift has a part of each gas's own, and a common part that makes all look more like toluene.
    common = 0.5 * (_pattern("toluene", dimension)[0] - _pattern("acetone", dimension)[0])
    centres = np.array([patterns[n][0] + drift * (common + 0.3 * patterns[n][1]) for n in labels])
    return 100 * np.exp(centres + 0.08 * rng.normal(size=centres.shape)), labels


def _pattern(name, dimension):
    return np.random.default_rng(list(name.encode())).normal(size=(2, dimension))


def rotated(count, seed=0):
    """A drift that no label-free method can see: each gas now looks like the next one."""
    features, labels = gases(count, seed=seed)
    return features * 1.6, np.roll(labels, 1)
