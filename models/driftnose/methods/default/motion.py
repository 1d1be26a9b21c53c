"""What the order of readings says about those to come. Only the queue and the kernel ask."""

import numpy as np

from driftnose.arrays import Bools, Floats, squared_distances

LATEST, FEWEST = 100, 10  # readings
STRIDES = (2, 4, 8, 16)  # readings that are averaged into one point of a path
STEPS = 4  # of a path
STRAIGHT = 2.5  # its squared length over its squared steps: STEPS on a line, and 1 or 2 for a jump
SLOWING = 1.3  # its first step over its last
FAST = 0.2  # its length, in deviations of a feature; ageing is far slower


def persistence(z: Floats) -> float:
    """1 if each of the latest readings resembles the one before it, and 0 if they are shuffled."""
    if len(z) < FEWEST:
        return 0.0
    latest = z[-LATEST:].astype(float)
    distances = squared_distances(latest, latest)
    return float(
        np.clip(1 - np.median(distances.diagonal(1)) / (np.median(distances) + 1e-9), 0, 1)
    )


def settling(z: Floats) -> Bools:
    """Which readings lie on a straight path that is fast or slows down, as in a warm-up.

    The nose only passes through them, so their labels would say nothing about later readings.
    The end of a path is spared once the nose has come to rest there.
    """
    found = np.zeros(len(z), dtype=bool)
    sums = np.cumsum(np.vstack([np.zeros(z.shape[1]), z]), axis=0)
    for stride in (stride for stride in STRIDES if (STEPS + 1) * stride <= len(z)):
        points = sums[stride:] - sums[:-stride]
        steps = ((points[stride:] - points[:-stride]) ** 2).sum(1)
        lengths = ((points[STEPS * stride :] - points[: -STEPS * stride]) ** 2).sum(1)
        parts = np.array([steps[n * stride :][: len(lengths)] for n in range(STEPS)])
        slowing, fast = (
            parts[0] > SLOWING**2 * parts[-1],
            lengths > z.shape[1] * (FAST * stride) ** 2,
        )
        starts = (lengths > STRAIGHT * parts.sum(0)) & (slowing | fast)
        found[: -(STEPS - 1) * stride] |= np.convolve(starts, np.ones(2 * stride)) > 0
        found[-(STEPS + 1) * stride :] |= starts[-stride:].any()  # it has not arrived yet
    return found
