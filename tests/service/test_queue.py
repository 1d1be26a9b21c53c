from concurrent.futures import ThreadPoolExecutor

from tests.api import PAPER, Project
from tests.simulated import GASES, gases


def claimed(lab, **body):
    return [lease["reading_id"] for lease in lab.post("/claims", **body)["claims"]]


def test_listing_changes_nothing_and_keeps_to_the_quota(drifted):
    asked = drifted.asked()
    assert len(asked) == 20
    assert drifted.asked() == asked == drifted.asked(all=True)[:20]
    assert drifted.asked(limit=3) == asked[:3]
    assert drifted.asked(kind="audit") == drifted.asked(device="other") == []
    assert drifted.device()["health"] == "needs labels"
    drifted.label(asked)
    assert drifted.asked() == []
    drifted.refresh()
    drifted.label(checks := drifted.asked())  # some answers showed mistakes; these show none
    drifted.refresh()
    assert (len(checks), drifted.asked(), len(drifted.asked(all=True))) == (4, [], 36)
    assert drifted.device()["health"] == "drifting"


def test_the_flags_survive_a_restart(drifted, start):
    rounds = []
    for _ in range(6):
        drifted.http = start()
        [request] = drifted.get("/label-requests", limit=1, all=True)["requests"]
        rounds.append(request["reason"])
        drifted.label([request["reading_id"]])
        drifted.refresh()
    assert len(set(rounds[:3])) == len(set(rounds[3:])) == 3


def test_concurrent_claims_never_get_the_same_request(drifted, start):
    experts = [Project(start(), "drifted") for _ in range(4)]
    with ThreadPoolExecutor(8) as threads:
        got = list(threads.map(lambda lab: claimed(lab, count=2), experts * 3))
    ids = [reading for own in got for reading in own]
    assert len(ids) == len(set(ids)) == 20


def test_a_lease_holds_for_days_and_then_returns(drifted, clock):
    drifted.put("", requests_per_pool=1)
    drifted.refresh()
    [best] = claimed(drifted, hours=72, expert="north")
    clock.advance(hours=71)
    drifted.refresh()
    assert drifted.asked() == []
    assert best not in drifted.asked(all=True)
    assert "claimed by north" in drifted.post("/claims", 409, reading_ids=[best])["detail"]
    clock.advance(hours=2)
    drifted.http.app.state.service.wake_worker()
    assert drifted.asked() == [best]
    assert drifted.get("/claims")["claims"] == []
    assert claimed(drifted, reading_ids=[best]) == [best]


def test_a_claim_is_all_or_none_and_only_its_holder_renews_it(drifted):
    first, second = drifted.asked(limit=2)
    claimed(drifted, reading_ids=[first], expert="north")
    drifted.post("/claims", 409, reading_ids=[second, first], expert="south")
    [lease] = drifted.post("/claims", reading_ids=[first], expert="north", hours=48)["claims"]
    assert lease["expires_at"] == "2026-06-03T00:00:00Z"
    assert drifted.get("/claims")["claims"] == [lease]
    drifted.call("DELETE", f"/claims/{first}", 204)
    assert drifted.asked(limit=2) == [first, second]


def test_a_request_lapses_with_its_sample_but_a_late_answer_counts(drifted, clock):
    drifted.put("", sample_lifetime_hours=48)
    drifted.refresh()
    asked = drifted.get("/label-requests", limit=9)["requests"]
    assert asked[0]["lapses_at"] == "2026-06-03T00:00:00Z"
    clock.advance(days=3)
    assert drifted.asked(all=True) == []
    drifted.label([request["reading_id"] for request in asked])
    drifted.refresh()
    assert drifted.accuracy(*gases(10, drift=2.5, seed=5)) > 0.95


def test_a_skipped_or_excluded_reading_is_replaced(drifted):
    skipped, excluded = drifted.asked(limit=2)
    claimed(drifted, reading_ids=[skipped])
    drifted.post("/skips", reading_ids=[skipped], reason="sample gone")
    drifted.post("/exclusions", reading_ids=[excluded])
    assert (len(drifted.asked()), drifted.get("/claims")["claims"]) == (18, [])
    drifted.refresh()
    assert len(drifted.asked()) == 20
    assert not {skipped, excluded} & set(drifted.asked(all=True))
    assert drifted.get(f"/readings/{skipped}")["history"][0]["note"] == "sample gone"


def test_a_labelled_reading_can_be_neither_claimed_nor_skipped(drifted):
    ids = drifted.asked(limit=1)
    drifted.label(ids)
    for path in ("/claims", "/skips"):
        assert "has a label already" in drifted.post(path, 409, reading_ids=ids)["detail"]


def test_one_sample_is_asked_for_once(http):
    lab = Project(http, **PAPER)
    for name in GASES:
        lab.add(*gases(5, names=(name,)), sample=f"bottle of {name}", device="nose")
    assert lab.refresh("nose")["model_version"] is None
    assert len(lab.asked()) == 3
    claimed(lab, count=2)
    assert len(lab.asked(all=True)) == 1
