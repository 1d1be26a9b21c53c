import json

import numpy as np
import pytest

from driftnose.features.transient import extract
from driftnose_service.features.traces import decoding

JSON = {"Content-Type": "application/json"}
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
    assert lab.get(f"/readings/{stored['id']}/trace")["samples"] == samples.tolist()


@pytest.mark.parametrize(
    ("text", "as_arrays"),
    [
        ('{"samples": ROWS}', True),
        ('{"traces": [{"samples": ROWS, "times": [1]}, 7, {"key": "]", "samples" : ROWS}]}', True),
        ('{"traces": [{"samples": ROWS, "metadata": {"samples": ROWS}}]}', False),
        ('{"samples": ROWS, "samples": [[1], [2]]}', False),
        ('{"\\"samples": ROWS}', False),
        ('[{"samples": ROWS}]', False),
        ('{"samples": [[1, 2], [3, 4], [5, 6], [7]]}', False),
        ('{"samples": [[1, 2], [3, 4], [5, true]]}', False),
        ('{"samples": [[1, 2], [3, 4], [5, "6"]]}', False),
        ('{"samples": [[[1], [2]], [[3], [4]]]}', False),
    ],
)
def test_decoding_in_pieces_changes_no_value(monkeypatch, text, as_arrays):
    monkeypatch.setattr(decoding, "PIECE_BYTES", 8)
    text = text.replace("ROWS", "[ [1, -2.5],[3e2, 0.1] ,\n[5, 6], [7, 8] ]")
    arrays = []
    plain = json.dumps(
        decoding.decode_with_arrays(text.encode()), default=lambda a: arrays.append(a) or a.tolist()
    )
    assert (json.loads(plain), bool(arrays)) == (json.loads(text), as_arrays)


@pytest.mark.parametrize("row", ["[1e999]", f"[{'9' * 400}]", "[]", "[1, 2]", "[1,]", "[1]]", "2"])
def test_decoding_in_pieces_changes_no_refusal(lab, monkeypatch, row):
    def refusal():
        text = f'{{"samples": [[1], [2], [3], [4], {row}, [5]]}}'
        reply = lab.http.post("/v1/features", content=text, headers=JSON)
        assert reply.is_client_error
        return reply.json()

    whole = refusal()
    monkeypatch.setattr(decoding, "PIECE_BYTES", 8)
    assert refusal() == whole
