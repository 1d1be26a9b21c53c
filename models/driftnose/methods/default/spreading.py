"""Spread labels to their neighbours with a Gaussian process, and doubt those that do not fit."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from driftnose.arrays import Bools, Floats, Ints, softmax, squared_distances, thin
from driftnose.gaussians import class_means, inverse_root, scatter, with_ridge
from driftnose.methods.default.memory import Memory

NOISE = 0.01  # the variance of a trusted label
NEIGHBOURS = 30
SAMPLED = 300  # readings whose neighbours are looked at
DIMENSIONS = 40
ACROSS_ERAS = 0.7  # multiplies the kernel between readings of different eras
ACROSS_RUNS = 0.3  # of the kernel fades with time, where readings come in runs
RUN = 100  # readings, over which it fades
VOUCHING = 0.3  # the kernel between a label and the readings that it vouches for


@dataclass(frozen=True)
class Posterior:
    """What the labels say of the active readings."""

    rows: Ints  # of the memory
    points: Floats  # (n, k): where the kernel sees them
    belief: Floats  # (n, classes): about 1 for a sure class and 0 for the others
    covariance: Floats  # (n, n): what remains unknown
    suspicion: Floats  # (n,): the probability that a reading's label is wrong
    disputed: Floats  # (n,): how near it lies to a suspect label
    vouched: Bools  # a label of its era and its class lies near it

    @property
    def suspects(self) -> Ints:
        return self.rows[self.suspicion > 0.5]


def spread_labels(memory: Memory, z: Floats, clarity: float) -> Posterior:
    """Regress the labels on the active readings, around the prior guesses.

    Where classes overlap, a label that contradicts its neighbours is no sign of a mistake. So the
    share of wrong labels is scaled by the calibration's `clarity`.
    """
    p, rows = memory.parameters, np.flatnonzero(memory.active())
    beliefs, readings = memory.beliefs[rows], memory.readings[rows]
    points = _embed(z[rows], _within_classes(memory, z), p.metric_ridge)
    kernel, onehot = _kernel(points, p.kernel_width), np.eye(len(memory.classes))
    kernel[beliefs.eras[:, None] != beliefs.eras] *= ACROSS_ERAS
    if (runs := memory.persistence(z)) > 0.2:
        order = rows.astype(np.float32)
        kernel *= 1 - ACROSS_RUNS * runs * (1 - np.exp(-abs(order[:, None] - order) / RUN))

    given = np.flatnonzero(readings.labelled)
    # Where the clusters have shown where each class went, earlier labels would only pull readings
    # to whichever class once lay there. They then count only as far as they surprise.
    current = memory.current[rows]
    explained = clarity > 0 and memory.shows_most_classes(beliefs.priors[current])
    mean = np.where(explained & ~current, 1, p.guess_weight)[:, None] * onehot[beliefs.priors]
    targets = onehot[beliefs.labels[given]]
    errors, among = targets - mean[given], kernel[np.ix_(given, given)].astype(float)
    suspicion = np.zeros(len(rows))
    wrong = p.wrong_labels * clarity * ~readings.confirmed[given]
    suspicion[given], noise = _doubt(among, targets, errors, wrong)

    gain = (np.linalg.inv(among + np.diag(noise)) @ kernel[given]).T.astype(np.float32)
    belief, near = mean + gain @ errors, kernel[:, given]
    alike = belief.argmax(1)[:, None] == beliefs.labels[given]
    alike &= (beliefs.eras[:, None] == beliefs.eras[given]) & (suspicion[given] <= 0.5)
    vouched = (alike & (near > VOUCHING)).any(1)
    disputed = (near * (suspicion[given] > 0.5)).max(1, initial=0)
    return Posterior(rows, points, belief, kernel - gain @ near.T, suspicion, disputed, vouched)


def _doubt(kernel: Floats, targets: Floats, errors: Floats, wrong: Floats) -> tuple[Floats, Floats]:
    """Judge each label by what the others say of its reading. A doubted one counts as noisy.

    `wrong` is each label's prior chance of being wrong. Returns its posterior chance, and the
    variance with which the label is then taken.
    """
    suspicion: Floats = np.zeros(len(targets))
    noise: Floats = np.full(len(targets), NOISE)
    by_mistake = wrong / max(1, targets.shape[1] - 1)
    for _ in range(3 if wrong.any() else 0):
        inverse = np.linalg.inv(kernel + np.diag(noise))
        left_out = targets - inverse @ errors / inverse.diagonal()[:, None]
        deviation = np.sqrt(np.maximum(1 / inverse.diagonal() - noise, 0) + 0.05)
        expected = (softmax(left_out / (0.3 * deviation[:, None])) * targets).sum(1)
        suspicion = by_mistake / (by_mistake + (1 - wrong) * expected + 1e-300)
        noise = NOISE + suspicion**2 / (1.02 - suspicion)
    return suspicion, noise


def _within_classes(memory: Memory, z: Floats) -> Floats:
    rows = memory.teachers & ~memory.current
    rows = rows if rows.any() else memory.readings.labelled
    targets = memory.beliefs.guesses[rows]
    return scatter(z[rows] - class_means(z[rows], targets, len(memory.classes))[targets])


def _embed(z: Floats, within: Floats, ridge: float) -> Floats:
    """Shrink the directions in which neighbours differ, which are mostly those of concentration."""
    points = centred = z - z.mean(0)
    rows = thin(np.arange(len(z)), SAMPLED)
    count = min(np.clip(len(z) // 8, 2, NEIGHBOURS), len(z) - 1)
    for _ in range(2):
        nearest = np.argpartition(squared_distances(points[rows], points), count, axis=1)
        steps = centred[rows, None] - centred[nearest[:, : count + 1 : max(1, count // 8)]]
        local = scatter(steps.reshape(-1, z.shape[1])) + 0.2 * within
        points = centred @ inverse_root(with_ridge(local, 0, ridge)).astype(np.float32)
    return points @ eigh(points.T @ points, driver="evd")[1][:, -DIMENSIONS:]


def _kernel(points: Floats, width: float) -> Floats:
    """exp(−d² / (width × the median d²)), kept above the floats that are slow to compute with."""
    distances = squared_distances(points, points)
    median = np.median(distances[thin(np.arange(len(points)), 30)])
    distances /= -np.float32(width * median + 1e-3)
    return np.exp(np.maximum(distances, -20, out=distances), out=distances)
