"""Doing nothing is always possible, so the default learner must not do worse."""

import numpy as np
import pytest

from driftnose.learner import Learner
from driftnose.loop import Loop
from driftnose.monitoring.sensors import Rig
from tests.cases import Nose, shuffled
from tests.monitor import GASES, Monitor
from tests.simulated import gases


def watch(nose, features, step, truth=None, answers=0):
    """Post `step` readings at a time, and return the answers that they got on arrival."""
    said = []
    for start in range(0, len(features), step):
        part = features[start : start + step]
        said += nose.loop.predict(part).tolist()
        nose.post(part, [truth] * len(part), answers)
    return np.array(said)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("known", "step", "interrupted"),
    [(GASES, 50, 0), (GASES, 1000, 0), (GASES[:1], 50, 0), (GASES, 50, 0.1)],
    ids=["slow", "at once", "one gas", "among exposures"],
)
def test_a_slow_leak_does_not_become_air(seed, known, step, interrupted):
    monitor, ppm = Monitor(seed, known), np.linspace(0, 100, 1000)
    nose, features = Nose(*monitor.calibration(), sensors=None), monitor.smell(ppm)
    other = monitor.rng.random(len(ppm)) < interrupted
    features[other] = monitor.smell(monitor.rng.uniform(30, 200, other.sum()), gas=-1)
    assert (watch(nose, features, step)[ppm > 30] == "air").mean() <= 0.01
    assert (nose.loop.predict(monitor.smell(ppm[ppm > 30])) == "air").mean() <= 0.01


@pytest.mark.parametrize("seed", range(3))
def test_a_year_of_ageing_in_clean_air_raises_few_alarms_for_few_labels(seed):
    monitor = Monitor(seed)
    nose = Nose(*monitor.calibration(), sensors=None)
    said = watch(nose, monitor.air(3650, np.linspace(0, 1, 3650)), 30, "air", answers=3)
    assert (said != "air").mean() <= 0.01
    assert nose.asked <= 20
    leak = monitor.smell(np.linspace(30, 200, 200), years=1)
    assert (nose.loop.predict(leak) == "air").mean() <= 0.05


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("step", "time_constant"), [(200, 15), (10, 15), (20, 40)])
def test_a_warm_up_costs_at_most_one_request(seed, step, time_constant):
    monitor = Monitor(seed)
    nose = Nose(*monitor.calibration(), sensors=None)
    watch(nose, np.r_[monitor.air(100), monitor.warm_up(200, time_constant)], step, "air", 10)
    assert nose.asked <= 1


NOISES = {
    "around zero": lambda rng, x, shape: rng.normal(size=shape),
    "anywhere in range": lambda rng, x, shape: rng.random(shape) * np.abs(x).max(0),
    "like each feature": lambda rng, x, shape: rng.normal(x.mean(0), x.std(0), shape),
    "a floating pin": lambda rng, x, shape: rng.normal(size=shape).cumsum(0),
}


@pytest.mark.parametrize("noise", NOISES)
def test_unplugged_sensors_teach_nothing(uci, noise):
    rng = np.random.default_rng(0)
    x, y = shuffled(uci[1], rng)
    nose = Nose(x[:30], y[:30])
    before = nose.accuracy(x[30:], y[30:])
    watch(nose, NOISES[noise](rng, x, (3600, 128)), 1200)
    assert nose.accuracy(x[30:], y[30:]) >= before - 1


@pytest.mark.parametrize("among_others", [False, True])
def test_its_own_guesses_make_it_neither_surer_nor_more_familiar(among_others):
    loop, smoke = Loop(), gases(50, names=("smoke",))[0]
    loop.add(*gases(30))
    before = loop.predict_proba(smoke).max(1).mean()
    names = ("smoke", "acetone", "ethanol", "toluene") if among_others else ("smoke",)
    for seed in range(1, 8):
        loop.add(gases(40, names=names, seed=seed)[0])
        assert loop.predict_proba(smoke).max(1).mean() <= before + 0.02
        assert loop.model.unfamiliar(smoke).all()


def test_a_label_makes_a_drifted_gas_familiar():
    nose, (features, labels) = Nose(*gases(30), sensors=None), gases(40, drift=2.5, seed=1)
    assert nose.loop.model.unfamiliar(features).all()
    nose.post(features, labels)
    nose.loop.refresh()
    assert nose.loop.model.unfamiliar(features).mean() < 0.05


@pytest.mark.parametrize("settings", [{}, {"classifier": "elm"}], ids=["auto", "elm"])
def test_a_model_of_one_class_knows_what_is_unfamiliar(settings):
    loop, monitor = Loop(**settings), Monitor(1)
    loop.add(monitor.air(60), ["air"] * 60)
    model = loop.refresh().model
    assert model.unfamiliar(monitor.air(500)).mean() < 0.02
    assert model.unfamiliar(monitor.smell(np.linspace(30, 200, 100))).all()


@pytest.mark.parametrize(
    ("ppm", "background", "faulty"),
    [(80, "air", True), (80, None, True), (1e5, "air", True), (0, "air", False)],
)
def test_a_frozen_device_is_faulty_unless_it_rests_in_the_background(ppm, background, faulty):
    loop, monitor = Loop(Learner(rig=Rig(background=background))), Monitor(1)
    loop.add(*monitor.calibration())
    loop.refresh()
    loop.add(monitor.smell([ppm]).repeat(100, axis=0))
    assert loop.refresh().health.faults == (dict.fromkeys(range(6), "stuck") if faulty else {})
    assert len(loop.ask(10, needed_only=True)) <= 1
    loop.add(monitor.air(20))
    assert loop.refresh().health.faults == {}


def test_a_coarse_converter_that_repeats_itself_in_air_is_not_frozen():
    loop, monitor = Loop(), Monitor(1)
    features, labels = monitor.calibration()
    loop.add((features / 8).round(), labels)
    loop.refresh()
    loop.add(np.median((features[:40] / 8).round(), axis=0, keepdims=True).repeat(50, axis=0))
    assert loop.refresh().health.faults == {}


def test_a_gas_that_drives_most_sensors_to_their_limit_is_no_freeze():
    loop, monitor = Loop(), Monitor(1)
    features, labels = monitor.calibration()
    limits = np.quantile(features, 0.8, axis=0) * [1, 1, 1, 1, 1, np.inf]
    loop.add(features.clip(max=limits), labels)
    loop.refresh()
    loop.add(monitor.smell([2000] * 50).clip(max=limits))
    assert loop.refresh().health.faults == {}


def test_where_classes_overlap_the_queue_is_silent_and_the_confidence_honest():
    rng = np.random.default_rng(0)

    def bands(count):
        level = rng.normal(size=count)
        features = 100 * np.exp(0.3 * level[:, None] + rng.normal(0, 0.25, (count, 6)))
        return features, np.array(["low", "mid", "high"])[np.digitize(level, [-0.5, 0.5])]

    nose = Nose(*bands(400), sensors=None)
    confidence, hits = nose.stream(*bands(2000))
    assert nose.asked <= 15
    assert abs(confidence.mean() - hits.mean()) < 0.08
    assert nose.loop.step.health.suspects == []


def test_real_drift_with_right_labels_is_no_contradiction(uci):
    features, labels = (np.concatenate(parts) for parts in zip(*uci.values(), strict=True))
    loop = Loop()
    for first in range(0, len(labels), 1300):
        loop.add(features[first : first + 1300], labels[first : first + 1300])
        assert loop.refresh().health.contradicting == []
