"""A device's health is true, and nothing hides behind it."""

import pytest

from tests.api import PAPER, Project
from tests.simulated import GASES, gases


def test_failed_audits_make_a_device_unreliable(http):
    lab = Project(http, audit_every=3)
    lab.calibrate(*gases(40))
    lab.add(*gases(10, seed=1))
    audits = lab.asked(kind="audit")
    lab.label(audits[:4])
    lab.label(audits[4:], "smoke")
    device = lab.device()
    assert (device["accuracy"]["estimate"], device["health"]) == (0.4, "unreliable")


def test_a_fault_hides_no_other_concern(lab):
    lab.calibrate(*gases(12))
    assert lab.device()["concerns"] == []
    features, labels = gases(20, names=(*GASES, "smoke"), seed=1)
    features[:, 1] = 0
    lab.add(features, labels)
    lab.refresh()
    assert lab.device()["concerns"][:2] == ["faulty", "needs labels"]
    series = [line for line in lab.http.get("/metrics").text.splitlines() if "_health{" in line]
    assert sorted(line[-3:] for line in series) == ["0.0"] * 5 + ["1.0"]


@pytest.mark.parametrize("afterwards", [0, 20])
def test_an_excluded_run_leaves_no_drift(lab, afterwards):
    lab.calibrate(*gases(20))
    bad = lab.add(*gases(30, drift=3, seed=1))
    lab.refresh()
    assert "drifting" in lab.device()["concerns"]
    if afterwards:
        lab.add(*gases(afterwards, seed=2))
        lab.refresh()
    lab.post("/exclusions", reading_ids=bad)
    lab.refresh()
    assert "drifting" not in lab.device()["concerns"]


@pytest.mark.parametrize("settings", [{"request_style": "reference"}, {"audit_every": 2}])
def test_calibrating_class_by_class_is_no_audit(http, settings):
    lab = Project(http, **settings)
    for device, drift in (("a", 0), ("b", 3)):
        for name in GASES:
            lab.calibrate(*gases(10, drift, names=[name]), device=device)
        assert lab.device(device)["accuracy"] is None
        lab.calibrate(*gases(4, drift, seed=1), device=device)
        assert lab.device(device)["accuracy"]["estimate"] == 1


def test_sensors_are_named_after_the_columns(http):
    lab = Project(http, columns=[f"MQ{n}" for n in range(8)])
    lab.calibrate(*gases(12))
    features, labels = gases(10, seed=1)
    features[:, 1] = 0
    lab.add(features, labels)
    lab.refresh()
    assert lab.device()["faulty_sensors"] == ["MQ1"]
    lab.post("/devices/default/replacements", 204, sensor="MQ1")


@pytest.mark.parametrize("settings", [{}, PAPER], ids=["auto", "paper"])
def test_a_rebuilt_device_starts_afresh_from_its_former_self(http, clock, settings):
    lab = Project(http, **settings)
    lab.calibrate(*gases(30))
    lab.add(*gases(10, seed=1))
    lab.refresh()
    clock.advance(hours=1)
    lab.post("/devices/default/replacements", 204, change="rebuilt")
    lab.refresh()
    assert lab.accuracy(*gases(5, seed=2)) == 1
    features, labels = gases(12, seed=3)
    lab.calibrate(features[:18, ::-1], labels[:18])
    assert lab.accuracy(features[18:, ::-1], labels[18:]) == 1
    assert lab.get("/devices/default/calibration")["classes"]["acetone"]["labels"] == 6
