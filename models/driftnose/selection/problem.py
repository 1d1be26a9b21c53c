"""What a strategy is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from driftnose.arrays import Floats
from driftnose.classifiers import Classifier
from driftnose.settings import LossName


@dataclass(frozen=True)
class Problem:
    classifier: Classifier  # fitted; it holds the training set
    candidates: Floats  # (n, d), in the classifier's space
    rng: np.random.Generator
    loss: LossName = "log"


# I(x) in the AL-DC paper: one value a candidate, higher where a label would teach more.
Measure = Callable[[Problem], Floats]
