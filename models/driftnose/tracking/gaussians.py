"""The model itself: one mean a class, and one covariance that they share."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve, cholesky
from scipy.linalg.lapack import dtrtri

from driftnose.arrays import Floats, Ints, squared_distances

RIDGE = 0.0006  # of the mean variance; small, because gases differ in the quiet directions
ERA_DECAY = 0.2  # a class's readings count this much less for each later era in which it was seen
FEW = 5  # readings of a class in an era, which push its past back by half a step
DRIFT_WEIGHT = 0.6  # of the scatter over all eras, whose directions the model learns to ignore
LONG_RUN = 0.75  # of a class's mean comes from all its eras: the latest may hold one concentration
TOLERATED = 0.01  # the share of recent readings that this may cost
TAIL = 1.0  # in median squared distances: how far out a reading's weight starts to fall
ABSENT = -1e9  # the logit of a class that has no reading


@dataclass(frozen=True)
class Gaussians:
    means: Floats  # (classes, d)
    covariance: Floats  # (d, d), with its ridge
    present: Floats  # (classes,): 0, or ABSENT

    @cached_property
    def factor(self) -> Floats:
        return cholesky(self.covariance, check_finite=False)

    @cached_property
    def whitening(self) -> Floats:
        """(d, d); Euclidean distances after it are Mahalanobis distances."""
        return dtrtri(self.factor)[0]

    @cached_property
    def linear(self) -> tuple[Floats, Floats]:
        """The weights (d, classes) and bias of the log-likelihood, up to a common term."""
        weights = cho_solve((self.factor, False), self.means.T, check_finite=False)
        return weights, self.present - 0.5 * (self.means * weights.T).sum(1)

    def logits(self, z: Floats) -> Floats:
        return z @ self.linear[0] + self.linear[1]

    def distances(self, z: Floats) -> Floats:
        """Squared Mahalanobis distances (n, classes)."""
        return squared_distances(z @ self.whitening, self.means @ self.whitening) - self.present

    def doubt(self, z: Floats) -> Floats:
        """0 at a class's mean or beyond it, rising to 1 at the boundary with the runner-up."""
        logits, at_means = self.logits(z), self.logits(self.means)
        second, first = np.argsort(logits, axis=1)[:, -2:].T
        rows = np.arange(len(z))
        full_lead = np.maximum(at_means[first, first] - at_means[first, second], 1e-9)
        return (1 - (logits[rows, first] - logits[rows, second]) / full_lead).clip(0, 1)


def fit(
    z: Floats, guesses: Ints, eras: Ints, classes: int, noise: float, trust: Floats | None = None
) -> Gaussians:
    """A class that is no longer seen stays where it was, however long ago that was."""
    weights = recency(guesses, eras) * (1 if trust is None else trust)
    means = class_means(z, guesses, classes, weights)
    covariance = scatter(z - means[guesses], weights)
    overall = class_means(z, guesses, classes, trust)
    covariance += DRIFT_WEIGHT * scatter(z - overall[guesses])
    latest = Gaussians(means, with_ridge(covariance, noise, RIDGE), presence(guesses, classes))
    steady = replace(latest, means=means + LONG_RUN * (overall - means))
    # Where a class has moved onto another's old place, only the latest era can be believed.
    even = weights / np.bincount(guesses, weights)[guesses]
    lost = [np.average(m.logits(z).argmax(1) != guesses, weights=even) for m in (steady, latest)]
    return steady if lost[0] <= lost[1] + TOLERATED else latest


def recency(guesses: Ints, eras: Ints) -> Floats:
    """A weight for each reading: 1 in its class's latest era, and less in each one before."""
    weights = np.ones(len(guesses))
    for guess in np.unique(guesses):
        own = guesses == guess
        _, back, counts = np.unique(-eras[own], return_inverse=True, return_counts=True)
        steps = counts / (counts + FEW)
        weights[own] = ERA_DECAY ** (np.cumsum(steps) - steps)[back]
    return weights


def class_means(z: Floats, guesses: Ints, classes: int, weights: Floats | None = None) -> Floats:
    members = np.eye(classes)[guesses] * (1 if weights is None else weights[:, None])
    return members.T @ z / np.maximum(members.sum(0), 1e-300)[:, None]


def presence(guesses: Ints, classes: int) -> Floats:
    return np.where(np.bincount(guesses, minlength=classes), 0, ABSENT)


def scatter(residuals: Floats, weights: Floats | None = None) -> Floats:
    residuals = residuals.astype(np.float32)  # twice as fast, and its error is far under the ridge
    if weights is not None:
        residuals *= np.sqrt(weights / weights.mean(), dtype=np.float32)[:, None]
    return (residuals.T @ residuals).astype(float) / len(residuals)


def with_ridge(covariance: Floats, noise: float, ridge: float) -> Floats:
    floor = max(ridge * covariance.diagonal().mean(), noise)
    return covariance + floor * np.eye(len(covariance))


def noise_floor(z: Floats, guesses: Ints, classes: int) -> float:
    """The least variance that any direction is granted.

    Few readings span few directions, and the others only seem to be free of noise. They get the
    median of the variances that could be measured, fading out as readings outnumber features.
    """
    freedom = len(z) - len(np.unique(guesses))
    residuals = z - class_means(z, guesses, classes)[guesses]
    measured = np.linalg.eigvalsh(scatter(residuals))[-max(1, freedom) :]
    return np.median(measured) * min(1, z.shape[1] / (1 + freedom)) ** 2 + 1 / (1 + freedom) ** 2


def trust_in(distances: Floats) -> Floats:
    """Student's weights for squared distances: a glitch far from its class counts for little."""
    return (1 + TAIL) / (TAIL + distances / (np.median(distances) + 1e-9))
