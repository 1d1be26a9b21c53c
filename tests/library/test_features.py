import numpy as np
import pytest
from scipy.signal import find_peaks

from driftnose.features.cutting import _prominent_peaks
from driftnose.features.recipe import Recipe
from driftnose.features.transient import SMOOTHING, ema, extract

A = np.array(SMOOTHING)


def exposure(rate_hz):
    """A simulated sensor: 10 s of baseline, 100 s of gas, 150 s of recovery."""
    t = np.arange(0, 260, 1 / rate_hz)
    rise = 1 - np.exp(-t.clip(10, 110) / 20 + 0.5)
    return (1000 + 4000 * rise * np.exp(-(t - 110).clip(0) / 40))[:, None]


def test_a_step_up_and_down_matches_the_closed_form():
    trace = np.r_[np.full(10, 50.0), np.full(300, 80.0), np.full(10, 50.0)][:, None]
    expected = [30, 1.6, *(30 * A), *(30 * A * ((1 - A) ** 300 - 1))]
    np.testing.assert_allclose(extract(trace).values, expected)


@pytest.mark.parametrize("a", SMOOTHING)
def test_an_exponential_matches_the_closed_form(a):
    k, q = np.arange(3000), np.exp(-1 / 400)
    trace = (10 + 7 * (1 - q**k))[:, None]
    expected = a * 7 * (1 - q) * (q**k - (1 - a) ** k) / (q - (1 - a))
    np.testing.assert_allclose(ema(trace, a).ravel(), expected, atol=1e-12)
    assert extract(trace).values[2 + SMOOTHING.index(a)] == pytest.approx(expected.max())


@pytest.mark.parametrize(
    ("rate", "tolerance"), [(1, 0.02), (10, 0.01), (37.5, 0.005), (1000, 0.002)]
)
def test_the_sampling_rate_hardly_matters(rate, tolerance):
    at_rate, reference = extract(exposure(rate), rate), extract(exposure(100))
    np.testing.assert_allclose(at_rate.values, reference.values, rtol=tolerance)


def test_sensors_follow_one_another():
    one = exposure(10)
    values = extract(np.hstack([one, 3 * one]), 10).values
    np.testing.assert_allclose(values[8:], values[:8] * [3, 1, 3, 3, 3, 3, 3, 3])
    assert Recipe().feature_names(["a", "b"])[7:10] == ["a.ema_min_0.1", "b.delta", "b.ratio"]


def test_a_channel_that_touches_zero_is_flagged():
    result = extract([[1, 0, -4], [3, 5, -2]])
    assert result.flagged == [1, 2]
    assert result.values[1::8].tolist() == [3, 1, 1]


def test_the_phases_keep_a_glitch_outside_them_out():
    clean = exposure(10)
    glitchy = clean.copy()
    glitchy[-5] = 1e5
    phases = {"exposure": (10, 110), "recovery": (110, 250)}
    assert (
        extract(glitchy, 10, **phases).values.tolist()
        == extract(clean, 10, **phases).values.tolist()
    )
    assert extract(glitchy, 10).values[0] > 9e4


@pytest.mark.parametrize("phase", [{"exposure": (10, 110)}, {"recovery": (110, 260)}])
def test_one_phase_implies_the_other(phase):
    trace = exposure(10)
    np.testing.assert_allclose(extract(trace, 10, **phase).values, extract(trace, 10).values)


@pytest.mark.parametrize(
    ("samples", "options", "cause"),
    [
        ([[1.0]], {}, "two time steps"),
        ([[1.0], [2.0]], {"exposure": (0, 9)}, "within the trace"),
        ([[1.0, -1e308], [2.0, 1e308]], {}, "column 1"),
    ],
)
def test_bad_traces_are_refused(samples, options, cause):
    with pytest.raises(ValueError, match=cause):
        extract(samples, **options)


@pytest.mark.parametrize("least", [1, 20, 60])
def test_dropping_ripples_first_loses_no_peak(least):
    signal = np.random.default_rng(least).normal(size=20_000).cumsum()
    peaks, found = find_peaks(signal, prominence=least)
    assert len(peaks)
    expected = peaks, found["prominences"], found["left_bases"]
    np.testing.assert_array_equal(_prominent_peaks(signal, least), expected)
