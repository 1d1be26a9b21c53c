import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from driftnose.features.channels import Channel
from driftnose.features.recipe import Recipe
from driftnose.firmware import c_header
from driftnose.learner import Learner
from driftnose.loop import Loop
from driftnose.settings import Settings
from tests import firmware
from tests.firmware import build, compiled, sniffer
from tests.simulated import gases

pytestmark = pytest.mark.system

SELF_TEST = '#include "model.h"\nint main(void) { return -driftnose_self_test(); }\n'
CHANNELS = [
    Channel("humidity", "context"),
    Channel("fine", "adc", 24, 3.3, 5, 4700),
    Channel("coarse", "adc", 10, 5, 3.3, 22_000, across="sensor"),
    Channel("volts", "volts", supply_volts=3.3, load_ohms=1000),
    Channel("raw"),
]
LEVELS = np.array([50, 8e6, 300, 1.5, 10])


def pulse(steps, seed=0):
    """Simulated samples of CHANNELS. The 24-bit one moves by only 0.002 % of its level."""
    shape = np.sin(np.linspace(0, 4, steps))[:, None]
    shape = shape + np.random.default_rng(seed).normal(0, 0.02, (steps, len(CHANNELS)))
    samples = LEVELS * (1 + shape * [0.1, 2e-5, 0.5, 0.5, 0.9])
    samples[:, 1:3] = samples[:, 1:3].round()
    return samples.astype(np.float32).astype(float)


def header_for(recipe):
    loop = Loop()
    loop.add([recipe(pulse(30, seed), 1).values for seed in range(8)], ["a", "b"] * 4)
    loop.refresh()
    return c_header(loop.model, recipe=recipe)


@pytest.fixture(scope="module", params=["transient", "steady"])
def extractor(request, tmp_path_factory):
    recipe = Recipe(request.param, CHANNELS)
    return recipe, sniffer(header_for(recipe), tmp_path_factory.mktemp(request.param))


@pytest.fixture(scope="module")
def gauged():
    """A model with amounts for every class but toluene."""
    loop, (features, labels) = Loop(), gases(20)
    ppm = np.random.default_rng(0).uniform(20, 200, len(labels))
    loop.add(features * ppm[:, None], labels, amounts=np.where(labels == "toluene", np.nan, ppm))
    loop.refresh()
    return loop.model


@pytest.mark.parametrize(
    "settings", [{}, {"classifier": "elm"}, {"classifier": "svm"}, {"adaptation": "wdlfr"}], ids=str
)
@pytest.mark.parametrize("unit", [1, 1e-60])
def test_every_kind_of_model_gives_its_probabilities(tmp_path, settings, unit):
    loop, (features, labels) = Loop(Learner(Settings(**settings), {"steps": 50})), gases(20)
    loop.add(features * unit, labels)
    drifted = gases(30, drift=1.5)[0] * unit
    expected = loop.predict_proba(drifted)
    np.testing.assert_allclose(
        compiled(c_header(loop.model), tmp_path)(drifted)[1], expected, atol=2e-3
    )
    subprocess.run(build(c_header(loop.model), tmp_path, SELF_TEST, "g++"), check=True)


def test_names_stay_text_and_merged_classes_are_summed(tmp_path):
    loop, (features, labels) = Loop(), gases(10)
    loop.add(features, labels)
    loop.refresh()
    name = '"); */ ??/ \\0 é1 $x'
    run = compiled(c_header(loop.model, names=[name, "ethanol", name]), tmp_path)
    said, probabilities = run(features[:3])
    assert said == [name, "ethanol", name]
    np.testing.assert_allclose(probabilities.sum(1), 1, atol=1e-5)
    with pytest.raises(subprocess.CalledProcessError, match=r"exit status 1\."):
        run(np.full((1, 8), np.nan))


@pytest.mark.parametrize(
    "timing",
    [
        {"rate_hz": 1},
        {"rate_hz": 0.1},
        {"rate_hz": 1, "exposure": (5, 40.5)},
        {"rate_hz": 1, "exposure": (0, 120)},
        {"rate_hz": 1, "exposure": (7, 7.2)},
        {"rate_hz": 2.5, "recovery": (20, 40)},
        {"rate_hz": 10, "exposure": (0.7, 3), "recovery": (8, 11)},
    ],
    ids=str,
)
def test_features_match_at_any_rate_and_phases(extractor, timing):
    (recipe, run), trace = extractor, {"samples": pulse(120), **timing}
    np.testing.assert_allclose(run(trace)[0]["features"], recipe(**trace).values, rtol=1e-4)


def test_a_long_fast_trace_keeps_its_precision(tmp_path):
    recipe, trace = Recipe("transient", CHANNELS), {"samples": pulse(50_000), "rate_hz": 5000}
    (answer,) = sniffer(header_for(recipe), tmp_path)(trace)
    np.testing.assert_allclose(answer["features"], recipe(**trace).values, rtol=1e-3)


@pytest.mark.parametrize(
    ("channel", "value"), [(1, 2**24 - 1), (2, 0), (2, 700), (3, 3.4), (3, -0.1), (4, -1), (0, -1)]
)
def test_the_same_channels_are_flagged(extractor, channel, value):
    (recipe, run), samples = extractor, pulse(30)
    samples[20:, channel] = value
    (answer,), expected = run({"samples": samples, "rate_hz": 1}), recipe(samples, 1)
    assert answer["flagged"].split() == [recipe.sensors[n] for n in expected.flagged]
    np.testing.assert_allclose(answer["features"], expected.values, rtol=1e-3)


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"samples": pulse(30) * [1, 1, 1, 1, np.nan]}, firmware.NOT_FINITE),
        ({"samples": np.r_[[LEVELS * [1, 1, 4, 1, 1]], pulse(30)]}, firmware.OUT_OF_RANGE),
        ({"exposure": (9, 3)}, firmware.BAD_TIMING),
        ({"exposure": (9, 12), "recovery": (3, 20)}, firmware.BAD_TIMING),
        ({"recovery": (9, 31)}, firmware.TOO_SHORT),
    ],
)
def test_what_the_service_refuses_gets_no_answer(extractor, change, status):
    (recipe, run), good = extractor, {"samples": pulse(30), "rate_hz": 1}
    with pytest.raises(ValueError, match=r"finite|outside|before"):
        recipe(**good | change)
    assert [answer["status"] for answer in run(good | change, good)] == [status, firmware.OK]


def test_a_trace_needs_a_rate_and_two_samples(extractor):
    answers = extractor[1]({"samples": pulse(9), "rate_hz": 0}, {"samples": [LEVELS], "rate_hz": 1})
    assert [answer["status"] for answer in answers] == [firmware.BAD_TIMING, firmware.TOO_SHORT]


def test_a_median_beyond_its_buffer_is_refused(tmp_path):
    recipe = Recipe("steady", CHANNELS)
    run = sniffer(header_for(recipe), tmp_path, "-DDRIFTNOSE_SETTLED_STEPS=10")
    full, beyond = run(*({"samples": pulse(steps), "rate_hz": 1} for steps in (31, 32)))
    np.testing.assert_allclose(full["features"], recipe(pulse(31), 1).values, rtol=1e-5)
    assert beyond == {"status": firmware.TOO_LONG}


def test_a_wide_model_is_as_strange_as_in_the_library(tmp_path):
    loop, (features, labels) = Loop(), gases(10, dimension=170)
    loop.add(features, labels)
    model = loop.refresh().model
    assert model.familiarity.whitening.shape != (170, 170)
    recipe = Recipe("steady", [Channel(f"s{n}") for n in range(170)])
    rows = gases(2, drift=0.2, dimension=170)[0]
    run = sniffer(c_header(model, recipe=recipe), tmp_path)
    answers = run(*({"samples": [row, row], "rate_hz": 1} for row in rows))
    expected = model.strangeness(model.scaling(rows))
    np.testing.assert_allclose([a["strangeness"] for a in answers], expected, rtol=1e-3)


def test_a_merged_class_takes_the_amount_of_its_likeliest_part(gauged, tmp_path):
    recipe, rows = Recipe("steady", [Channel(f"s{n}") for n in range(8)]), 90 * gases(1)[0]
    run = sniffer(c_header(gauged, names=["voc"] * 3, recipe=recipe), tmp_path)
    answers = run(*({"samples": [row, row], "rate_hz": 1} for row in rows))
    expected = gauged.gauge(gauged.scaling(rows), np.arange(3), np.ones(3))
    np.testing.assert_allclose([a.get("amount", [np.nan] * 3) for a in answers], expected, 1e-3)


def test_a_model_without_familiarity_or_with_an_ignored_sensor_passes(gauged, tmp_path):
    model = replace(gauged, familiarity=None, scaling=gauged.scaling.ignoring([0, 1]))
    subprocess.run(build(c_header(model), tmp_path, SELF_TEST), check=True)


@pytest.mark.parametrize("table", ["decay", "load", "weights", "whitening", "gauge_bias"])
def test_the_self_test_notices_a_wrong_constant(gauged, tmp_path, table):
    recipe = Recipe("transient", [Channel("s", "volts", supply_volts=5, load_ohms=1000)])
    first = rf"(driftnose_{table}\[\d+\] \w+ = {{\s+)[^,\s]+"
    broken, count = re.subn(first, r"\g<1>99", c_header(gauged, recipe=recipe))
    status = subprocess.run(build(broken, tmp_path, SELF_TEST)).returncode
    assert (count, -status) == (1, firmware.MISMATCH)


def test_every_name_stays_text(gauged, tmp_path):
    name = '"}; */ ??/ \\0 é1 $x %s'
    header = c_header(gauged, recipe=Recipe(channels=[Channel(name)]), amount_unit=name)
    source = """#include <stdio.h>
        #include "model.h"
        int main(void) {
            puts(driftnose_channel_names[0]), puts(driftnose_feature_names[1]);
            return puts(driftnose_amount_unit) < 0;
        }\n"""
    output = subprocess.check_output(build(header, tmp_path, source, "g++")).decode()
    assert output.splitlines() == [name, f"{name}.ratio", name]


def test_the_header_compiles_by_itself(gauged, tmp_path):
    build("", tmp_path, c_header(gauged), "gcc", "-c")


def test_a_recipe_must_fit_the_model(gauged):
    with pytest.raises(ValueError, match="give 32 features, not 8"):
        c_header(gauged, recipe=Recipe(channels=CHANNELS))
