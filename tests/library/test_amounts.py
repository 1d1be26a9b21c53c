import numpy as np
import pytest

from driftnose.loop import Loop
from driftnose.model import Model
from tests.monitor import Monitor

LEVELS = np.geomspace(20, 200, 12)


def sniffs(nose, levels=LEVELS, years=0.0):
    features = np.concatenate([nose.smell(levels, gas, years) for gas in (0, 1)])
    return features, np.repeat(nose.gases, len(levels)), np.tile(levels, 2)


def error(loop, features, amounts):
    return np.median(np.abs(loop.predict_amount(features)[:, 0] / amounts - 1))


@pytest.fixture
def nose():
    return Monitor(1)


@pytest.fixture
def loop(nose):
    features, labels, amounts = sniffs(nose, np.tile(LEVELS, 3))
    (loop := Loop()).add(features, labels, amounts=amounts)
    return loop


def test_a_few_requested_amounts_undo_a_drift(nose, loop):
    test, _, truth = sniffs(nose, years=0.3)
    frozen = error(loop, test, truth)
    features, labels, amounts = sniffs(nose, np.tile(LEVELS, 3), years=0.3)
    first = loop.add(features)[0]
    for _ in range(4):
        asked = loop.ask()
        loop.teach(asked, labels[asked - first], amounts[asked - first])
    _, low, high = loop.predict_amount(test).T
    assert error(loop, test, truth) < min(0.06, frozen / 2)
    assert np.mean((low < truth) & (truth < high)) >= 0.8


def test_a_steady_nose_is_asked_for_no_amount(nose, loop):
    loop.refresh()
    loop.add(sniffs(nose, np.tile(LEVELS, 5))[0])
    assert [r for r in loop.refresh().requests if r.wanted and "amount" in r.reason] == []


def test_the_interval_widens_with_drift_range_and_doubt(nose, loop):
    def width(ppm, years=0.0):
        _, low, high = loop.predict_amount(nose.smell([ppm] * 9, years=years)).T
        return np.median(high / low)

    assert width(80) < min(width(80, years=0.5), width(900))
    z = loop.model.scaling(nose.smell([80]).repeat(2, 0))
    sure, unsure = loop.model.gauge(z, np.zeros(2, int), np.array([1, 0.6]))
    assert unsure[1] < sure[1] < sure[0] == unsure[0] < sure[2] < unsure[2]


def test_a_mistyped_amount_does_little_harm(nose, loop):
    loop.teach([5], ["methane"], [LEVELS[5] * 100])
    features, _, amounts = sniffs(nose)
    assert error(loop, features, amounts) < 0.05


def test_one_class_with_zeros_is_a_regression_in_any_unit(nose):
    levels = np.tile(np.linspace(0, 100, 11), 4)
    features, said = nose.smell(levels), []
    for unit in (1, 1e-9):
        (loop := Loop()).add(features, ["CO"] * 44, amounts=unit * levels)
        said.append(loop.predict_amount(features) / unit)
    assert said[0] == pytest.approx(said[1], rel=1e-3, abs=1e-3)
    assert np.median(np.abs(said[0][:, 0] - levels)) < 4
    assert (said[0] >= 0).all()


def test_classes_may_lack_amounts_or_have_only_zero_or_one(nose):
    features, labels = nose.calibration(8)
    amounts = [0] * 8 + [None] * 8 + [70] + [None] * 7
    (loop := Loop()).add(features, labels, amounts=amounts)
    air, methane, propane = loop.predict_amount(features[::8])
    assert (air.tolist(), np.isnan(methane).all()) == ([0, 0, 0], True)
    assert propane[1] < 70 < propane[2]
    stored = Model.from_bytes(loop.model.to_bytes()).predict_amount(features)
    np.testing.assert_array_equal(stored, loop.predict_amount(features))


@pytest.mark.parametrize(("label", "amount"), [("CO", -1), ("CO", np.inf), (None, 3)])
def test_a_bad_amount_is_refused_by_name(label, amount):
    with pytest.raises(ValueError, match=r"amounts\[0\]"):
        Loop().add([[1.0]], [label], amounts=[amount])


@pytest.mark.parametrize("exponent", [0.6, 1])
def test_amounts_go_on_rising_beyond_the_calibration(exponent):
    def rows(ppm):
        noise = np.random.default_rng(0).normal(1, 0.005, (len(ppm), 3))
        return 100 * (1 + np.outer((ppm / 40) ** exponent, [0.3, 0.5, 0.8])) * noise

    levels, tested = np.tile(np.linspace(0, 40, 9), 6), np.array([15.0, 40, 60, 80])
    (loop := Loop()).add(rows(levels), ["CO"] * 54, amounts=levels)
    value, low, high = loop.predict_amount(rows(tested)).T
    assert value == pytest.approx(tested, rel=0.25)
    assert (np.diff(value) > 0).all()
    assert ((low < tested) & (tested < high)).all()


def test_answers_breed_no_requests(nose, loop):
    asked = []
    for hour in range(1, 16):
        features, labels, amounts = sniffs(nose)
        first = loop.add(features, times=[3600 * hour] * 24)[0]
        ids = np.array([first]) if hour < 3 else loop.ask(needed_only=True)
        ids = ids[ids >= first]
        loop.teach(ids, labels[ids - first], amounts[ids - first])
        asked.append(len(ids))
    assert sum(asked[2:]) <= 2
