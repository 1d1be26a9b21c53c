"""Two dimensions in which to draw readings."""

import numpy as np

from driftnose.arrays import Floats


def principal_plane(points: Floats) -> Floats:
    """Points (n, d) on their first two principal components, as (n, 2)."""
    centred = points - points.mean(0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :2]
    axes *= np.where(axes.sum(0) < 0, -1, 1)  # so that a redrawn map does not flip
    return np.pad(centred @ axes, ((0, 0), (0, 2 - axes.shape[1])))
