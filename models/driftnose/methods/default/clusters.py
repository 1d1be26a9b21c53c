"""The account `clusters`: each class has moved by itself, and its cluster can be followed."""

import numpy as np

from driftnose import gaussians
from driftnose.arrays import Bools, Floats, Ints, margins, softmax
from driftnose.gaussians import Gaussians, class_means, recency, scatter
from driftnose.methods.default.eras import Variety
from driftnose.methods.default.memory import Memory
from driftnose.methods.default.spreading import Posterior
from driftnose.methods.default.state import UNKNOWN

TOLERATED = 0.01  # the share of recent readings that means from all eras may cost
KEPT_DRIFT = 0.3  # of the long-run scatter stays in a model of the latest era alone
UNSURE = 0.4  # the share of each class's guesses that the first round leaves out
ROUNDS = 3  # of self-training


def fit(
    memory: Memory, z: Floats, rows: Bools, floor: float, trust: Floats | None = None
) -> Gaussians:
    """Fit to these rows' guesses. A class that is no longer seen is never forgotten.

    The covariance includes how the classes have moved between eras, so the model learns to ignore
    the directions of drift.
    """
    p, beliefs, classes = memory.parameters, memory.beliefs, len(memory.classes)
    targets = np.where(beliefs.guesses == UNKNOWN, beliefs.labels, beliefs.guesses)[rows]
    z, eras, present = z[rows], beliefs.eras[rows], gaussians.presence(targets, classes)
    trust = np.ones(len(z)) if trust is None else trust[rows]
    recent = recency(targets, eras, p.era_decay, p.class_readings)
    weights, borrowed = recent * trust, memory.readings.borrowed[rows]
    shift = _shared_shift(z, targets, eras == eras.max(), weights, classes, p.class_readings)

    def model(means: Floats, spread: Floats) -> Gaussians:
        return Gaussians(means, gaussians.with_ridge(spread, floor, 0.6 * p.ridge), present)

    means, overall = (class_means(z, targets, classes, w) for w in (weights, trust))
    own = class_means(z, targets, classes, np.where(borrowed, 1e-3 * weights, trust))
    # The scatter around the recent means is that around the overall means, less the means' own.
    both = weights / weights.mean() + p.drift_weight
    spread = (1 + p.drift_weight) * scatter(z - overall[targets], both)
    spread -= scatter(means - overall, np.bincount(targets, weights, classes).astype(float))
    steady = model(
        means + p.long_run * (own - means) + shift * (1 if borrowed.any() else 1 - p.long_run),
        spread,
    )

    # The latest era may hold a single concentration, so means from all eras carry over better.
    # But where a class has moved onto another's old place, only the latest era can be believed.
    weights *= recent
    even = weights / np.bincount(targets, weights)[targets]
    backed = memory.readings.labelled[memory.current].any()

    def error(candidate: Gaussians) -> float:
        """Mere doubt counts too if labels back the era. Without them it could be a slow leak."""
        logits = candidate.logits(z)
        said = softmax(logits / p.temperature) if backed else np.eye(classes)[logits.argmax(1)]
        return 1 - float(np.average(said[np.arange(len(z)), targets], weights=even))

    if (lost := error(steady)) <= TOLERATED:
        return steady
    means = class_means(z, targets, classes, weights)
    latest = model(means + shift, scatter(z - means[targets], weights) + KEPT_DRIFT * spread)
    return latest if lost - error(latest) > TOLERATED else steady


def _shared_shift(
    z: Floats, targets: Ints, now: Bools, weights: Floats, classes: int, few: int
) -> Floats:
    """For each class that the latest era has not shown, the mean move of those that it has."""
    counts = np.bincount(targets[now], minlength=classes)
    shown = counts / (counts + few)
    known = shown * (np.bincount(targets[~now], minlength=classes) > 0)
    moves = class_means(z[now], targets[now], classes)
    moves -= class_means(z[~now], targets[~now], classes, weights[~now])
    return np.outer(1 - shown, known @ moves / (known.sum() + 0.3))


def distinct(memory: Memory, z: Floats, floor: float, era: Bools) -> Bools:
    """Which of the era's readings lie in one of several clusters with clear gaps between them.

    Only these teach without a label. One class that alone slides towards another may be a leak, a
    smear between two classes a mixture, and a cloud without the classes' shape mere noise.
    """
    p, classes, known = memory.parameters, len(memory.classes), memory.readings.labelled
    guessed = era & ~known
    guesses, labels = memory.beliefs.guesses[guessed], memory.beliefs.labels[known]
    counts = np.bincount(guesses, minlength=classes)
    apart = np.zeros(classes, dtype=bool)
    if len(guesses) and Variety.of(z[known], labels)(z[guessed]) > p.least_variety:
        between = fit(memory, z, era | memory.teachers, floor).ambiguity(z[guessed]) > 0.5
        apart = np.bincount(guesses, between, classes) < p.most_ambiguous * (counts + 2)
    several = (apart & (counts >= 3)).sum() >= np.clip(classes, 2, 3)
    return several & apart[memory.beliefs.guesses[era]]


def refit(
    memory: Memory, z: Floats, floor: float, posterior: Posterior, familiar: Bools
) -> Gaussians:
    """Fit to the surest of the spread labels, then to the fit's own guesses, which are updated."""
    beliefs, current, rows = memory.beliefs, memory.current, posterior.rows
    guesses, labels, active = beliefs.guesses, beliefs.labels, np.isin(np.arange(len(z)), rows)
    trusted = memory.readings.labelled
    trusted[posterior.suspects] = False
    trusted |= memory.readings.labelled & ~np.isin(labels, labels[trusted])  # a class's only word

    guesses[rows], margin = posterior.belief.argmax(1), margins(posterior.belief)
    beliefs.teaches[current] = distinct(memory, z, floor, current)
    beliefs.teaches[rows] |= posterior.vouched & familiar[rows]
    # Earlier eras keep their guesses, unless a late label has overturned them.
    movable = current | (active & (guesses != beliefs.priors))
    used, groups = ~active & ~current, 2 * guesses[rows] + current[rows]
    for group in np.unique(groups):
        own = groups == group
        used[rows[own]] = margin[own] >= np.quantile(margin[own], UNSURE)

    trust = None
    for done in range(ROUNDS):
        guesses[trusted] = labels[trusted]
        model = fit(memory, z, trusted | (used & beliefs.teaches), floor, trust)
        if not done:
            trust = gaussians.student_weights(model.distances(z)[np.arange(len(z)), guesses])
        guesses[movable] = model.logits(z[movable]).argmax(1)
        used |= active | bool(done)
    guesses[trusted] = labels[trusted]
    return model
