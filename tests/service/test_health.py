import numpy as np
import pytest

from driftnose.methods.default import DefaultMethod
from tests.api import Project
from tests.simulated import gases

SENSORS = ["MQ-2", "MQ-3", "MQ-7", "MQ-135"]


@pytest.fixture
def lab(http):
    lab = Project(http, sensors=SENSORS)
    lab.calibrate(*gases(30))
    return lab


def drift(lab):
    lab.add(*gases(30, drift=2.5, seed=1))
    lab.refresh()


def answer_all(lab):
    while asked := lab.asked(kind="learn"):
        lab.label(asked)
        lab.refresh()


def events(lab):
    return [(e["kind"], e["health"]) for e in lab.get("/devices/default/events")["events"][::-1]]


def test_health_through_drift_labels_and_silence(lab, service, clock):
    assert lab.device()["health"] == "steady"
    drift(lab)
    assert lab.device()["health"] == "needs labels"
    assert lab.device()["moved_most"][0]["sensor"] in SENSORS
    answer_all(lab)
    assert lab.device()["health"] == "drifting"
    lab.add(*gases(150, drift=2.5, seed=2))
    lab.refresh()
    answer_all(lab)
    clock.advance(hours=25)
    assert lab.device()["health"] == "silent"
    service.wake_worker()
    changes = [("health", name) for name in ("needs labels", "drifting", "steady", "silent")]
    assert events(lab)[:3] + events(lab)[-2:] == [("drift", None), *changes]


def test_a_dead_sensor_is_named_and_its_replacement_is_taken_up(lab, clock):
    features, labels = gases(15, seed=1)
    features[:, 4:6] = 0
    lab.add(features, labels)
    lab.refresh()
    device = lab.device()
    assert (device["health"], device["faulty_sensors"]) == ("faulty", ["MQ-7"])
    assert lab.accuracy(features, labels) == 1

    clock.advance(hours=1)
    lab.post("/devices/default/replacements", 422, sensor="MQ-9")
    lab.post("/devices/default/replacements", 204, sensor="MQ-7")
    for seed in range(2, 6):
        features, labels = gases(15, seed=seed)
        features[:, 4:6] = 5000 / features[:, 4:6]
        lab.refresh()
        assert lab.accuracy(features, labels) == 1
        lab.add(features, labels)
    assert lab.device()["faulty_sensors"] == []
    assert [kind for kind, health in events(lab) if not health] == [
        "fault",
        "replacement",
        "recovery",
    ]


def test_a_reading_unlike_every_class_is_flagged_and_asked_about(lab):
    smoke = gases(12, names=("smoke",))
    assert all(answer["unfamiliar"] for answer in lab.predict(smoke[0]))
    assert not any(answer["unfamiliar"] for answer in lab.predict(gases(10, seed=1)[0]))
    ids = lab.add(*smoke)
    lab.refresh()
    request = lab.get("/label-requests")["requests"][0]
    assert request["reading_id"] in ids
    assert "unlike every known class" in request["reason"]


def test_a_suspect_label_shows_until_it_is_given_again(lab):
    [reading, *_] = lab.add(*gases(10, seed=1))
    lab.label([reading], "toluene")
    lab.refresh()
    assert lab.device()["suspect_readings"] == [reading]
    assert lab.get(f"/readings/{reading}")["suspect"]
    lab.label([reading], "toluene")
    lab.refresh()
    assert lab.device()["suspect_readings"] == []


def test_the_daily_budget(lab, clock):
    lab.put("", daily_budget=2)
    drift(lab)
    first, second = lab.asked()
    assert len(lab.asked(all=True)) > 2
    lab.label([first])
    lab.post("/claims", reading_ids=[second], hours=1)
    assert lab.asked() == []
    clock.advance(hours=2)
    assert len(lab.asked()) == 1
    clock.advance(hours=23)
    assert len(lab.asked()) == 2


def test_audits_hide_the_guess_and_measure_the_answers_that_were_given(lab):
    lab.put("", audit_every=30, background_class="Acetone")
    lab.add(*gases(100, seed=1))
    lab.refresh()
    audits = lab.get("/label-requests", kind="audit")["requests"]
    assert [request["guess"] for request in audits] == [None] * 10
    assert lab.device()["accuracy"] is None
    ids = [request["reading_id"] for request in audits]
    quiet = [reading for reading in ids if lab.truth[reading] == "acetone"]
    lab.label(ids + lab.asked(kind="learn", all=True, limit=5))
    lab.label(quiet[:1], "toluene")
    device = lab.device()
    assert device["accuracy"] == {"estimate": 0.9, "low": 0.5958, "high": 0.9821, "of": 10}
    assert device["missed_events"]["estimate"] == pytest.approx(1 / (11 - len(quiet)), abs=1e-4)
    assert device["false_alarms"]["estimate"] == 0


def test_outdoors_it_asks_for_a_visit_and_scores_it_before_learning(lab, clock):
    lab.put("", request_style="reference", sample_lifetime_hours=1)
    drift(lab)
    clock.advance(hours=5)
    requests = lab.get("/label-requests")["requests"]
    wanted = [request["reference_gas"] for request in requests]
    assert len(wanted) == len(set(wanted)) > 0
    assert requests[0]["reason"].startswith(f"Give default reference {wanted[0]}")
    features, labels = gases(4, drift=2.5, names=wanted, seed=2)
    before = lab.accuracy(features, labels)
    lab.add(features, labels, labelled=True)
    assert lab.asked() == []
    lab.refresh()
    assert (
        lab.device()["accuracy"] | {"estimate": before, "of": len(labels)}
        == lab.device()["accuracy"]
    )


def test_a_refused_candidate_is_stored_with_its_reasons_and_not_served(lab, monkeypatch):
    sound, served = DefaultMethod.fit, lab.device()["model_version"]

    def broken(method, task):
        fit = sound(method, task)
        fit.model.head.arrays["bias"][0] = np.inf
        return fit

    monkeypatch.setattr(DefaultMethod, "fit", broken)
    lab.add(*gases(1), labelled=True)
    reasons = ["Its weights are not all finite."]
    assert lab.refresh() == {"model_version": served, "verdict": "refused", "reasons": reasons}
    newest = lab.get("/versions")["versions"][0]
    assert (newest["verdict"], newest["served"], newest["reasons"]) == ("refused", False, reasons)
    lab.post("/devices/default/rollback", 409, model_version=newest["model_version"])
