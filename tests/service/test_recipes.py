"""Traces in real units, with real clocks, and under another extractor."""

import numpy as np
import pytest

from driftnose.simulation import SimulatedNose
from driftnose_service.features.traces import deriving
from tests.api import Project

DIVIDER = {"supply_volts": 5, "load_ohms": 20_000}


def features(lab, **trace):
    trace = {name: np.asarray(value).tolist() for name, value in trace.items()}
    [stored] = lab.post("/traces", traces=[trace])["readings"]
    return np.array(lab.get(f"/readings/{stored['id']}")["features"])


@pytest.fixture
def ohms():
    return 1e6 / SimulatedNose(2, noise=0).expose("ethanol").samples


def test_one_exposure_gives_the_same_features_in_each_unit(http, ohms):
    volts = 5 * 20_000 / (20_000 + ohms)
    sent = [
        ({"unit": "ohms"}, ohms),
        ({"unit": "volts", **DIVIDER}, volts),
        ({"unit": "volts", "across": "sensor", **DIVIDER}, 5 - volts),
        (
            {"unit": "adc", "bits": 12, "reference_volts": 4.5, **DIVIDER},
            (volts / 4.5 * 4095).round(),
        ),
    ]
    found = [
        features(
            Project(http, f"p{n}", channels=[{"name": s, **unit} for s in "ab"]),
            samples=values,
            rate_hz=1,
        )
        for n, (unit, values) in enumerate(sent)
    ]
    for other in found[1:]:
        np.testing.assert_allclose(other, found[0], rtol=0.03)


def test_a_wrong_unit_is_refused_and_a_railed_channel_is_flagged(lab):
    channel = {"name": "MQ-3", "unit": "adc", "bits": 10, **DIVIDER}
    assert "needs reference_volts" in lab.put("", 422, channels=[channel])["detail"]
    lab.put("", channels=[channel | {"reference_volts": 5}])
    assert (
        "MQ-3 is 3000 at step 1"
        in lab.post("/traces", 422, traces=[{"samples": [[9], [3000]]}])["detail"]
    )
    [stored] = lab.post("/traces", traces=[{"samples": [[0], [1023]]}])["readings"]
    assert stored["flagged_channels"] == ["MQ-3"]


def test_context_is_kept_and_gives_no_feature(lab, ohms):
    lab.put("", channels=[{"name": "a"}, {"name": "humidity", "unit": "context"}, {"name": "b"}])
    assert len(features(lab, samples=np.insert(ohms, 1, 45, axis=1))) == 16
    assert (lab.readings()[0]["context"], lab.get("")["sensors"]) == ({"humidity": 45}, ["a", "b"])


def test_uneven_times_and_a_short_gap_change_little_and_a_long_gap_is_refused(lab):
    def trace(times):
        rise = -np.expm1(-(times - 5).clip(0, 40) / 10) * np.exp(-(times - 45).clip(0) / 15)
        return 100 + 50 * rise[:, None]

    even = np.arange(0, 90, 0.5)
    uneven = np.delete(even + np.random.default_rng(0).uniform(0, 0.3, len(even)), range(60, 66))
    found = features(lab, samples=trace(uneven), times=uneven + 1e9)
    np.testing.assert_allclose(found, features(lab, samples=trace(even), rate_hz=2), rtol=0.07)
    broken = np.delete(even, range(60, 100))
    body = {"samples": trace(broken).tolist(), "times": broken.tolist()}
    assert "nothing was measured for 20.5 s" in lab.post("/traces", 422, traces=[body])["detail"]


@pytest.mark.parametrize("as_resistance", [False, True])
def test_a_recording_is_cut_into_its_exposures(lab, clock, as_resistance):
    nose = SimulatedNose(4)
    samples = np.concatenate([nose.expose("ethanol", ppm).samples for ppm in (200, 40, 100)])
    samples = 1e6 / samples if as_resistance else samples
    body = {
        "samples": samples.tolist(),
        "rate_hz": 1,
        "key": "day",
        "measured_at": clock.ago(hours=1),
    }
    assert lab.post("/recordings", **body) == lab.post("/recordings", **body)
    assert [row["key"] for row in lab.readings()] == ["day#1", "day#2", "day#3"]
    lengths = [len(lab.get(f"/readings/{n}/trace")["samples"]) for n in (1, 2, 3)]
    np.testing.assert_allclose(lengths, 80, atol=5)


def test_another_extractor_recomputes_and_keeps_the_labels(lab):
    nose = SimulatedNose(6)
    exposures = [nose.sniff() for _ in range(60)]
    traces = [
        {
            "samples": e.samples.tolist(),
            "rate_hz": 1,
            "exposure": [5, 40],
            "label": e.gas,
            "key": str(n),
        }
        for n, e in enumerate(exposures)
    ]
    lab.post("/traces", traces=traces)
    lab.refresh()
    before = lab.readings()[0]["features"]
    lab.put("/devices/default/pin")
    assert "unpin" in lab.put("", 409, extractor="steady")["detail"]
    assert lab.readings()[0]["features"] == before

    lab.call("DELETE", "/devices/default/pin", 204)
    assert lab.put("", extractor="steady")["dimension"] == 6
    lab.post("/traces", traces=traces[:1])
    lab.refresh()
    assert np.mean([r["current"]["label"] == r["label"] for r in lab.readings()]) > 0.9
    lab.put("", extractor="transient")
    assert lab.readings()[0]["features"] == before


def test_a_reading_without_a_trace_is_never_stranded(lab):
    lab.post("/traces", traces=[{"samples": [[1.0], [2.0]]}])
    lab.post("/readings", readings=[{"features": [1.0] * 8}])
    assert "reading 2 has no trace" in lab.put("", 409, extractor="steady")["detail"]
    assert lab.put("", channels=[{"name": "MQ-3"}])["sensors"] == ["MQ-3"]


def test_posting_goes_on_while_features_are_made_again(http, lab, monkeypatch):
    def post(level, project=lab):
        project.post("/traces", traces=[{"samples": [[1.0], [level], [level]], "key": str(level)}])

    other = Project(http, "other")
    lab.post("/readings", readings=[{"features": [1.0] * 8}], device="gone")
    late = http.post("/v1/features", json={"samples": [[1.0], [2.0], [2.0]]}).json()["features"]
    lab.post("/readings", readings=[{"features": late, "key": "2.0"}])
    for level in (3.0, 4.0, 5.0):
        post(level), post(level, other)
    work_ahead, derive, under_lock = deriving.Deriver.work_ahead, deriving._derive, []

    def meanwhile(*arguments):
        work_ahead(*arguments)
        post(2.0), post(6.0)  # the trace of an old reading, and a new one
        lab.call("DELETE", "/devices/gone", 204)
        monkeypatch.setattr(deriving, "_derive", lambda *a: under_lock.append(a) or derive(*a))

    monkeypatch.setattr(deriving, "AT_A_TIME", 2)
    monkeypatch.setattr(deriving.Deriver, "work_ahead", meanwhile)
    lab.put("", extractor="steady")
    assert [r["features"] for r in lab.readings()] == [[2], [3], [4], [5], [6]]
    assert len(under_lock) == 2
    assert {len(r["features"]) for r in other.readings()} == {8}


def test_long_traces_are_fetched_few_at_a_time(lab, monkeypatch):
    steps = (4, 4, 20, 4)
    lab.post("/traces", traces=[{"samples": [[n + 1.0]] * size} for n, size in enumerate(steps)])
    derive_all, fetched = deriving._derive_all, []

    def counting(scope, recipe, ids):
        fetched.append(len(ids))
        return derive_all(scope, recipe, ids)

    monkeypatch.setattr(deriving, "BYTES_AT_A_TIME", 100)
    monkeypatch.setattr(deriving, "_derive_all", counting)
    lab.put("", extractor="steady")
    assert [r["features"] for r in lab.readings()] == [[1], [2], [3], [4]]
    assert list(filter(None, fetched)) == [2, 1, 1]
