import numpy as np
import pytest

from driftnose.features.transient import extract
from driftnose.loop import Loop
from driftnose.simulation import SimulatedNose


def features(exposure):
    return extract(exposure.samples, rate_hz=1).values


def response(nose, **conditions):
    """Peak ÷ baseline − 1, by sensor."""
    return features(nose.expose("ethanol", **conditions))[1::8] - 1


def sniffs(nose, count):
    exposures = [nose.sniff() for _ in range(count)]
    return [features(one) for one in exposures], np.array([one.gas for one in exposures])


def test_a_seed_fixes_everything_and_the_data_say_that_they_are_simulated():
    one, same, other = (SimulatedNose(seed=seed).sniff() for seed in (1, 1, 2))
    assert (one.samples == same.samples).all()
    assert (one.samples != other.samples).any()
    assert one.metadata["simulated"] is True


def test_a_trace_rises_and_recovers():
    trace = SimulatedNose(noise=0).expose("ethanol").samples
    assert (np.diff(trace[:6], axis=0) == 0).all()
    assert (np.diff(trace[5:41], axis=0) > 0).all()
    assert (np.diff(trace[40:], axis=0) < 0).all()


def test_concentration_humidity_poison_and_a_swap():
    nose = SimulatedNose(noise=0)
    usual = response(nose)
    assert ((usual < response(nose, ppm=200)) & (response(nose, ppm=200) < 2 * usual)).all()
    assert (response(nose, humidity=80) < usual).all()
    nose.poison(2, 0.9)
    assert response(nose)[2] < 0.1 * usual[2]
    nose.swap(2)
    assert response(nose)[2] > 0.4 * usual[2]
    assert np.delete(response(nose), 2) == pytest.approx(np.delete(usual, 2))


def test_ageing_defeats_a_frozen_model_and_not_the_loop():
    nose, loop = SimulatedNose(seed=1), Loop()
    loop.add(*sniffs(nose, 120))
    frozen = loop.refresh().model
    for _ in range(16):
        nose.age(days=45)
        loop.add(sniffs(nose, 30)[0])
        loop.refresh()
    x, y = sniffs(nose, 200)
    assert (frozen.predict(x) == y).mean() < 0.7
    assert (loop.predict(x) == y).mean() > 0.95
