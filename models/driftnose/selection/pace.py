"""When to ask on a live device, where the paper fixes the number of labels in advance."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from driftnose.arrays import Bools, Floats, Ints, Names
from driftnose.readings import Readings

AFTER_A_MISTAKE = 4  # requests; three right answers in a row take them back
DOUBT_A_REQUEST = 3.0  # wrong answers that new readings must be expected to hold, for one request
LATEST = 300  # readings that are always candidates


@dataclass(frozen=True)
class Pace:
    """How many answers are wanted, and about which readings.

    An answer that shows the model to be wrong raises `wanted` to AFTER_A_MISTAKE, and one that
    confirms it halves `wanted`. A silent queue gets no answers, so the classifier's own doubt
    about new readings, Σ (1 − max p), opens it again.
    """

    wanted: int = 0
    doubt: float = 0.0  # since the last answer
    seen: int = -1  # the highest id whose doubt has been counted
    confirmed: int = -1  # the same, when readings last came to a silent queue
    said: Mapping[str, list[int]] = field(default_factory=dict)  # ids, by the class last predicted

    def after_answers(self, readings: Readings) -> "Pace":
        """Judge the last predictions by the labels that have come since, requested or not."""
        said = {reading: name for name, ids in self.said.items() for reading in ids}
        answers = readings[readings.labelled & np.isin(readings.ids, list(said))]
        right = answers.labels == np.array([said[i] for i in answers.ids.tolist()], dtype=str)
        wanted = max(self.wanted // 2 ** int(right.sum()), 0 if right.all() else AFTER_A_MISTAKE)
        return replace(self, wanted=wanted, doubt=0.0 if len(answers) else self.doubt, said={})

    def unconfirmed(self, readings: Readings, pool: Bools) -> Bools:
        """The part of the pool that came after answers last confirmed the model, or else lately."""
        recent = pool & (readings.ids > self._confirmed(readings.ids[pool]))
        recent[np.flatnonzero(pool)[-LATEST:]] = True
        return recent

    def after_predictions(self, ids: Ints, said: Names, confidence: Floats) -> "Pace":
        """Note what is said now of the unconfirmed readings that have no label."""
        doubt = self.doubt + float((1 - confidence[ids > self.seen]).sum())
        return Pace(
            wanted=max(self.wanted, int(doubt / DOUBT_A_REQUEST)),
            doubt=doubt,
            seen=int(ids.max(initial=self.seen)),
            confirmed=self._confirmed(ids),
            said={name: ids[said == name].tolist() for name in np.unique(said).tolist()},
        )

    def _confirmed(self, ids: Ints) -> int:
        return self.seen if not self.wanted and (ids > self.seen).any() else self.confirmed
