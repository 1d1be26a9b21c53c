"""A Gaussian process for amounts, whose covariance is a sum of the ways in which a nose can err.

Its variances are fitted to the labels, so a nose that has not drifted stays with its calibration,
and one whose gases drift together learns about all of them from a label of one.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri

from driftnose.amounts.design import Points
from driftnose.arrays import Floats, Ints

Term = tuple[str, str, str]  # (among which classes, over what stretch, of which shape)

# Prior variances, in units of the variance of y within a class; for `linear`, of a weight.
PRIOR: dict[Term, float] = {
    ("class", "ever", "offset"): 1.0,
    ("class", "ever", "linear"): 0.02,
    ("class", "ever", "bend"): 0.02,
    ("all", "device", "offset"): 0.05,
    ("class", "device", "offset"): 0.02,
    ("all", "walk", "offset"): 0.01,
    ("all", "walk", "linear"): 5e-5,
    ("class", "walk", "offset"): 0.003,
    ("class", "walk", "slope"): 0.003,
    ("class", "walk", "linear"): 5e-4,
    ("all", "occasion", "offset"): 0.01,
    ("class", "occasion", "offset"): 0.01,
}
NOISE, LEAST_NOISE = 0.01, 0.001  # the prior and the least variance of a label's own error
LATER = 5.0  # times that is added, a priori, after the first occasion, whose labels agree best
PRIOR_LABELS = 2.0  # the weight of a prior variance
TAILS = 3.0  # degrees of freedom of the noise, so that a mistyped amount does little harm
ITERATIONS = 6

STRETCHES: dict[str, Callable[[Points, Points], Floats]] = {
    "ever": lambda a, b: np.ones((len(a.x), len(b.x))),
    "device": lambda a, b: (a.sources[:, None] == b.sources).astype(float),
    "walk": lambda a, b: np.minimum(a.occasions[:, None], b.occasions),
    "occasion": lambda a, b: np.maximum(1 - np.abs(a.occasions[:, None] - b.occasions), 0),
}
SHAPES: dict[str, Callable[[Points], Floats]] = {
    "offset": lambda points: np.ones((len(points.x), 1)),
    "slope": lambda points: points.level[:, None],
    "bend": lambda points: points.bend[:, None] - 1,
    "linear": lambda points: points.x,
}


def couplings(a: Points, b: Points) -> Iterator[Floats]:
    """For each term, how far each pair of readings shares its coefficients, as (a, b)."""
    same = a.classes[:, None] == b.classes
    shared = {name: stretch(a, b) for name, stretch in STRETCHES.items()}
    return (shared[when] * same if whose == "class" else shared[when] for whose, when, _ in PRIOR)


def terms(a: Points, b: Points) -> Floats:
    """Each term's covariance at a variance of 1, as (terms, a, b)."""
    products = {name: shape(a) @ shape(b).T for name, shape in SHAPES.items()}
    found = np.empty((len(PRIOR), len(a.x), len(b.x)))
    for term, coupling, (_, _, shape) in zip(found, couplings(a, b), PRIOR, strict=True):
        np.multiply(coupling, products[shape], out=term)
    return found


def _inverse(covariance: Floats) -> Floats:
    """Of a positive definite matrix, in a third of the time of a general inverse."""
    upper = dpotri(dpotrf(covariance)[0])[0]
    return upper + np.triu(upper, 1).T


@dataclass(frozen=True)
class Process:
    points: Points
    targets: Floats
    variances: Floats  # in the order of PRIOR
    noise: float  # of a later label
    noises: Floats  # of each label
    precision: Floats  # the inverse of the labels' covariance

    @classmethod
    def fit(cls, points: Points, targets: Floats) -> "Process":
        """Raise the posterior of the variances by fixed-point steps (MacKay, 1992).

        With α = K⁻¹y, a term θKⱼ explains θ tr(K⁻¹Kⱼ) degrees of freedom with the squared size
        θ² αᵀKⱼα, and the new θ is their quotient. Each label's noise is reweighted as Student's t.
        """
        parts, count = terms(points, points).reshape(len(PRIOR), -1), len(targets)
        noises = np.array([np.ones(count), points.occasions >= 1])
        theta = np.array([*PRIOR.values(), NOISE, LATER * NOISE])
        weights = np.ones(count)
        for step in range(ITERATIONS + 1):
            usual = theta[-2:] @ noises + LEAST_NOISE
            noise = usual * weights
            covariance = (theta[:-2] @ parts).reshape(count, count) + np.diag(noise)
            precision = _inverse(covariance)
            if step == ITERATIONS:
                break
            alpha, diagonal = precision @ targets, precision.diagonal()
            sizes = np.r_[parts @ np.outer(alpha, alpha).ravel(), noises @ alpha**2]
            freedom = np.r_[parts @ precision.ravel(), noises @ diagonal]
            prior = np.array([*PRIOR.values(), NOISE, LATER * theta[-2]])
            theta = (theta**2 * sizes + PRIOR_LABELS * prior) / (theta * freedom + PRIOR_LABELS)
            squared_error = np.square(noise * alpha) + noise - noise**2 * diagonal
            weights = np.maximum(1, (TAILS + squared_error / usual) / (TAILS + 1))
        return cls(points, targets, theta[:-2], theta[-2:].sum() + LEAST_NOISE, noise, precision)

    def by_clock(self, occasions: Floats) -> "Process":
        """The same variances, had the labels been given at these occasions."""
        points = replace(self.points, occasions=occasions)
        covariance = np.tensordot(self.variances, terms(points, points), 1) + np.diag(self.noises)
        return replace(self, points=points, precision=_inverse(covariance))

    @cached_property
    def alpha(self) -> Floats:
        return self.precision @ self.targets

    def coefficients(self, at: Points) -> dict[str, Floats]:
        """The posterior mean at each point's class, device and occasion, by shape."""
        found: dict[str, Floats] = {}
        for term, variance, coupling in zip(
            PRIOR, self.variances, couplings(at, self.points), strict=True
        ):
            part = variance * (coupling * self.alpha) @ SHAPES[term[2]](self.points)
            found[term[2]] = found.get(term[2], 0) + part
        return found

    def covariance(self, at: Points) -> Floats:
        """The posterior covariance of these points, without the noise."""
        across = np.tensordot(self.variances, terms(at, self.points), 1)
        return np.tensordot(self.variances, terms(at, at), 1) - across @ self.precision @ across.T

    def held_out(self, rows: Ints) -> Floats:
        """The errors of these labels, had none of them been given."""
        return np.linalg.solve(self.precision[np.ix_(rows, rows)], self.alpha[rows])

    @property
    def slope_variance(self) -> float:
        """By how much one occasion makes each weight uncertain."""
        walks = [when == "walk" and shape == "linear" for _, when, shape in PRIOR]
        return float(self.variances[walks].sum())
