from concurrent.futures import ThreadPoolExecutor

from driftnose_service.readings.commits import Post, commit
from driftnose_service.readings.schemas import ReadingsIn
from driftnose_service.refresh import run
from driftnose_service.refresh.schedule import due_devices
from tests.simulated import gases


def post(key, value=1.0, device="default", width=2):
    return Post(
        ReadingsIn(device=device, readings=[{"features": [value] * width, "key": key}]), None
    )


def test_a_refused_post_spoils_none_that_share_its_commit(lab, service):
    posts = [post("a"), post("b", width=3), post("a"), post("a", 2.0), post("c", device="other")]
    first, short, again, clash, other = commit(service, "lab", posts)
    assert first == again != other
    assert str(short).startswith("readings[0].features: has 3 values")
    assert clash.status == 409
    assert [(r["device"], r["key"]) for r in lab.readings()] == [("default", "a"), ("other", "c")]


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
    step = run.Learner.step

    def overtaken(*arguments):
        monkeypatch.undo()
        clock.advance(minutes=1)
        run.refresh_device(service, "lab", "default")
        return step(*arguments)

    monkeypatch.setattr(run.Learner, "step", overtaken)
    clock.advance(minutes=1)
    run.refresh_device(service, "lab", "default")
    assert len(lab.get("/versions")["versions"]) == 1


def test_an_awaited_refresh_and_the_longest_overdue_take_turns(lab, service, clock):
    for name in "abcd":
        ids = lab.add(*gases(1), device=name)
        clock.advance(seconds=1)
    lab.label(ids[:1])
    clock.advance(minutes=1)
    assert [due.device for due in due_devices(service, each=2)] == ["d", "a", "b"]
