"""The coordinates in which WDLFR's networks start close to a good answer."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from driftnose.arrays import Bools, Floats, Ints, thin
from driftnose.gaussians import class_means

DRIFT_SHARE = 0.4  # of the gap between the means is drift; the rest may be other class shares
LEAST_DEVIATION = 0.05  # of a scaled feature
RIDGE = 0.3  # is added to each variance within the classes, as a share of their mean
AXES = 32  # of that variance are shrunk; the others lie far below the ridge
SAMPLED = 600  # readings from which the axes are taken


@dataclass(frozen=True)
class Frame:
    """An affine map, frame(z) = whiten(undrift(z)). It is not in the paper.

    A critic can only pull together classes that already lie near each other. So `undrift` gives
    the target the source's spread, which ageing sensors lose, and moves it part of the way back.
    `whiten` shrinks the directions in which readings of one class differ. Those are mostly
    concentration and sensitivity, so they are also the directions of drift.
    """

    gain: Floats  # (d,)
    offset: Floats  # (d,)
    axes: Floats  # (k, d), orthonormal
    shrinkage: Floats  # (k,): the share that each axis loses
    scale: float

    @classmethod
    def identity(cls, width: int) -> "Frame":
        return cls(np.ones(width), np.zeros(width), np.zeros((0, width)), np.zeros(0), 1.0)

    @classmethod
    def fit(cls, z: Floats, targets: Ints, earlier: Bools, target: Floats) -> "Frame":
        """From labelled readings z (n, d), of which the `earlier` precede the `target` (m, d)."""
        frame = cls.identity(z.shape[1])
        if min(len(source := z[earlier]), len(target)) > 1:
            gain = (source.std(0) + LEAST_DEVIATION) / (target.std(0) + LEAST_DEVIATION)
            centre = target.mean(0) + DRIFT_SHARE * (source.mean(0) - target.mean(0))
            frame = replace(frame, gain=gain, offset=centre - gain * target.mean(0))
        z = np.where(earlier[:, None], z, frame.undrift(z))
        sample = residuals(z, targets)[thin(np.arange(len(z)), SAMPLED)]
        _, singular, axes = np.linalg.svd(sample, full_matrices=False)
        variances = z.shape[1] * singular[:AXES] ** 2 / max((singular**2).sum(), 1e-9)
        frame = replace(frame, axes=axes[:AXES], shrinkage=1 - (1 + variances / RIDGE) ** -0.5)
        return replace(frame, scale=1 / max(float(frame.whiten(z).var(0).mean()), 1e-4) ** 0.5)

    @property
    def moves(self) -> bool:
        return bool(self.offset.any() or (self.gain != 1).any())

    def undrift(self, z: Floats) -> Floats:
        return self.gain * z + self.offset

    def whiten(self, z: Floats) -> Floats:
        return self.scale * (z - (z @ self.axes.T * self.shrinkage) @ self.axes)

    def __call__(self, z: Floats) -> Floats:
        return self.whiten(self.undrift(z))

    def fold(self, network: Mapping[str, Floats]) -> dict[str, Floats]:
        """The arrays of a network on frame(z), as those of the same network on z."""
        hidden = self.whiten(network["hidden"].T).T  # whitening is a symmetric matrix
        first = {
            "hidden": self.gain[:, None] * hidden,
            "hidden_bias": network["hidden_bias"] + self.offset @ hidden,
        }
        return {name: array.astype(np.float32) for name, array in {**network, **first}.items()}


def residuals(z: Floats, targets: Ints) -> Floats:
    """Each reading less the mean of its class."""
    return z - class_means(z, targets, int(targets.max()) + 1)[targets]
