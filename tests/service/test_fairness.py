"""No caller and no project takes more than its share."""

import threading

import numpy as np
import pytest
from sqlalchemy import Text, cast, func, select

from driftnose.learner import Learner
from driftnose_service.core.lifecycle import due_devices
from driftnose_service.features.traces import samples
from driftnose_service.jobs.refresh.worker import Lanes
from driftnose_service.storage.tables import ReadingTable
from tests.api import Project
from tests.server import eventually
from tests.simulated import gases


@pytest.mark.parametrize(("fields", "status"), [(100_000, 422), (1_000_001, 413)])
def test_a_flood_of_unknown_fields_is_one_error(lab, fields, status):
    body = dict.fromkeys(map(str, range(fields)), 0)
    assert "fields" in lab.call("POST", "/readings", status, json=body)["detail"]
    assert lab.http.post("/signin", json=dict(list(body.items())[:9000])).status_code == 413


def test_a_fault_is_located_however_long_the_trace(lab, monkeypatch):
    monkeypatch.setattr(samples, "STRETCH", 4)
    for row in range(9):
        rows = [[1.0]] * row + [["x"]] + [[2.0]] * (8 - row)
        reply = lab.post("/traces", 422, traces=[{"samples": rows}])
        assert reply["location"] == ["traces", 0, "samples", row, 0]


def test_an_answer_is_stored_without_its_class_names(lab, service):
    names = [f"{n:x>200}" for n in range(20)]
    lab.calibrate(*gases(3, names=names))
    readings = [{"features": row, "key": n} for n, row in enumerate(gases(100)[0].tolist())]
    first = lab.post("/readings", readings=readings)["readings"]
    assert lab.post("/readings", readings=readings)["readings"] == first
    assert lab.get(f"/readings/{first[0]['id']}")["prediction"] == first[0]["prediction"]
    size = func.length(cast(ReadingTable.prediction, Text)) + func.length(
        ReadingTable.probabilities
    )
    assert service.database.glance(select(func.max(size)))[0] < 600


def test_projects_take_turns(http, service, clock):
    busy, quiet = Project(http, "busy"), Project(http, "quiet")
    for device in "abcdef":
        busy.add(np.ones((1, 2)), ["air"], device=device)
    busy.refresh("a")
    clock.advance(seconds=0.5)
    quiet.add(np.ones((1, 2)), ["air"])
    clock.advance(seconds=5)
    assert [due.project for due in due_devices(service, 2)] == ["quiet", "busy", "busy"]


def test_a_slow_refresh_holds_up_no_other_project(http, service, clock, monkeypatch):
    slow, quick = Project(http, "slow", seed=1), Project(http, "quick")
    step, released = Learner.step, threading.Event()

    def held(learner, *arguments):
        assert not learner.settings.seed or released.wait(60)
        return step(learner, *arguments)

    monkeypatch.setattr(Learner, "step", held)
    for project in (slow, quick):
        project.add(*gases(3), labelled=True)
    clock.advance(seconds=5)
    lanes = Lanes(service)
    assert [lanes.advance() for _ in range(3)] == [True, True, False]
    eventually(lambda: not quick.device()["behind"])
    assert slow.device()["behind"]
    released.set()
    eventually(lambda: not slow.device()["behind"])
