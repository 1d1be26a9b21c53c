"""Spread labels to their neighbours with a Gaussian process, and doubt those that do not fit."""

from dataclasses import dataclass

import numpy as np

from driftnose.arrays import Bools, Floats, Ints, softmax, squared_distances, thin
from driftnose.tracking.gaussians import class_means, scatter
from driftnose.tracking.memory import UNKNOWN, Memory

NEIGHBOURS = 30
GROUP = 5  # the fewest readings that can show a new gas
SAMPLED = 300  # readings whose neighbours are looked at
METRIC_RIDGE = 0.1
PAST_WEIGHT = 0.2  # of the variation within classes in earlier eras, beside that among neighbours
DIMENSIONS = 40
PRIOR_WEIGHT = 0.3  # the prior's lead, where a label has 1: one label can overrule it
# The kernel's width in median squared distances, and the most that two eras can say of each other:
FAR_REACH = (0.45, 0.95)
NEAR_REACH = (0.3, 0.4)  # in an era that shows most classes
NOISE = 0.01  # the variance of a trusted label
WRONG_LABELS = 0.09  # the share of answers that is expected to be wrong
VOTE_WIDTH = 0.3  # turns a lead in belief, over its deviation, into odds


@dataclass(frozen=True)
class Spread:
    """Over the active readings."""

    belief: Floats  # (n, classes): about 1 for a sure class and 0 for the others
    covariance: Floats  # (n, n): what remains unknown
    suspicion: Floats  # (n,): the probability that a reading's label is wrong
    isolation: Floats  # (n,): the variance that the labels of other readings leave
    neighbours: Ints  # (n, GROUP): the nearest readings, itself among them


def spread_labels(memory: Memory, z: Floats, active: Bools) -> Spread:
    # Once an era shows most gases, the hypotheses have explained where each went. Spreading earlier
    # labels again would pull its readings to whichever class once lay there, so those labels then
    # count only where they surprise, and no label reaches as far as the next gas.
    mixed = memory.is_mixed
    kernel = _kernel(memory, z, active, *(NEAR_REACH if mixed else FAR_REACH))
    weights = np.where(memory.current[active] | (not mixed), PRIOR_WEIGHT, 1.0)
    labels, mean = memory.labels[active], weights[:, None] * memory.prior[active]
    given = np.flatnonzero(labels != UNKNOWN)
    onehot = np.eye(len(memory.classes))[labels[given]]
    errors, among = onehot - mean[given], kernel[np.ix_(given, given)].astype(float)
    doubtable = ~memory.readings.confirmed[active][given]

    # Judge each label by what the others say of its reading; a doubted one counts as noisy.
    suspicion, noise = np.zeros(len(labels)), np.full(len(given), NOISE)
    by_mistake = WRONG_LABELS / (len(memory.classes) - 1)
    for _ in range(3):
        inverse = np.linalg.inv(among + np.diag(noise))
        others = onehot - inverse @ errors / inverse.diagonal()[:, None]
        unexplained = np.maximum(1 / inverse.diagonal() - noise, 0)
        deviation = np.sqrt(unexplained + 0.05)
        expected = (softmax(others / (VOTE_WIDTH * deviation[:, None])) * onehot).sum(1)
        suspicion[given] = doubtable * by_mistake / (by_mistake + (1 - WRONG_LABELS) * expected)
        noise = NOISE + suspicion[given] ** 2 / (1.02 - suspicion[given])

    gain = np.linalg.solve(among + np.diag(noise), kernel[given]).T.astype(np.float32)
    covariance = kernel - gain @ kernel[given]
    isolation = covariance.diagonal().clip(0)
    isolation[given] = unexplained
    count = min(GROUP, len(kernel))
    neighbours = np.argpartition(-kernel, count - 1)[:, :count]
    return Spread(mean + gain @ errors, covariance, suspicion, isolation, neighbours)


def _kernel(memory: Memory, z: Floats, active: Bools, width: float, across: float) -> Floats:
    past = ~memory.current if not memory.current.all() else memory.readings.labelled
    guesses = memory.guesses[past]
    within = scatter(z[past] - class_means(z[past], guesses, len(memory.classes))[guesses])
    points = _embed(z[active], within)
    distances = squared_distances(points, points)
    stride = 1 + len(points) // 100
    kernel = np.exp(
        distances / -np.float32(width * np.median(distances[::stride, ::stride]) + 1e-3)
    )
    eras: Ints = memory.eras[active]
    return np.where(eras[:, None] == eras, kernel, np.float32(across) * kernel)


def _embed(z: Floats, within: Floats) -> Floats:
    """Shrink the directions in which neighbours differ, which are mostly those of concentration."""
    points = centred = (z - z.mean(0)).astype(np.float32)
    rows, count = thin(np.arange(len(z)), SAMPLED), np.clip(len(z) // 8, 2, NEIGHBOURS)
    for _ in range(2):
        order = np.argsort(squared_distances(points[rows], points), axis=1)
        steps = centred[rows, None] - centred[order[:, 1 : count + 1 : max(1, count // 8)]]
        local = scatter(steps.reshape(-1, z.shape[1])) + PAST_WEIGHT * within
        variances, axes = np.linalg.eigh(local)
        scale = np.sqrt(variances.clip(0) + METRIC_RIDGE * variances.mean() + 1e-9)
        points = centred @ (axes / scale).astype(np.float32)
    return points @ np.linalg.eigh(points.T @ points)[1][:, -DIMENSIONS:]
