import numpy as np

from driftnose.features.transient import extract

SAMPLES = [[100.0, 0.0], [180.0, 30.0], [210.0, 40.0], [130.0, 5.0]]


def test_a_trace_is_kept_and_its_features_become_a_reading(lab):
    lab.put("", sensors=["MQ-2", "MQ-7"])
    trace = {"samples": SAMPLES, "rate_hz": 2, "exposure": [0, 1], "recovery": None}
    [stored] = lab.post("/traces", traces=[trace | {"label": "smoke"}])["readings"]
    reading = lab.get(f"/readings/{stored['id']}")
    assert reading["features"] == extract(SAMPLES, 2, (0, 1)).values.tolist()
    assert (reading["label"], reading["has_trace"]) == ("smoke", True)
    assert stored["flagged_channels"] == ["MQ-7"]
    assert lab.get(f"/readings/{stored['id']}/trace") == trace | {
        "flagged_channels": ["MQ-7"],
        "times": None,
        "context": {},
    }


def test_features_alone(http):
    reply = http.post("/v1/features", json={"samples": SAMPLES}).json()
    named = dict(zip(reply["names"], reply["features"], strict=True))
    assert (len(named), named["s1.delta"], named["s1.ratio"], named["s2.ratio"]) == (
        16,
        110,
        2.1,
        1,
    )


def test_keys_compare_the_trace_itself(lab):
    first = lab.post("/traces", traces=[{"samples": SAMPLES, "key": "a"}] * 2)
    assert lab.post("/traces", traces=[{"samples": SAMPLES, "key": "a"}] * 2) == first
    same_features = [SAMPLES[0], *SAMPLES]
    lab.post("/traces", 409, traces=[{"samples": same_features, "key": "a"}])
    assert lab.device()["readings"] == 1


def test_sixteen_sensors_for_ten_minutes_at_100_hz_are_within_the_limits(lab):
    samples = np.random.default_rng(0).uniform(1e3, 1e5, size=(60_000, 16))
    [stored] = lab.post("/traces", traces=[{"samples": samples.tolist()}])["readings"]
    assert len(lab.get(f"/readings/{stored['id']}")["features"]) == 128
