"""What a device's token may and may not change."""

import pytest

from tests.api import Project
from tests.simulated import gases


@pytest.fixture
def lab(start):
    http = start(token="secret")
    http.headers["Authorization"] = "Bearer secret"
    return Project(http)


def token(lab, role="device", **more):
    made = lab.http.post("/v1/tokens", json={"name": role, "role": role, **more}).json()
    return made | {"headers": {"Authorization": f"Bearer {made['token']}"}}


def post(lab, holder, status=200, path="/readings", readings=({"features": [1, 2]},), **body):
    body = {"readings": readings, **body} if "readings" in path else body
    return lab.call("POST", path, status, json=body, headers=holder["headers"])


def test_a_token_is_bound_by_its_first_stored_post(lab):
    nose = token(lab)
    post(lab, nose, 422, device="typo", readings=[{"features": [1]}, {"features": [1, 2]}])
    post(lab, nose, 204, "/readings/check", device="trial")
    post(lab, nose, device="nose-7")
    assert "bound to the device 'nose-7'" in post(lab, nose, 403, device="nose-1")["detail"]
    post(lab, nose)
    assert [(d["name"], d["readings"]) for d in lab.get("/devices")["devices"]] == [("nose-7", 2)]


def test_a_bound_token_reaches_no_other_device(lab):
    lab.calibrate(*gases(2), device="nose-1")
    nose, trace = token(lab, device="nose-7"), {"samples": [[1], [2]]}
    for path, body in {
        "/readings": {},
        "/traces": {"traces": [trace]},
        "/recordings": trace,
        "/refresh": {},
        "/predict": {"features": []},
    }.items():
        post(lab, nose, 403, path, device="nose-1", **body)
    lab.call("GET", "/devices/nose-1/model.h", 403, headers=nose["headers"])


def test_a_gateway_posts_as_any_device_until_it_is_bound(lab):
    gateway, expert = token(lab, "gateway"), token(lab, "expert")
    for device in "ab":
        post(lab, gateway, device=device)
    replies = [
        lab.http.patch(f"/v1/tokens/{t['id']}", json={"device": "a"}) for t in (gateway, expert)
    ]
    assert [reply.status_code for reply in replies] == [200, 409]
    post(lab, gateway, 403, device="b")


@pytest.mark.parametrize("decision", ["/labels", "/results", "/withdrawals", "/readings"])
def test_a_repeated_key_cannot_overrule_a_person(lab, decision):
    nose, reading = token(lab), {"features": [1, 2], "key": "a"}
    for label in ("air", "fog"):  # a device may correct itself
        [stored] = post(lab, nose, readings=[reading | {"label": label}])["readings"]
        assert lab.readings()[0]["label"] == label
    body = {
        "/withdrawals": {"reading_ids": [stored["id"]]},
        "/readings": {"readings": [reading | {"label": "smoke"}]},
    }.get(decision, {"labels": [{"reading_id": stored["id"], "label": "smoke"}]})
    lab.post(decision, **body)
    before = lab.readings(), lab.get("")["classes"]
    post(lab, nose, readings=[reading | {"label": "mist"}])
    assert (lab.readings(), lab.get("")["classes"]) == before


def test_devices_leave_room_for_the_experts_classes(lab):
    nose = token(lab)
    rows = [{"features": [n, 2], "label": f"vial {n}"} for n in range(101)]
    stored = post(lab, nose, readings=rows[:100])["readings"]
    assert "sample's name" in post(lab, nose, 422, readings=rows[100:])["detail"]
    lab.label([stored[0]["id"]], "ethanol")
