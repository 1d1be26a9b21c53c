"""Which refreshes need a fit."""

from itertools import count

import numpy as np
import pytest
from sqlalchemy import event

from driftnose.loop import Loop
from tests.api import Project
from tests.simulated import GASES, gases
from tests.working import work_off


@pytest.fixture(autouse=True)
def _own_seeds():
    """A test's readings do not depend on which tests ran before it."""
    usual.seeds = count(1)


@pytest.fixture
def settled(lab):
    """Its pool of 150 readings lets 30 more wait."""
    lab.calibrate(*gases(50))
    lab.version = lab.refresh()["model_version"]
    return lab


def usual(each=1):
    """Closer to their gases' centres than most readings are."""
    (features, labels), centres = (
        gases(each, seed=next(usual.seeds)),
        gases(50)[0].reshape(50, 3, -1),
    )
    return (features + np.tile(centres.mean(0), (each, 1))) / 2, labels


def versions(lab, device="default"):
    return len(lab.get("/versions", device=device)["versions"])


def test_steady_readings_wait_until_they_are_a_fifth_of_the_pool(settled):
    ids = []
    for _ in range(10):
        ids += settled.add(*usual())
        assert settled.refresh()["model_version"] == settled.version
    assert not settled.device()["behind"]
    assert (settled.asked(kind="learn"), settled.asked(kind="learn", all=True)) == ([], ids)
    assert settled.get("/label-requests", all=True)["requests"][0]["guess"] == GASES[0]
    settled.add(*usual())
    assert settled.refresh()["model_version"] > settled.version
    assert settled.get("/versions")["versions"][0]["learned_from"]["readings"] == 183


@pytest.mark.parametrize(
    "change",
    [
        lambda lab, ids: lab.add(*gases(1, names=["ammonia"])),
        lambda lab, ids: lab.label(ids[:1]),
        lambda lab, ids: lab.post("/claims", reading_ids=ids[:1]),
        lambda lab, ids: lab.put("", seed=1),
        lambda lab, ids: lab.add(*usual(), labelled=True, device="other"),
    ],
    ids=["a new gas", "a label", "a claim", "a setting", "another device's label"],
)
def test_anything_else_gets_a_fit_at_once(settled, change):
    change(settled, settled.add(*usual()))
    assert settled.refresh()["model_version"] > settled.version


@pytest.mark.parametrize("fault", ["stuck", "dead"])
def test_one_faulty_feature_of_many_is_noticed_as_soon(lab, fault):
    features, labels = gases(230, names=GASES[:2], dimension=128)
    lab.calibrate(features[:20], labels[:20])
    lab.add(features[20:440], labels[20:440])
    lab.refresh()
    values = {"stuck": features[-1, 2], "dead": np.linspace(0.001, 0.01, 20)}
    features[440:, 2] = values[fault]
    lab.add(features[440:], labels[440:])
    lab.refresh()
    assert lab.device()["faults"] == {"features[2]": fault}


def test_readings_that_waited_are_learned_within_the_hour(settled, service, clock):
    settled.add(*usual())
    settled.refresh()
    clock.advance(minutes=59)
    assert not work_off(service)
    clock.advance(minutes=1)
    assert (work_off(service), versions(settled)) == (True, 2)


def test_overlapping_classes_never_wait(lab):
    features, labels = gases(50)
    lab.calibrate(features, np.random.default_rng(0).permutation(labels))
    lab.add(*usual())
    lab.refresh()
    assert versions(lab) == 2


def test_a_late_worker_fits_the_neediest_and_the_others_when_it_can(settled, service, clock):
    settled.add(*usual(), device="usual")
    settled.add(*usual(40), device="busy")
    settled.add(*gases(5, names=["ammonia"]), device="odd")
    settled.add(*usual(), device="awaited")
    clock.advance(seconds=50)
    while work_off(service):
        pass
    devices = ("usual", "busy", "odd", "awaited")
    assert [versions(settled, name) for name in devices] == [0, 1, 1, 0]
    assert not any(settled.device(name)["behind"] for name in devices)
    assert settled.accuracy(*gases(5), device="usual") == 1
    assert settled.refresh("awaited")["verdict"] == "passed"
    clock.advance(seconds=30)
    assert (work_off(service), versions(settled, "usual")) == (True, 1)


def test_the_loop_waits_likewise():
    loop = Loop()
    loop.add(*gases(50))
    model, ids = loop.refresh().model, loop.add(usual()[0])
    assert loop.ask(5).tolist() == ids.tolist()
    assert loop.model is model
    assert np.isfinite(loop.embed(ids)).all()


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_an_excluded_range_is_searched_once(http, service, clock):
    steps = []

    def count_steps(connection, *_):
        connection.set_progress_handler(lambda: steps.append(1), 1000)

    def work_after_a_label(name, excluded):
        lab = Project(http, name)
        lab.calibrate(*gases(10))
        ids = lab.add(*gases(5, seed=1))
        clock.advance(hours=2)
        lab.add(*gases(excluded, seed=2), labelled=True)
        rule = lab.post("/exclusions", start=clock.ago(hours=1), end=clock.ago(hours=-1))
        lab.refresh()
        lab.label(ids[:1])
        steps.clear()
        lab.refresh()
        return lab, rule, len(steps)

    event.listen(service.database.engine, "checkout", count_steps)
    *_, few = work_after_a_label("few", 5)
    lab, rule, many = work_after_a_label("many", 700)
    assert many < 1.5 * few
    lab.call("DELETE", f"/exclusions/{rule['exclusions'][0]['id']}")
    lab.refresh()
    assert sum(lab.get("/versions")["versions"][0]["learned_from"]["labels"].values()) > 500
