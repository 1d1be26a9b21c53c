"""What a person has decided stays decided."""

import numpy as np
import pytest

from tests.api import PAPER, Project
from tests.simulated import gases

TEST = gases(10, seed=9)


def mislabel(lab, count=200):
    features, labels = gases(count, seed=1)
    return lab.calibrate(features, np.roll(labels, 1))


def carry_on(lab):
    lab.add(*gases(1, seed=2))
    lab.refresh()
    return lab.accuracy(*TEST)


def events(lab):
    return [event["kind"] for event in lab.get("/devices/default/events")["events"]]


def reason(lab):
    lab.refresh()
    return lab.get("/versions")["versions"][0]["reason"]


@pytest.mark.parametrize("settings", [{}, PAPER], ids=["auto", "paper"])
def test_a_rollback_sets_mislabelled_rows_aside_for_review(http, settings):
    lab = Project(http, **settings)
    lab.calibrate(*gases(12))
    good, wrong = lab.device()["model_version"], mislabel(lab)
    carry_on(lab)
    assert lab.device()["health"] == "unreliable"
    assert set(wrong[-9:]) <= set(lab.device()["suspect_readings"])

    lab.post("/devices/default/rollback", model_version=good)
    assert (carry_on(lab), "unreliable" in lab.device()["concerns"]) == (1, False)
    assert {"rollback", "contradiction"} <= set(events(lab))
    lab.label(wrong[:1], "acetone")
    assert [lab.get(f"/readings/{i}")["excluded"] for i in wrong[:2]] == [False, True]

    [exclusion] = lab.get("/exclusions")["exclusions"]
    lab.call("DELETE", f"/exclusions/{exclusion['id']}")
    lab.refresh()
    assert lab.device()["health"] == "unreliable"


def test_a_rollback_brings_back_labels_that_were_overwritten_and_can_be_undone(lab):
    ids = lab.calibrate(*gases(12))
    lab.post(
        "/labels",
        labels=[
            {"reading_id": i, "label": lab.truth[j]}
            for i, j in zip(ids, np.roll(ids, 1), strict=True)
        ],
    )
    bad = lab.refresh()["model_version"]
    lab.post("/devices/default/rollback")
    assert carry_on(lab) == 1
    lab.post("/devices/default/rollback", model_version=bad)
    assert carry_on(lab) == 0


def test_a_contradiction_ends_when_an_expert_stands_by_the_labels(lab):
    lab.calibrate(*gases(12))
    wrong = mislabel(lab, 8)
    assert lab.device()["health"] == "unreliable"
    lab.label(wrong)
    lab.refresh()
    assert lab.get("/devices/default/events")["events"][0]["kind"] != "contradiction"
    assert lab.device()["suspect_readings"] == []


def test_the_last_version_before_trouble_is_not_pruned(start):
    lab = Project(start(keep_versions=2))
    lab.calibrate(*gases(12))
    carry_on(lab)
    good = lab.device()["model_version"]
    mislabel(lab)
    for _ in range(4):
        carry_on(lab)
    lab.post("/devices/default/rollback", model_version=good)
    for _ in range(4):
        carry_on(lab)
    assert len(lab.get("/versions")["versions"]) <= 5
    lab.get(f"/versions/{good}")


def test_each_version_and_event_says_what_was_done(lab):
    ids = lab.calibrate(*gases(12))
    [exclusion] = lab.post("/exclusions", reading_ids=ids[:1])["exclusions"]
    assert reason(lab) == "an exclusion"
    lab.call("DELETE", f"/exclusions/{exclusion['id']}")
    assert reason(lab) == "a lifted exclusion"
    lab.put("/devices/default/pin")
    lab.label(ids[:1], "toluene")
    assert reason(lab) == "a correction"
    lab.call("DELETE", "/devices/default/pin", 204)
    assert reason(lab) == "a lifted pin"
    lab.post("/classes/merge", name="toluene", into="xylene")
    assert reason(lab) == "merged or renamed classes"
    assert [k for k in events(lab) if k != "health"] == ["pin", "pin", "exclusion", "exclusion"]


@pytest.mark.parametrize("posted_with_label", [False, True])
def test_a_growing_result_sheet_undoes_no_correction(lab, posted_with_label):
    [first, *_] = lab.add(*gases(1, names=["fog"]), labelled=posted_with_label, sample="V-1")
    lab.add(*gases(1, names=["air"]), sample="V-2")
    sheet = [{"sample": "V-1", "label": "fog"}, {"sample": "V-2", "label": "air"}]
    lab.post("/results", labels=sheet[:1])
    lab.label([first], "smoke", expert="lab-2")
    reply = lab.post("/results", labels=sheet)
    assert reply["corrected"] == [
        {"position": 0, "cause": "lab-2 changed fog to smoke on 2026-06-01"}
    ]
    assert [r["label"] for r in lab.readings()] == ["smoke", "air"]
    reply = lab.post("/results", labels=[{"sample": "V-1", "label": "mist"}])
    assert [(entry["label"], entry["expert"]) for entry in reply["overruled"]] == [
        ("smoke", "lab-2")
    ]


@pytest.fixture
def vial(lab):
    """A new gas in one vial, which two noses have each measured. Both ask for it."""
    for device in "ab":
        lab.calibrate(*gases(12), device=device)
        lab.add(*gases(30, names=["smoke"], seed=ord(device)), device=device, sample="V-1")
        lab.refresh(device)
    return [lab.asked(device=device)[0] for device in "ab"]


@pytest.mark.parametrize("call", ["/claims", "/skips", "/labels"])
def test_a_sample_is_asked_for_once_on_every_device(lab, vial, call):
    assert [d["health"] for d in lab.get("/devices")["devices"]] == ["needs labels"] * 2
    body = {"labels": [{"reading_id": vial[0], "label": "smoke"}]}
    lab.post(call, **(body if call == "/labels" else {"reading_ids": vial[:1]}))
    for device in "ab":
        assert lab.asked(all=True) == []
        lab.refresh(device)
    assert lab.asked(all=True) == []


def test_a_claim_holds_the_sample_and_leaves_the_need(lab, vial):
    before = lab.get("/devices/a/events")
    lab.post("/claims", reading_ids=vial[:1], expert="lab-1")
    assert "lab-1" in lab.post("/claims", 409, reading_ids=vial[1:], expert="lab-2")["detail"]
    for device in "ab":
        lab.add(*gases(1, names=["smoke"]), device=device, sample="V-1")
        lab.refresh(device)
        assert lab.device(device)["health"] == "needs labels"
    assert lab.get("/devices/a/events") == before


def test_one_answer_serves_every_request_for_the_sample(lab, vial):
    def others():
        return lab.get(f"/readings/{vial[1]}")["label"]

    assert vial[1] in lab.label(vial[:1], "smoke")["also_reached"]
    lab.label(vial[:1], "fog")
    assert others() == "fog"
    lab.post("/withdrawals", reading_ids=vial[:1])
    assert others() is None


def test_taking_back_an_answer_spares_a_colleagues_later_one(lab):
    ids = lab.add(*gases(1))[:1]
    [own] = lab.label(ids, "fog", expert="lab-1")["labels"]
    reply = lab.label(ids, "smoke", expert="lab-2")
    assert reply["overruled"] == [own]
    assert "lab-2" in lab.post("/withdrawals", 409, reading_ids=ids, expert="lab-1")["detail"]
    lab.post("/withdrawals", 409, reading_ids=ids, label_ids=[own["id"]])
    lab.post("/withdrawals", reading_ids=ids, expert="lab-1", label_ids=[reply["labels"][0]["id"]])


@pytest.mark.parametrize(("drift", "doubted"), [(0, True), (1, False)])
def test_a_run_under_the_wrong_name_is_a_contradiction_unless_it_has_moved(lab, drift, doubted):
    lab.calibrate(*gases(12))
    lab.calibrate(gases(30, drift, names=["ethanol"], seed=1)[0], ["acetone"] * 30)
    assert ("contradiction" in events(lab)) == doubted


def test_no_later_rollback_returns_to_what_was_turned_away_from(lab):
    lab.calibrate(*gases(12))
    first = lab.device()["model_version"]
    mislabel(lab)
    lab.post("/devices/default/rollback")
    lab.calibrate(*gases(3, seed=4))
    third = lab.device()["model_version"]
    assert lab.post("/devices/default/rollback")["model_version"] == first
    lab.post("/devices/default/rollback", model_version=third)
    assert (carry_on(lab), lab.device()["suspect_readings"]) == (1, [])


def test_a_new_device_inherits_no_contradiction(lab):
    lab.calibrate(*gases(12))
    mislabel(lab)
    lab.add(*gases(10, seed=5), device="new")
    lab.refresh("new")
    assert lab.accuracy(*TEST, device="new") == 1


def test_a_rollback_mends_no_sensor(lab):
    lab.calibrate(*gases(12))
    features, labels = gases(10, seed=1)
    features[:, 1] = 0
    lab.add(features, labels)
    lab.refresh()
    lab.post("/devices/default/rollback")
    lab.add(features[:2], labels[:2])
    lab.refresh()
    assert lab.device()["health"] == "faulty"
    lab.add(*gases(7, seed=2))
    lab.refresh()
    assert lab.device()["faults"] == {}


def test_two_labels_for_one_sample_are_reported(lab):
    first, second, _ = lab.add(*gases(1), sample="V-1")
    assert [lab.label([reading])["disagreeing"] for reading in (first, second)] == [[], [first]]
