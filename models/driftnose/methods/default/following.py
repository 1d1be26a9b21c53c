"""Take new readings in, and find without labels where the clusters of the classes have gone."""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from driftnose import gaussians
from driftnose.arrays import Bools, Floats, Ints, softmax, thin
from driftnose.gaussians import Gaussians, class_means, scatter, student_weights, with_ridge
from driftnose.methods.default import clusters
from driftnose.methods.default.eras import Variety, era_start
from driftnose.methods.default.memory import Memory
from driftnose.methods.default.state import UNKNOWN, State

SAMPLED = 400  # of an era's readings
ROUNDS = 6  # of expectation-maximisation
SOFT_START = 10.0  # a temperature: a start only leans, and lets the clusters decide
DISAGREEMENT = 4.0  # what a result pays in likelihood for changing every guess, or for two labels
GROWTH = 1.2  # an era is explained again whenever it has grown by this factor


@dataclass(frozen=True)
class Era:
    """The current one."""

    length: int  # its readings, remembered or not
    began: int | None  # the row of its first reading, if it began in this fit
    continued: bool  # whether the fit began in an era that the last one knew


def take_in(memory: Memory, z: Floats, floor: float, state: State) -> Era:
    """Give every reading an era and a guess, a block at a time."""
    beliefs, began = memory.beliefs, None
    continued = bool((memory.current & np.isin(memory.readings.ids, state.ids)).any())
    length = max(state.era_length * continued, int((memory.current & ~memory.new).sum()))
    forgotten = (beliefs.guesses == UNKNOWN) & ~memory.new
    if memory.new.any():
        beliefs.priors[:] = beliefs.guesses
    if forgotten.any():
        _guess(memory, z, floor, np.flatnonzero(forgotten))
        _explain(memory, z, floor, memory.current & ~memory.new)
    new = np.flatnonzero(memory.new)
    for block in np.array_split(new, -(-len(new) // memory.parameters.active)) if len(new) else []:
        _guess(memory, z, floor, block)
        before, length = length, length + len(block)
        if (start := era_start(memory, z, block)) is not None:
            beliefs.eras[start:] += 1
            before, length, began = 0, block[-1] + 1 - start, start
        grown = np.ptp(np.floor(np.log([before + 1, length + 1]) / np.log(GROWTH))) > 0
        era = memory.current & (np.arange(len(z)) <= block[-1])
        if grown and before < 2 * SAMPLED:
            _explain(memory, z, floor, era)
        if block[-1] != new[-1]:
            beliefs.teaches[era] = clusters.distinct(memory, z, floor, era)
    return Era(int(length), began, continued)


def _guess(memory: Memory, z: Floats, floor: float, rows: Ints) -> None:
    """With no help from these readings' own labels, so that a wrong label can be noticed."""
    beliefs, known = memory.beliefs, memory.teachers
    if (others := known & (beliefs.guesses != UNKNOWN)).any():
        known = others
    model = clusters.fit(memory, z, known, floor)
    beliefs.guesses[rows] = beliefs.priors[rows] = model.logits(z[rows]).argmax(1)
    beliefs.ambiguity[rows] = model.ambiguity(z[rows])


@dataclass(frozen=True)
class Past:
    """The earlier eras. Their scatter within the classes holds the directions of drift."""

    means: Floats
    scatter: Floats
    present: Floats
    floor: float
    ridge: float

    def model(self, means: Floats, covariance: Floats) -> Gaussians:
        return Gaussians(means, with_ridge(covariance, self.floor, self.ridge), self.present)


def _explain(memory: Memory, z: Floats, floor: float, era: Bools) -> None:
    """Cluster the era from two starts, and take its guesses from the likelier result.

    One start is that nothing moved. The other, for an era of several gases, is that all classes
    shifted and shrank together.
    """
    p, beliefs, classes = memory.parameters, memory.beliefs, len(memory.classes)
    earlier = memory.teachers & ~memory.current
    old, targets = z[earlier], beliefs.guesses[earlier]
    if len(np.unique(targets)) < 2 or era.sum() <= classes:
        return
    means = class_means(old, targets, classes)
    present = gaussians.presence(targets, classes)
    past = Past(means, scatter(old - means[targets]), present, floor, p.ridge)
    rows = thin(np.flatnonzero(era), SAMPLED)
    sample, labels = z[rows], beliefs.labels[rows]
    views = [sample]
    if Variety.of(old, targets)(sample) > p.least_variety:
        views.append((sample - sample.mean(0)) / (sample.std(0) + 1e-6) * old.std(0) + old.mean(0))

    unmoved, results = past.model(past.means, past.scatter), []
    for view in views:
        start = softmax(unmoved.logits(view) / SOFT_START)
        model, members, likelihood = _settle(past, sample, start, p.class_readings)
        disagreement = 1 - (members * softmax(unmoved.logits(sample))).sum(1).mean()
        mistakes = ((members.argmax(1) != labels) & (labels != UNKNOWN)).sum()
        if view is not sample and not memory.shows_most_classes(members.argmax(1)):
            continue
        results.append((likelihood - DISAGREEMENT * (disagreement + mistakes / 2), model))
    best = max(results, key=lambda result: result[0])[1]
    beliefs.guesses[era] = beliefs.priors[era] = best.logits(z[era]).argmax(1)


def _settle(past: Past, z: Floats, members: Floats, anchor: int) -> tuple[Gaussians, Floats, float]:
    """Expectation-maximisation with heavy tails, from memberships (n, classes).

    Each mean is pulled, as by `anchor` readings, to its old place plus the shift that all share.
    Also returns twice the log-likelihood of a reading, up to a constant.
    """
    own = len(z) / (len(z) + SAMPLED / 2)  # how much the era's own scatter counts
    trust: Floats = np.ones(len(z))
    for _ in range(ROUNDS):
        weighted = members * trust[:, None]
        counts, sums = weighted.sum(0), weighted.T @ z
        shift = (sums.sum(0) - counts @ past.means) / counts.sum()
        means = (sums + anchor * (past.means + shift)) / (counts + anchor)[:, None]
        undecided = means.T @ (np.diag(counts) - weighted.T @ members) @ means / trust.sum()
        spread = scatter(z - members @ means, trust) + undecided
        model = past.model(means, own * spread + (1 - own) * past.scatter)
        distances = model.distances(z)
        members, nearest = softmax(-distances / 2), distances.min(1)
        trust = student_weights(nearest)
    volume = -2 * np.log(model.whitening.diagonal()).sum()
    misfit = z.shape[1] * np.log(np.median(nearest) + nearest + 1e-9).mean()
    return model, members, -volume - misfit - 2 * entr(members.mean(0)).sum()
