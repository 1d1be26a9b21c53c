"""Tell without its labels whether a pool shows most of the classes. It is not in the paper."""

import numpy as np
from scipy.linalg import eigh

from driftnose.arrays import Floats, Ints, squared_distances, thin
from driftnose.gaussians import class_means

RIDGE = 0.03  # is added to each variance within the classes, as a share of their mean
LEAST_SPREAD = 0.2  # of the source's variance; ageing sensors keep more than this
LEAST_SHARE = 0.1  # of an even share of the pool, for a class to count
SAMPLED = 600  # labelled readings, within whose span the axes are sought


def shows_most_classes(z: Floats, targets: Ints, pool: Floats) -> bool:
    """From labelled readings z (n, d) with their class numbers, and a drifted pool (m, d).

    Drift can carry a pool anywhere, so only its shape counts, on the axes that part the classes.
    Readings of k classes spread in k − 1 directions there. And when their centre is laid on the
    source's, they reach k classes. Both must hold for more than half of the classes.
    """
    classes = int(targets.max()) + 1
    z, pool = z - z.mean(0), pool - pool.mean(0)
    axes, variances = _discriminant(z, targets, classes)
    means, pool = class_means(z @ axes, targets, classes), pool @ axes
    spreads = np.linalg.svd(pool / np.sqrt(variances), compute_uv=False) ** 2 / len(pool)
    reached = np.bincount(squared_distances(pool, means).argmin(1)) / len(pool)
    # Classes that lie in a row, as levels of one gas do, span fewer directions themselves.
    directions = min(classes // 2, int((variances > 2).sum()))
    is_spread = (spreads > LEAST_SPREAD).sum() >= directions
    return bool(is_spread and (reached > LEAST_SHARE / classes).sum() > classes // 2)


def _discriminant(z: Floats, targets: Ints, classes: int) -> tuple[Floats, Floats]:
    """Fisher's axes (d, k) of centred readings, and the variance along each: 1 within a class."""
    basis = np.linalg.svd(z[thin(np.arange(len(z)), SAMPLED)], full_matrices=False)[2].T
    means = class_means(z := z @ basis, targets, classes)
    within = (z - means[targets]).T @ (z - means[targets]) / len(z)
    within += max(RIDGE * within.trace() / len(basis), 1e-6) * np.eye(len(within))
    between, axes = eigh(np.atleast_2d(np.cov(means.T, bias=True)), within)
    return basis @ axes[:, 1 - classes :], 1 + between[1 - classes :]
