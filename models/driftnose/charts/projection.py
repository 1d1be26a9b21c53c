"""Two dimensions in which to draw readings."""

import numpy as np

from driftnose.arrays import Floats


def principal_plane(points: Floats) -> Floats:
    """Points (n, d) on their first two principal components, as (n, 2)."""
    centred = points - points.mean(0)
    if len(points) < points.shape[1]:  # the same axes, from the smaller of the two Gram matrices
        axes = centred.T @ np.linalg.eigh(centred @ centred.T)[1][:, ::-1][:, :2]
        axes /= np.maximum(np.linalg.norm(axes, axis=0), 1e-12)
    else:
        axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :2]
    axes *= np.where(axes.sum(0) < 0, -1, 1)  # so that a redrawn map does not flip
    return np.pad(centred @ axes, ((0, 0), (0, 2 - axes.shape[1])))
