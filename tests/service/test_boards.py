"""What boards send: values by name, bare lines, traces without a rate, and clean air."""

import numpy as np
import pytest

from driftnose.simulation import SimulatedNose
from driftnose_service.interfaces.mqtt.messages import Delivery, items_of

TASMOTA = {
    "Time": "2026-03-01T12:00:00",
    "ANALOG": {"A0": 400, "A1": 90.5},
    "BME680": {"Humidity": 40, "Gas": 12.5},
    "millis": 5,
}


def test_the_first_named_values_set_the_columns(lab):
    shuffled = {"a1": 1, "ANALOG": {"a0": 2}, "gas": 3}
    lab.post("/readings", readings=[{"features": TASMOTA, "label": "air"}, {"features": shuffled}])
    assert lab.get("")["columns"] == ["A0", "A1", "Gas"]
    first, second = lab.readings()
    assert (second["features"], first["metadata"]["BME680.Humidity"]) == ([2, 1, 3], 40)
    lab.refresh()
    by_name, by_place = lab.post("/predict", features=[shuffled, [2, 1, 3]])["predictions"]
    assert by_name == by_place


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"MQ2": 1, "MQ33": 2}, "lacks 'MQ3'"),
        ({"MQ2": 1, "MQ3": "2"}, "finite number"),
        ({"MQ2": 1, "a": {"MQ3": 2}, "b": {"MQ3": 3}}, "a.MQ3 and b.MQ3"),
    ],
)
def test_values_that_do_not_fit_the_columns_are_refused(lab, values, cause):
    lab.put("", columns=["MQ2", "MQ3"])
    assert cause in lab.post("/readings", 422, readings=[{"features": values}])["detail"]


@pytest.mark.parametrize(
    "line", [b"400,9.5\r\n", b"400 9.5", b"400; 9,5;", b"400\t9.5", b"[400, 9.5]"]
)
def test_a_bare_line_is_a_reading(line):
    [item] = items_of("readings", Delivery("", line, "id", 0, 1, False, False))
    assert item["features"] == [400, 9.5]


def test_a_trace_without_a_rate_takes_the_usual_one(lab):
    nose = SimulatedNose(sensors=3)
    runs = [nose.sniff(gas) for gas in ("acetone", "ethanol") * 5]
    traces = [{"samples": run.samples.tolist(), "label": run.gas, "rate_hz": 1} for run in runs]
    lab.post("/traces", traces=traces)
    lab.refresh()
    bare = {"samples": traces[0]["samples"]}
    [answer] = lab.post("/predict", traces=[bare])["predictions"]
    [stored] = lab.post("/traces", traces=[bare])["readings"]
    assert (stored["prediction"], answer["label"]) == (answer, "acetone")
    readings = lab.readings()
    assert (len(readings), readings[-1]["features"]) == (11, readings[0]["features"])
    assert "columns give" in lab.post("/predict", 422, traces=[{"samples": [[1], [2]]}])["detail"]


@pytest.mark.parametrize("path", ["/traces", "/recordings"])
def test_a_trace_that_is_sent_again_keeps_its_rate(lab, path):
    def post(**fields):
        trace = {"samples": [[9.0]] * 9 + [[20.0]] * 6 + [[9.0]] * 6, **fields}
        return lab.post(path, **({"traces": [trace]} if path == "/traces" else trace))["readings"]

    [first] = post(key="a")
    post(key="b", rate_hz=2)
    post(key="c", rate_hz=2)
    assert post(key="a") == [first]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("exposures", [0, 1])
def test_a_wandering_baseline_is_no_exposure(lab, seed, exposures):
    rng, t = np.random.default_rng(seed), np.arange(3600)[:, None]
    walk = rng.normal(size=(3600, 1)).cumsum(0)
    wander = 0.03 * (walk / np.abs(walk).max() if seed else np.sin(t / 400))
    weak = 0.12 * exposures * ((t > 2000) & (t < 2100))
    samples = 400 * (1 + wander + weak) * rng.normal(1, 0.001, (3600, 4))
    assert (
        len(lab.post("/recordings", samples=samples.tolist(), rate_hz=1)["readings"]) == exposures
    )


def test_a_file_of_clean_air_has_nothing_to_cut(lab):
    rows = 400 * (1 + 0.03 * np.sin(np.arange(900) / 100))[:, None] * [1, 2]
    text = "MQ2,MQ3\n" + "\n".join(f"{a:.1f},{b:.1f}" for a, b in rows)
    [report] = lab.upload({"air.csv": text}, cut=True, rate_hz=1)
    assert (report["error"], report["summary"][:8], lab.readings()) == (None, "0 traces", [])
