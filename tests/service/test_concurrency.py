from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from anyio.to_thread import current_default_thread_limiter

from driftnose_service.core.lifecycle import due_devices
from driftnose_service.core.roles import ANYONE
from driftnose_service.core.service import Service
from driftnose_service.features.readings.commits import Pending, commit
from driftnose_service.features.readings.schemas import ReadingsIn
from driftnose_service.jobs.refresh import run
from driftnose_service.storage import database
from tests.api import Project
from tests.server import eventually
from tests.simulated import gases

SECRET = {"Authorization": "Bearer secret"}


def post(key, value=1.0, device="default", width=2):
    return Pending(
        ReadingsIn(device=device, readings=[{"features": [value] * width, "key": key}]), ANYONE
    )


def test_a_refused_post_spoils_none_that_share_its_commit(lab, service):
    posts = [post("a"), post("b", width=3), post("a"), post("a", 2.0), post("c", device="other")]
    first, short, again, clash, other = commit(service, "lab", posts)
    assert first == again != other
    assert str(short).startswith("readings[0].features: has 3 values")
    assert clash.status == 409
    assert [(r["device"], r["key"]) for r in lab.readings()] == [("default", "a"), ("other", "c")]


def test_devices_that_share_a_commit_keep_their_own_keys_models_and_counts(lab, service):
    lab.calibrate(*gases(12))
    lab.calibrate(*gases(12, seed=1), device="own")
    width, names = gases(1)[0].shape[1], ("default", "own", "new")
    posts = [post("k", n + 1.0, name, width) for n, name in enumerate(names)]
    relayed = replace(posts[1], caller=replace(ANYONE, name="relay"))
    *first, again = commit(service, "lab", [*posts, relayed])
    assert again == first[1]
    assert commit(service, "lab", posts[::-1]) == first[::-1]
    older, newer = (lab.device(name)["model_version"] for name in names[:2])
    assert [one["prediction"]["model_version"] for [one] in first] == [older, newer, newer]
    assert [lab.device(name)["readings"] for name in names] == [37, 37, 1]


def test_concurrent_calls_each_get_their_own_answer(lab):
    lab.calibrate(*gases(12))
    features, labels = gases(30, seed=1)

    def ask(n):
        if n % 7 == 0:
            return lab.post("/predict", 422, features=[[1.0]]) and labels[n]
        if n % 2:
            return lab.predict(features[n : n + 1])[0]["label"]
        [stored] = lab.post("/readings", readings=[{"features": features[n].tolist()}])["readings"]
        assert lab.get(f"/readings/{stored['id']}")["features"] == features[n].tolist()
        return stored["prediction"]["label"]

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(ask, range(90))) == labels.tolist()


def test_of_two_refreshes_of_one_device_one_publishes(lab, service, clock, monkeypatch):
    lab.add(*gases(12), labelled=True)
    step, published = run.Learner.step, []

    def overtaken(*arguments):
        monkeypatch.undo()
        clock.advance(minutes=1)
        run.refresh_devices(service, "lab", ["default"])
        published.extend(lab.get("/versions")["versions"])
        return step(*arguments)

    monkeypatch.setattr(run.Learner, "step", overtaken)
    clock.advance(minutes=1)
    run.refresh_devices(service, "lab", ["default"])
    assert len(published) == 1
    assert (lab.get("/versions")["versions"], lab.device()["error"]) == (published, None)


def test_an_awaited_refresh_and_the_longest_overdue_take_turns(lab, service, clock):
    for name in "abcd":
        ids = lab.add(*gases(1), device=name)
        clock.advance(seconds=1)
    lab.label(ids[:1])
    clock.advance(minutes=1)
    assert [due.device for due in due_devices(service, each=2)] == ["d", "a", "b"]


def test_writes_that_wait_for_a_long_one_hold_up_no_prediction(start):
    http = start(token="secret")
    made = http.post("/v1/tokens", json={"name": "a", "role": "admin"}, headers=SECRET).json()
    http.headers["Authorization"] = f"Bearer {made['token']}"
    lab, service = Project(http), http.app.state.service
    lab.calibrate(*gases(12))
    threads = http.portal.call(current_default_thread_limiter)
    with ThreadPoolExecutor(50) as pool, service.write("lab"):
        posts = [
            pool.submit(lab.post, "/traces", traces=[{"samples": [[1], [2]]}]) for _ in range(45)
        ]
        eventually(lambda: not threads.available_tokens)
        service.keyring.forget()
        assert pool.submit(lab.accuracy, *gases(100)).result(timeout=40) == 1
    assert len({done.result()["readings"][0]["id"] for done in posts}) == 45


@pytest.mark.parametrize("same_process", [True, False])
def test_a_write_that_waits_too_long_is_a_503(start, monkeypatch, same_process):
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 0.2)
    lab, row = Project(start()), {"features": [1.0]}
    with (lab.http if same_process else start()).app.state.service.write("lab"):
        assert "is busy" in lab.post("/readings", 503, readings=[row])["detail"]
    assert len(lab.post("/readings", readings=[row])["readings"]) == 1


@pytest.mark.system
@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_replica_that_freezes_in_a_write_loses_its_lock(lab, service, monkeypatch):
    def freeze():
        with replica.write("lab") as scope:
            scope.project.dimension = 7
            lab.add(*gases(1))

    monkeypatch.setattr(database, "STALL_SECONDS", 1)
    replica = Service(service.config)  # it does not migrate, which would also count as a stall
    with pytest.raises(database.OUTAGES):
        freeze()
    replica.database.close()
    assert (lab.get("")["dimension"], lab.device()["readings"]) == (8, 3)


def test_a_label_neither_hurries_nor_delays_other_devices(lab, service, clock):
    def due_after(seconds):
        clock.advance(seconds=seconds)
        return {due.device for due in due_devices(service, each=9)}

    ids = lab.calibrate(*gases(12))
    lab.calibrate(*gases(12), device="own labels")
    for name in ("idle", "busy"):
        lab.add(*gases(1), device=name)
        lab.refresh(name)
    lab.add(*gases(1), device="busy")
    assert due_after(20) == set()
    lab.label(ids[:1], "toluene")
    assert due_after(11) == {"default", "busy"}
    assert due_after(20) == {"default", "busy"}
