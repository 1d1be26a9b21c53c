"""Uncertainty sampling."""

import numpy as np

from driftnose.arrays import Floats
from driftnose.selection.problem import Problem


def margin(problem: Problem) -> Floats:
    """One minus the gap between the two likeliest classes (AL-DC, equation 1)."""
    ranked = np.sort(problem.classifier.predict_proba(problem.candidates), axis=1)
    return 1 - (ranked[:, -1] - ranked[:, -2])
