"""Linear discriminant analysis: one Gaussian for each class, all with one covariance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky
from scipy.linalg.lapack import dtrtri

from driftnose.arrays import Floats, Ints, squared_distances

ABSENT = -1e9  # the logit of a class that has no reading


@dataclass(frozen=True)
class Gaussians:
    means: Floats  # (classes, d)
    covariance: Floats  # (d, d), positive definite
    present: Floats  # (classes,): 0, or ABSENT

    @cached_property
    def whitening(self) -> Floats:
        """(d, d); Euclidean distances after it are Mahalanobis distances."""
        return inverse_root(self.covariance)

    @cached_property
    def linear(self) -> Floats:
        """(d + 1, classes): the weights of the log-likelihood, and its bias in the last row."""
        factor = cho_factor(self.covariance, check_finite=False)
        weights = cho_solve(factor, self.means.T, check_finite=False)
        return np.vstack([weights, self.present - 0.5 * np.vecdot(self.means, weights.T)])

    def logits(self, z: Floats) -> Floats:
        """The log-likelihoods (n, classes), up to a term that all classes share."""
        return z @ self.linear[:-1].astype(z.dtype) + self.linear[-1]

    def distances(self, z: Floats) -> Floats:
        """Squared Mahalanobis distances (n, classes)."""
        whitened = (z @ self.whitening.astype(z.dtype)).astype(float)
        return squared_distances(whitened, self.means @ self.whitening) - self.present

    def ambiguity(self, z: Floats) -> Floats:
        """0 at a class's mean or beyond it, rising to 1 at the boundary with the runner-up."""
        if len(self.means) < 2:
            return np.zeros(len(z))
        logits, at_means = self.logits(z), self.logits(self.means)
        second, first = np.argsort(logits, axis=1)[:, -2:].T
        rows = np.arange(len(z))
        full_margin = np.maximum(at_means[first, first] - at_means[first, second], 1e-9)
        return (1 - (logits[rows, first] - logits[rows, second]) / full_margin).clip(0, 1)


def fit(
    z: Floats, targets: Ints, classes: int, floor: float, weights: Floats | None = None
) -> Gaussians:
    """Fit to z (n, d) and class numbers (n,). `floor` is added to every variance."""
    means = class_means(z, targets, classes, weights)
    covariance = with_ridge(scatter(z - means[targets], weights), floor)
    return Gaussians(means, covariance, presence(targets, classes))


def class_means(z: Floats, targets: Ints, classes: int, weights: Floats | None = None) -> Floats:
    totals = np.maximum(np.bincount(targets, weights, classes), 1e-300)
    shares = np.zeros((classes, len(z)), z.dtype)
    shares[targets, np.arange(len(z))] = (1 if weights is None else weights) / totals[targets]
    return shares @ z


def presence(targets: Ints, classes: int) -> Floats:
    return np.where(np.bincount(targets, minlength=classes), 0, ABSENT)


def scatter(residuals: Floats, weights: Floats | None = None) -> Floats:
    """The weighted mean of r rᵀ over the rows r."""
    residuals = residuals.astype(np.float32, copy=False)  # its error is far under the ridge
    if weights is not None:
        residuals = residuals * np.sqrt(weights / weights.mean(), dtype=np.float32)[:, None]
    return (residuals.T @ residuals).astype(float) / len(residuals)


def with_ridge(covariance: Floats, floor: float, ridge: float = 1e-4) -> Floats:
    """Add `ridge` times the mean variance to every variance, or `floor` if that is more."""
    added = max(ridge * covariance.diagonal().mean(), floor, 1e-9)
    return covariance + added * np.eye(len(covariance))


def inverse_root(matrix: Floats) -> Floats:
    """The upper triangular W for which Wᵀ matrix W is the identity."""
    return dtrtri(cholesky(matrix, check_finite=False))[0]


def noise_floor(z: Floats, targets: Ints, classes: int) -> float:
    """The lower bound on the variance in any direction.

    Few readings span few directions, and the others only seem to be free of noise. They get the
    median of the variances that could be measured, fading out as readings outnumber features.
    """
    freedom = len(z) - len(np.unique(targets))
    residuals = z - class_means(z, targets, classes)[targets]
    measured = np.linalg.eigvalsh(scatter(residuals))[-max(1, freedom) :]
    return np.median(measured) * min(1, z.shape[1] / (1 + freedom)) ** 2 + 1 / (1 + freedom) ** 2


def student_weights(distances: Floats) -> Floats:
    """Weights for squared distances, as under Student's t: a glitch counts for little."""
    return 2 / (1 + distances / (np.median(distances) + 1e-9))


def recency(targets: Ints, eras: Ints, decay: float, few: float) -> Floats:
    """A weight for each reading: 1 in its class's latest era, and less in each era before.

    An era with n readings of a class multiplies the weight of that class's earlier readings by
    decay^(n / (n + few)). A class that is no longer seen thus keeps its weight.
    """
    age = eras.max() - eras
    classes, ages = targets.max() + 1, age.max() + 1
    counts = np.bincount(targets * ages + age, minlength=classes * ages).reshape(classes, ages)
    steps = counts / (counts + few)
    return np.maximum(decay ** (np.cumsum(steps, axis=1) - steps), 1e-12)[targets, age]
