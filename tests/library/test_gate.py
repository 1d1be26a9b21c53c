from dataclasses import replace

import numpy as np
import pytest

from driftnose.loop import Loop
from driftnose.monitoring.gate import judge
from tests.simulated import gases


@pytest.fixture
def loop():
    loop = Loop(classifier="svm")
    loop.add(*gases(20))
    loop.refresh()
    return loop


def altered(model, trials=None, **arrays):
    head = replace(model.head, arrays={**model.head.arrays, **arrays})
    return replace(model, head=head, trials=model.trials if trials is None else trials)


def test_a_sound_candidate_passes(loop):
    assert judge(loop.model, loop.model, loop.history).passed


def test_weights_that_are_not_finite_are_refused_even_with_no_rival(loop):
    verdict = judge(altered(loop.model, bias=np.array([0, np.nan, 0])), None, loop.history)
    assert (verdict.passed, verdict.reasons) == (False, ("Its weights are not all finite.",))


def test_a_collapse_is_refused(loop):
    verdict = judge(altered(loop.model, {}, bias=np.array([0, 1e6, 0])), loop.model, loop.history)
    assert not verdict.passed
    assert "calls 60 of 60 recent readings ethanol" in verdict.reasons[0]


def test_one_gas_for_days_is_no_collapse(loop):
    loop.add(gases(400, names=("ethanol",))[0])
    assert judge(loop.model, loop.model, loop.history).passed


@pytest.mark.parametrize(("mistakes", "passes"), [(4, True), (5, False)])
def test_doing_worse_on_held_out_labels_is_refused_once_that_is_clear(loop, mistakes, passes):
    trials = dict(loop.model.trials) | dict.fromkeys(list(loop.model.trials)[:mistakes], "none")
    verdict = judge(altered(loop.model, trials), loop.model, loop.history)
    assert verdict.passed == passes
    assert f"it gets {40 - mistakes} right and the served model 40" in verdict.reasons[0]
