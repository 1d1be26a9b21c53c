import numpy as np
import pytest

from tests import cases

BOUNDS = {
    cases.no_drift: {"requests": (0, 20), "accuracy": (99, 100)},
    cases.one_gas: {"worst loss": (-100, 1)},
    cases.missing_gas: {"worst recall": (90, 100), "flagged": (50, 100), "false flags": (0, 5)},
    cases.mostly_one_gas: {"rare gases": (90, 100), "false alarms": (0, 1)},
    cases.old_upload: {"loss": (-100, 0.5)},
    cases.dead_sensor: {"named": (100, 100), "worst accuracy": (98, 100)},
    cases.wrong_answers: {"accuracy": (95, 100)},
    cases.standardised: {"accuracy": (95, 100)},
    cases.confidence: {"calibration error": (0, 3)},
}


@pytest.mark.parametrize("case", cases.CASES, ids=lambda case: case.__name__)
def test_the_default_learner_copes(uci, case):
    figures = case(uci, np.random.default_rng(0))
    for name, (low, high) in BOUNDS[case].items():
        assert low <= figures[name] <= high, figures
