"""Where have the classes gone? Try several accounts of the drift, and weigh them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from driftnose.arrays import Floats, Ints, softmax, thin
from driftnose.tracking import gaussians
from driftnose.tracking.gaussians import Gaussians, class_means, trust_in, with_ridge
from driftnose.tracking.memory import UNKNOWN, Memory

SAMPLED = 400  # of the era's readings
ROUNDS = 10  # of expectation-maximisation
RIDGES = (0.001, 0.02)  # the quiet directions may have survived the drift, or not
SOFT_START = 15.0  # a temperature: a start only leans, and lets the clusters decide
ANCHOR = 5  # readings' worth of pull on each class towards the shift that all classes share
HALF_TRUSTED = 200  # readings at which an era's own covariance counts as much as the past's
MIXED = 0.12  # of the past's spread between classes; an era with less holds about one gas
# What a hypothesis pays, in the units of its fit, which are twice the log-likelihood a reading:
MOVING = 2.0  # for each e-fold of the squared distance that it moves the classes
DISAGREEING = 7.5  # for overruling the past's model on every reading
CONTRADICTING = 2.0  # for each label that it gets wrong
SHARPNESS = 2.0


@dataclass(frozen=True)
class Past:
    means: Floats
    scatter: Floats  # within the classes and over all eras, so it holds the directions of drift
    present: Floats
    noise: float

    def model(self, ridge: float) -> Gaussians:
        return Gaussians(self.means, with_ridge(self.scatter, self.noise, ridge), self.present)


def explain(memory: Memory, z: Floats, noise: float) -> Floats:
    """Class probabilities for the current era's readings, mixed over the hypotheses."""
    current, classes = memory.current, len(memory.classes)
    old, guesses = z[~current], memory.guesses[~current]
    latest = class_means(old, guesses, classes, gaussians.recency(guesses, memory.eras[~current]))
    overall = class_means(old, guesses, classes)
    scatter = gaussians.scatter(old - overall[guesses])
    past = Past((latest + overall) / 2, scatter, gaussians.presence(guesses, classes), noise)

    rows = thin(np.flatnonzero(current), SAMPLED)
    sample, labels = z[rows], memory.labels[rows]
    present = gaussians.presence(np.r_[guesses, labels[labels != UNKNOWN]], classes)
    unmoved, coarse = softmax(past.model(RIDGES[0]).logits(sample)), past.model(RIDGES[1] / 2)
    beliefs, merits = [], []
    for start in [memory.prior[rows], *_starts(past, old, sample)]:
        model, members, fit = _settle(past, sample, start, present)
        merits.append(
            fit
            - MOVING * _movement(coarse, sample, members)
            - DISAGREEING * (1 - (members * unmoved).sum(1).mean())
            - CONTRADICTING * _mistakes(members, labels)
        )
        beliefs.append(softmax(model.logits(z[current])))
    return np.tensordot(softmax(SHARPNESS * np.array(merits)), beliefs, 1)


def _starts(past: Past, old: Floats, sample: Floats) -> list[Floats]:
    """Nothing moved; or, if the era holds a mix of gases, all shifted, or shifted and shrank."""
    models = [past.model(ridge) for ridge in RIDGES]
    views, means = [sample], past.means[past.present == 0]

    def spread(z: Floats) -> float:
        logits = models[1].logits(z)[:, past.present == 0]
        return (logits - logits.mean(1, keepdims=True)).var(0).sum()

    if spread(sample) > MIXED * spread(old):
        centred, size = sample - sample.mean(0), np.sqrt(means.var(0) + past.scatter.diagonal())
        views += [centred + means.mean(0), centred / (centred.std(0) + 1e-6) * size + means.mean(0)]
    return [softmax(model.logits(view) / SOFT_START) for view in views for model in models]


def _settle(
    past: Past, z: Floats, members: Floats, present: Floats
) -> tuple[Gaussians, Floats, float]:
    """Expectation-maximisation with heavy tails. Also returns how well the result fits."""
    own = len(z) / (len(z) + HALF_TRUSTED)
    trust: Floats = np.ones(len(z))
    for _ in range(ROUNDS):
        weighted = members * trust[:, None]
        counts, sums = weighted.sum(0), weighted.T @ z
        shift = (sums.sum(0) - counts @ past.means) / counts.sum()
        means = (sums + ANCHOR * (past.means + shift)) / (counts + ANCHOR)[:, None]
        cross = means.T @ sums
        scatter = gaussians.scatter(z, trust) * trust.sum() - cross - cross.T
        scatter += means.T @ (means * counts[:, None])
        covariance = own * scatter / trust.sum() + (1 - own) * past.scatter
        model = Gaussians(means, with_ridge(covariance, past.noise, RIDGES[0]), present)
        distances = model.distances(z)
        members, nearest = softmax(-distances / 2), distances.min(1)
        trust = trust_in(nearest)
    volume = 2 * np.log(model.factor.diagonal()).sum()
    misfit = z.shape[1] * np.log(gaussians.TAIL * np.median(nearest) + nearest + 1e-9).mean()
    return model, members, -volume - misfit - 2 * entr(members.mean(0)).sum()


def _movement(past: Gaussians, z: Floats, members: Floats) -> float:
    """The mean log squared distance that the classes moved; a shift of all together is cheaper."""
    counts = members.sum(0)
    weights = counts / (counts + 50) * (past.present == 0) + 1e-12
    moves = (members.T @ z / (counts + 1e-9)[:, None] - past.means) @ past.whitening
    shared = np.average(moves, axis=0, weights=weights)
    squares = ((moves - shared) ** 2).sum(1) + 0.3 * shared @ shared
    return np.average(np.log(squares + 1e-9), weights=weights)


def _mistakes(members: Floats, labels: Ints) -> int:
    return ((members.argmax(1) != labels) & (labels != UNKNOWN)).sum()
