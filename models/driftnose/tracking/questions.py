"""Which labels are worth an expert's time."""

import numpy as np

from driftnose.arrays import Bools, Floats, lead
from driftnose.selection.requests import Request
from driftnose.tracking.gaussians import recency
from driftnose.tracking.memory import UNKNOWN, Memory
from driftnose.tracking.spreading import NOISE, Spread

WORTH_ASKING = 0.018  # roughly, the share of the traffic that a label is expected to put right
PLANNED = 12  # requests that allow for one another; further candidates are merely ranked
MOST_OPEN = 20  # the first answers change what else is worth asking
LISTED = 100
NO_BELIEF = 0.002  # a total belief this small counts as being torn
DOUBT_WEIGHT = 0.4  # the chance of an error, for a reading that arrived on a boundary
DISPUTED = 0.5  # the same where the spread labels and the refitted model disagree
LONE_LABEL = 0.25  # the same for a group that has changed class on the word of one label
UNCHECKED = 0.02  # the same for a reading that seems sure, but has no label near it
CURIOSITY = 6.0  # what that chance starts from, while a gas without a name may be anywhere
HALVING_ANSWERS = 4  # it halves with each so many answers that bring no new gas
APART = 8.0  # times the era's usual distance from the labels: such a group may be a new gas
FIRST_APART, APART_AN_ANSWER = 1.3, 0.25  # what that bar starts from, and how it rises
PAST_WEIGHT = 0.03  # of a reading from an earlier era
PAST_SHARE = 0.1  # of such a reading counts towards its class, which it would otherwise dilute
YOUNG_ERA = 150  # readings; in a longer era, a class with few is rare rather than unseen
SETTLED_ERA = 100  # readings
MANY_MOVED = 0.3  # the power by which urgency grows with the gases in an era
MOST_URGENCY = 4.0


def plan(memory: Memory, active: Bools, spread: Spread, era_length: int) -> list[Request]:
    """Greedily, the label that removes most variance from the readings that may be wrong."""
    readings, covariance = memory.readings[active], spread.covariance.copy()
    unsure, traffic = _chance_of_error(memory, active, spread), _traffic(memory, active, era_length)
    free = (memory.labels[active] == UNKNOWN) & readings.askable & ~readings.claimed
    suspect = spread.suspicion > 0.5
    heard = readings.labelled & ~suspect
    # Only in a mixed era of some length is the model sure enough to check a label with another.
    settled = memory.is_mixed and era_length >= SETTLED_ERA
    overturned = _overturned(memory, active) if settled else []
    current, answers = memory.current[active], memory.answers
    usual = np.median(spread.isolation[current]) + NOISE if current.any() else np.inf

    def suppose_answered(row: int) -> None:
        nonlocal answers
        free[row], heard[row], answers = False, True, answers + 1
        covariance[:] -= np.outer(covariance[row] / (covariance[row, row] + NOISE), covariance[row])

    for row in np.flatnonzero(readings.claimed & ~readings.labelled).tolist():
        suppose_answered(row)

    picks: list[tuple[int, bool, bool]] = []  # the row, whether it is wanted, and if in a far group
    while free.any():
        variance = covariance.diagonal()
        unchecked = max(UNCHECKED, CURIOSITY * 0.5 ** (answers / HALVING_ANSWERS))
        stakes = (traffic * (unsure + unchecked * spread.covariance.diagonal())).astype(np.float32)
        worth = stakes @ np.square(covariance) / (variance + NOISE)
        # All but one of its neighbours must be far from the labels too, so a glitch is no group.
        far = usual * min(APART, FIRST_APART + answers * APART_AN_ANSWER)
        apart = current * np.sort(variance[spread.neighbours])[:, 1] / far
        worth = np.maximum(worth, WORTH_ASKING * apart * (apart > 1))

        around = spread.neighbours[suspect & current & settled]
        witnesses = around[~heard[around].any(1)]
        worth[witnesses] += WORTH_ASKING
        for group in overturned:
            if heard[group].sum() < 2:
                worth[group] += LONE_LABEL * traffic[group].sum()

        ranked = np.flatnonzero(free)[np.argsort(-worth[free], kind="stable")].tolist()
        wanted = bool(worth[ranked[0]] > WORTH_ASKING) and len(picks) < MOST_OPEN
        if len(picks) >= PLANNED and not wanted:
            picks += [(row, False, False) for row in ranked[: LISTED - len(picks)]]
            break
        picks.append((ranked[0], wanted, apart[ranked[0]] * far > APART * usual))
        suppose_answered(ranked[0])

    guesses, doubt = memory.guesses[active], memory.doubt[active]
    return [
        Request(
            int(readings.ids[row]),
            _reason(memory.classes, spread, row, guesses[row], strange or doubt[row] >= 1),
            wanted,
            guess=memory.classes[guesses[row]],
        )
        for row, wanted, strange in picks
    ]


def _overturned(memory: Memory, active: Bools) -> list[Bools]:
    """The groups of readings that the latest labels have moved from one class to another."""
    before, now = memory.prior[active].argmax(1), memory.guesses[active]
    moves = np.where(
        memory.current[active] & (before != now), before * len(memory.classes) + now, -1
    )
    return [moves == move for move in np.unique(moves[moves >= 0])]


def _chance_of_error(memory: Memory, active: Bools, spread: Spread) -> Floats:
    torn = 1 - lead(spread.belief) / (np.abs(spread.belief).sum(1) + NO_BELIEF)
    torn += DISPUTED * (spread.belief.argmax(1) != memory.guesses[active])
    return torn + DOUBT_WEIGHT * memory.doubt[active] ** 3


def _traffic(memory: Memory, active: Bools, era_length: int) -> Floats:
    """What each reading stands for. Every class counts alike, so that rare gases get labels too.

    A mistake costs more in an era that lasts, and is likelier in one that moved many gases.
    """
    guesses, current, classes = memory.guesses[active], memory.current[active], len(memory.classes)
    weights = recency(memory.guesses, memory.eras)[active]
    counts = np.bincount(guesses, weights * np.where(current, 1, PAST_SHARE), classes)
    fewest = min(YOUNG_ERA**2 / max(YOUNG_ERA, era_length), len(guesses))
    totals = np.maximum(counts * classes, fewest)
    urgency = (
        np.clip(era_length / 100, 1, MOST_URGENCY**2) ** 0.5
        * max(1, memory.gases_in_era() / 2) ** MANY_MOVED
    )
    return urgency * weights / totals[guesses] * np.where(current, 1, PAST_WEIGHT)


def _reason(classes: list[str], spread: Spread, row: int, guess: int, strange: bool) -> str:
    if row in spread.neighbours[spread.suspicion > 0.5]:
        return "A label next to it contradicts its surroundings; this reading can settle that."
    if strange:
        return "It is unlike every known class: a new gas, or a large drift."
    belief = spread.belief[row]
    rival = np.where(np.arange(len(classes)) == guess, -np.inf, belief).argmax()
    if belief[rival] > 0.25 * belief[guess]:
        return (
            f"It could be {classes[guess]} or {classes[rival]}, and so could the readings near it."
        )
    return f"It looks like {classes[guess]}, but no label near it confirms that."
