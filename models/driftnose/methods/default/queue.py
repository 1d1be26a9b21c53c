"""Which labels are worth an expert's time: AL-DC, with the error that a label can remove."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.blas import sger

from driftnose.arrays import Bools, Floats, Ints, margins, softmax
from driftnose.gaussians import class_means
from driftnose.methods.default.memory import Memory
from driftnose.methods.default.spreading import NOISE, Posterior
from driftnose.selection.clusters import Flags, cluster
from driftnose.selection.requests import LISTED, Request

PLANNED = 12  # requests that allow for one another; further candidates are merely ranked
MOST_OPEN = 20  # the first answers change what else is worth asking

# How much each sign counts towards the chance of an error.
STRANGE = 0.5  # the reading is unfamiliar
TORN = 0.6  # the labels near it speak for two classes alike
OVERTURNED = 0.6  # the latest labels, which may be wrong, have changed its class
DISPUTED = 1.2  # a label next to it is doubted
OVERRULED = 0.3  # the labels near it speak for another class than its cluster's
BETWEEN = 0.25  # it arrived on the boundary between two clusters
UNCHECKED = 0.2  # no label is near it, and among several gases it could be a new one
UNDECIDED = 0.1  # it lies on the boundary between two classes that overlap

# The readings to come.
ERA_LENGTHS = (200, 1600)  # what is added to an era's length so far, and the most that counts
PAST = 0.1  # the earlier eras' share of them, against the current era's
UNSEEN = 50  # a pool of so many readings speaks for only half of them, unless the memory is smaller
REPEATING = 0.8  # of the era's claim on them lapses, where readings come in runs
RUN = (85, 13)  # readings then expected to resemble the latest, at a clarity of 0 and of 1
LATEST = 15  # readings


@dataclass(frozen=True)
class Outlook:
    """What the new model says of the active readings."""

    layers: Floats  # (n, accounts, classes)
    weights: Floats  # (accounts,)
    strangeness: Floats  # (n,): over 1 where unfamiliar
    settling: Bools  # (n,)
    clarity: float
    surprise: float
    persistence: float
    era_length: int

    @cached_property
    def probabilities(self) -> Floats:
        return self.weights @ self.layers


def plan(memory: Memory, posterior: Posterior, outlook: Outlook) -> list[Request]:
    """The clusters take turns. Each offers its best reading, or passes if that is worth little."""
    p, readings = memory.parameters, memory.readings[posterior.rows]
    members, covariance = (
        _clusters(memory, posterior),
        posterior.covariance.astype(np.float32, order="C"),
    )
    stakes = _traffic(memory, posterior, outlook, members) * _removable(memory, posterior, outlook)
    stakes, flags = (stakes * ~outlook.settling).astype(np.float32), Flags()
    free = ~readings.labelled & readings.askable & ~readings.claimed & ~readings.borrowed

    def suppose_answered(row: int) -> None:
        free[row] = False
        flags.spend(memory.classes[members[row]])
        known = covariance[row] / np.sqrt(covariance[row, row] + NOISE)
        sger(-1, known, known, a=covariance.T, overwrite_a=True)  # less known knownᵀ, in place

    for number in members[readings.labelled & memory.current[posterior.rows]]:
        flags.spend(memory.classes[number])
    for row in np.flatnonzero(readings.claimed & ~readings.labelled).tolist():
        suppose_answered(row)

    picks: list[tuple[int, bool]] = []
    while free.any():
        worth = np.where(free, stakes @ np.square(covariance) / (covariance.diagonal() + NOISE), -1)
        wanted = bool(worth.max() > p.worth_asking) and len(picks) < MOST_OPEN
        if len(picks) >= PLANNED and not wanted:
            ranked = np.argsort(-worth, kind="stable")[: min(free.sum(), LISTED - len(picks))]
            picks += [(row, False) for row in ranked.tolist()]
            break
        offers = np.flatnonzero(worth >= max(p.turn_share * worth.max(), p.worth_asking * wanted))
        best = {memory.classes[members[row]]: row for row in offers[np.argsort(worth[offers])]}
        row = int(best[flags.next_cluster({name: worth[row] for name, row in best.items()})])
        picks.append((row, wanted))
        suppose_answered(row)

    guesses = outlook.probabilities.argmax(1)
    return [
        Request(
            int(readings.ids[row]),
            _reason(memory.classes, posterior, outlook, row),
            wanted,
            guess=memory.classes[guesses[row]],
        )
        for row, wanted in picks
    ]


def _clusters(memory: Memory, posterior: Posterior) -> Ints:
    """k-means on the current era, started from the class means."""
    members, now = memory.beliefs.guesses[posterior.rows], memory.current[posterior.rows]
    means = class_means(posterior.points, members, len(memory.classes))
    members[now] = cluster(posterior.points[now], means)
    return members


def _removable(memory: Memory, posterior: Posterior, outlook: Outlook) -> Floats:
    """For each reading, the chance of an error that labels could put right.

    A label removes only what the kernel leaves unknown, so the queue falls silent where classes
    overlap and labels abound.
    """
    layers, beliefs, belief = outlook.layers, memory.beliefs[posterior.rows], posterior.belief
    answers = outlook.probabilities.argmax(1)
    regret = layers.max(2) - layers[np.arange(len(layers)), :, answers]
    torn = (
        TORN * (1 - margins(belief) / (np.abs(belief).sum(1) + 0.002))
        + OVERTURNED * (beliefs.guesses != beliefs.priors)
        + DISPUTED * posterior.disputed
        + OVERRULED * (belief.argmax(1) != beliefs.guesses)
        + BETWEEN * beliefs.ambiguity**3
    )
    pool = memory.beliefs.guesses[memory.current & ~memory.readings.labelled]
    unknown = posterior.covariance.diagonal()
    return (
        regret @ (0.7 * outlook.weights + 0.1)  # an account that is out of favour keeps a voice
        + outlook.clarity * torn
        + (1 - outlook.clarity) * UNDECIDED * (1 - margins(outlook.probabilities)) ** 3
        + STRANGE * (outlook.strangeness > 1)
        + outlook.surprise * unknown
        + UNCHECKED * outlook.clarity * memory.shows_most_classes(pool) * unknown**3
    )


def _traffic(memory: Memory, posterior: Posterior, outlook: Outlook, members: Ints) -> Floats:
    """How many of the coming readings each active one stands for.

    An era that has lasted is expected to last. Small clusters count for more than their size, so
    that rare gases get labels too. Where readings come in runs, the era so far says less about the
    next ones, and the latest readings say more, above all if the classes overlap.
    """
    now = (memory.current & ~memory.readings.labelled)[posterior.rows]
    sizes = np.bincount(members[now], minlength=len(memory.classes))
    sizes += memory.parameters.class_readings
    shares = np.where(now, 1, PAST * (1 + now.sum()) / len(now)) / np.sqrt(sizes[members])
    shares /= shares.sum() + min(UNSEEN, len(now)) / np.sqrt(sizes.mean())
    era = 10 * np.sqrt(min(outlook.era_length + ERA_LENGTHS[0], ERA_LENGTHS[1]))
    era *= 1 - REPEATING * outlook.persistence**2
    run = outlook.persistence * np.interp(outlook.clarity, (0, 1), RUN)
    return era * shares + run * softmax(np.arange(len(now)) / LATEST)


def _reason(classes: list[str], posterior: Posterior, outlook: Outlook, row: int) -> str:
    if posterior.disputed[row] > 0.5:
        return "A label next to it contradicts its surroundings; this reading can settle that."
    if outlook.strangeness[row] > 1:
        return "It is unlike every known class: a new gas, or a large drift."
    guess = outlook.probabilities[row].argmax()
    if rivals := set(outlook.layers[row].argmax(1).tolist()) - {guess}:
        return (
            f"It could be {classes[guess]} or {classes[min(rivals)]}, depending on how the sensors "
            "have drifted."
        )
    return f"It looks like {classes[guess]}, but no label near it confirms that."
