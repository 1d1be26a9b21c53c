"""Estimate accuracy from audits: labels on readings that were drawn at random.

Actively picked labels would be a biased test, and a model's confidence is not its accuracy.
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from driftnose.monitoring.calibration import UNRELIABLE, median_error
from driftnose.prediction import Amount

NINETY_FIVE_PERCENT = 1.959964  # deviations of a normal distribution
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


def rate(hits: Sequence[bool], weights: Sequence[float] | None = None) -> Rate | None:
    """With weights, the interval is that of Kish's effective number of readings.

    >>> rate([True] * 9 + [False])
    Rate(estimate=0.9, low=0.5958, high=0.9821, of=10)
    """
    if not hits:
        return None
    shares = np.array(weights or [1] * len(hits)) / sum(weights or [1] * len(hits))
    share, spread = float(shares @ hits), NINETY_FIVE_PERCENT**2 * float(shares @ shares)
    middle, half = share + spread / 2, np.sqrt(spread * max(0, share * (1 - share)) + spread**2 / 4)
    low, high = (abs(round(float(end / (1 + spread)), 4)) for end in (middle - half, middle + half))
    return Rate(round(share, 4), low, high, len(hits))


def is_poor(accuracy: Rate | None) -> bool:
    """Whether audits show that a device is often wrong."""
    if accuracy is None or accuracy.of < FEWEST_AUDITS:
        return False
    return accuracy.estimate < UNRELIABLE and accuracy.high < ACCEPTABLE


class Audit(NamedTuple):
    label: str
    said: str
    in_episode: bool = False


def estimate(
    audits: Sequence[Audit], background: str | None, in_episodes: float = 0
) -> dict[str, Rate | None]:
    """Anything but the `background` class counts as an event.

    Episodes are audited more often than their share of the readings, `in_episodes`, so the audits
    inside and outside them are each weighted back to their share.
    """
    counts, inside = (
        Counter(audit.in_episode for audit in audits),
        np.clip(in_episodes, 1e-6, 0.999),
    )

    def share(among: list[Audit], hit: Callable[[Audit], bool]) -> Rate | None:
        weights = [(inside if a.in_episode else 1 - inside) / counts[a.in_episode] for a in among]
        return rate([hit(audit) for audit in among], weights)

    events = [audit for audit in audits if background and audit.label != background]
    quiet = [audit for audit in audits if audit.label == background]
    return {
        "accuracy": share(list(audits), lambda audit: audit.said == audit.label),
        "missed_events": share(events, lambda a: a.said == background and not a.in_episode),
        "false_alarms": share(quiet, lambda a: a.said != background or a.in_episode),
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
