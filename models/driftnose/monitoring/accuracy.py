"""Estimate accuracy from audits: labels on readings that were drawn at random.

Actively picked labels would be a biased test, and a model's confidence is not its accuracy.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from driftnose.monitoring.calibration import UNRELIABLE, median_error
from driftnose.prediction import Amount

FEWEST_AUDITS = 5
ACCEPTABLE = (
    0.8  # an accuracy that the interval must rule out, before a device is called unreliable
)


@dataclass(frozen=True)
class Rate:
    """A share between 0 and 1 of `of` readings, with Wilson's 95 % interval."""

    estimate: float
    low: float
    high: float
    of: int


def rate(hits: Sequence[bool]) -> Rate | None:
    """
    >>> rate([True] * 9 + [False])
    Rate(estimate=0.9, low=0.5958, high=0.9821, of=10)
    """
    if not hits:
        return None
    from scipy.stats import binomtest  # slow to load, and the API needs it only after an audit

    test = binomtest(sum(hits), len(hits))
    shares = test.statistic, *test.proportion_ci(method="wilson")
    estimate, low, high = (round(float(share), 4) for share in shares)
    return Rate(estimate, low, high, len(hits))


def is_poor(accuracy: Rate | None) -> bool:
    """Whether audits show that a device is often wrong."""
    if accuracy is None or accuracy.of < FEWEST_AUDITS:
        return False
    return accuracy.estimate < UNRELIABLE and accuracy.high < ACCEPTABLE


def estimate(audits: Sequence[tuple[str, str]], background: str | None) -> dict[str, Rate | None]:
    """From (label, answer) pairs. Anything but the `background` class counts as an event."""
    events = [said == background for label, said in audits if background and label != background]
    quiet = [said != background for label, said in audits if label == background]
    return {
        "accuracy": rate([label == said for label, said in audits]),
        "missed_events": rate(events),
        "false_alarms": rate(quiet),
    }


def amount_scores(audits: Sequence[tuple[float, Amount]]) -> tuple[float | None, Rate | None]:
    """From (amount, answer) pairs, the median relative error and how many the intervals held."""
    amounts, estimates = np.reshape([(true, said["value"]) for true, said in audits], (-1, 2)).T
    covered = [said["low"] <= true <= said["high"] for true, said in audits]
    return median_error(amounts, estimates), rate(covered)


def audited(first: int, count: int, every: int, seed: str) -> list[int]:
    """Which of a device's readings number `first` to `first + count − 1` are audits.

    One is drawn from each block of `every`, the first block aside. So the share never passes 1 in
    `every`, and no rhythm in the measurements can line up with the draw.
    """
    drawn = []
    for block in range(max(1, first // every), (first + count - 1) // every + 1):
        digest = hashlib.blake2b(f"{seed}/{block}".encode(), digest_size=8).digest()
        drawn.append(block * every + int.from_bytes(digest) % every)
    return [number for number in drawn if first <= number < first + count]
