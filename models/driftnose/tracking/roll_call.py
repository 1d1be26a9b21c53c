"""Look for a gas that seems to have all but vanished: a common one may have swallowed it."""

import numpy as np

from driftnose.arrays import Floats
from driftnose.selection.requests import Request
from driftnose.tracking.memory import FEWEST_SEEN, Memory

SCARCE = 0.03  # of the commonest class
LIKELIEST = 5  # readings; a label or a claim on any of them settles the question for now


def roll_call(memory: Memory, logits: Floats) -> list[Request]:
    """For each class that is scarce in a mixed era, the other reading that comes closest to it."""
    if not memory.is_mixed:
        return []
    rows, requests = np.flatnonzero(memory.current), {}
    readings, guesses = memory.readings[rows], memory.guesses[rows]
    behind = logits[rows].max(1, keepdims=True) - logits[rows]
    counts = np.bincount(guesses, minlength=len(memory.classes))
    for missing in np.flatnonzero(counts < max(FEWEST_SEEN, SCARCE * counts.max())):
        others = np.flatnonzero(guesses != missing)
        closest = others[np.argsort(behind[others, missing])[:LIKELIEST]]
        if (readings.labelled | readings.claimed)[closest].any():
            continue
        for row in closest[readings.askable[closest]][:1]:
            name, reading = memory.classes[missing], int(readings.ids[row])
            reason = f"Few readings are taken for {name}, and of the others this comes closest."
            requests[reading] = Request(reading, reason, True, name)
    return list(requests.values())
