import pytest

from tests.simulated import GASES, gases

ROW = [1.5, 2.0, 1e-300, -4.0]


def post(lab, *readings, status=200, **body):
    return lab.post("/readings", status, readings=[{"features": ROW} | r for r in readings], **body)


def test_a_reading_comes_back_as_it_was_posted(lab):
    facts = {"key": "k", "sample": "vial 7", "metadata": {"lot": ["é", 1.5, None]}}
    [stored] = post(lab, facts | {"measured_at": "2026-03-01T14:00:00+02:00"})["readings"]
    reading = lab.get(f"/readings/{stored['id']}")
    assert stored["prediction"] is None
    assert reading | facts | {"features": ROW, "measured_at": "2026-03-01T12:00:00Z"} == reading


def test_the_time_of_measurement_may_be_left_out_or_be_unix_seconds(lab):
    post(lab, {}, {"measured_at": 1767225600})
    times = [row["measured_at"] for row in lab.get("/predictions")["predictions"]]
    assert times == ["2026-06-01T00:00:00Z", "2026-01-01T00:00:00Z"]


def test_readings_are_answered_in_order(lab):
    lab.calibrate(*gases(5))
    features, labels = gases(400, seed=1)
    stored = lab.post("/readings", readings=[{"features": f} for f in features.tolist()])[
        "readings"
    ]
    assert [row["prediction"]["label"] for row in stored] == labels.tolist()
    assert lab.get(f"/readings/{stored[1100]['id']}")["features"] == features[1100].tolist()
    prediction = stored[0]["prediction"]
    assert tuple(prediction["probabilities"]) == GASES
    assert sum(prediction["probabilities"].values()) == pytest.approx(1)
    assert prediction["confidence"] == prediction["probabilities"]["acetone"]


def test_a_key_makes_a_retry_store_nothing(lab):
    first = post(lab, {"key": "a"}, {"key": 7}, {"key": "a"})
    assert post(lab, {"key": "a"}, {"key": "7"}, {"key": "a"}) == first
    assert lab.device()["readings"] == 2
    other_device = post(lab, {"key": "a"}, device="other")["readings"][0]["id"]
    assert other_device not in [row["id"] for row in first["readings"]]


def test_a_key_is_found_whatever_characters_it_has(lab):
    keyed = [{"key": key} for key in ('a"b', "a\\u0041", "aA", "é😀", "null", "007", "7", "%s :k")]
    first = post(lab, *keyed)
    assert len({reading["id"] for reading in first["readings"]}) == len(keyed)
    assert post(lab, *keyed) == first


@pytest.mark.parametrize("other", [{"features": [9, 9, 9, 9]}, {"sample": "another"}])
def test_a_key_with_other_values_is_a_conflict_that_stores_nothing(lab, other):
    post(lab, {"key": "a"})
    refusal = post(lab, {"key": "b"}, {"key": "a"} | other, status=409)
    assert refusal["detail"].startswith("readings[1].key: 'a'")
    assert lab.device()["readings"] == 1


def test_a_label_sent_with_a_known_key_is_recorded_but_a_retry_undoes_no_correction(lab):
    reading = post(lab, {"key": "a"})["readings"][0]["id"]
    post(lab, {"key": "a", "label": "air"})
    lab.label([reading], "smoke")
    post(lab, {"key": "a", "label": "air"})
    assert [row["label"] for row in lab.get(f"/readings/{reading}")["history"]] == ["air", "smoke"]


def test_predictions_are_paged_in_the_order_received(lab):
    ids = lab.calibrate(*gases(2)) + lab.add(*gases(1, seed=1), device="other")
    rows, page = [], {"next": 0}
    while page["next"] is not None:
        page = lab.get("/predictions", limit=3, after=page["next"])
        rows += page["predictions"]
    assert [row["reading_id"] for row in rows] == ids
    first, last = rows[0], rows[-1]
    assert (first["prediction"], first["label"], first["current"]["label"]) == (
        None,
        *["acetone"] * 2,
    )
    assert (last["prediction"]["label"], last["label"]) == ("toluene", None)
    assert len(lab.get("/predictions", device="other")["predictions"]) == 3


def test_predict_stores_nothing(lab):
    lab.calibrate(*gases(2))
    assert lab.accuracy(*gases(3, seed=1), device="unknown") == 1
    assert lab.predict([]) == []
    assert [(d["name"], d["readings"]) for d in lab.get("/devices")["devices"]] == [("default", 6)]
