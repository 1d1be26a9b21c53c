import re

import pytest
from sqlalchemy import select

from driftnose_service.interfaces.application import ROUTERS
from driftnose_service.storage.tables import TokenTable
from tests.api import Project
from tests.simulated import gases

P = "/v1/projects/{project}"
OPEN = {"/healthz", "/readyz", "/docs", "/signin", "/static/plotly.js"}
FOR_ANY_PROJECT = {
    "/",
    "/v1/projects",
    "/v1/features",
    "/v1/alarms",
    "/v1/tokens",
    "/v1/tokens/{id}",
}
EVERYONE = {
    "GET /v1/projects",
    "POST /v1/features",
    "GET P",
    "POST P/predict",
    "GET P/devices/{device}/model.h",
}
POSTING = {
    f"POST P/{name}"
    for name in ("readings", "readings/check", "imports/matches", "traces", "recordings", "refresh")
}
LABELLING = {
    *(
        f"POST P/{n}"
        for n in ("labels", "withdrawals", "skips", "claims", "results", "exclusions", "imports")
    ),
    *(
        "DELETE P/claims/{reading_id}",
        "DELETE P/exclusions/{id}",
        "POST P/devices/{device}/replacements",
    ),
    *(f"GET /projects/{{project}}/label{rest}" for rest in ("", "/changes", "/{id}")),
}
ROUTES = [
    (method, route.path)
    for router in ROUTERS
    for route in router.routes
    for method in route.methods
]


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def token_for(http, role, project="lab", name=None):
    body = {"name": name or role, "role": role, "project": project}
    return http.post("/v1/tokens", json=body, headers=bearer("secret")).json()


def status(http, method, path, token=None):
    url = re.sub(r"{\w+}", "999", path.replace("{project}", "lab"))
    return http.request(method, url, headers=bearer(token) if token else {}).status_code


def test_the_walk_below_misses_no_route(http):
    documented = http.get("/openapi.json").json()["paths"]
    assert {(m.upper(), path) for path in documented for m in documented[path]} <= set(ROUTES)
    assert len(ROUTES) > 55


def test_every_route_needs_a_token_of_its_project(start):
    http = start(token="secret")
    stranger = token_for(http, "admin", "other")["token"]
    for method, path in ROUTES:
        if path in OPEN:
            # A sign-in without a body is invalid, and signing out has no content.
            expected = {"POST": 422, "DELETE": 204}.get(method, 200)
            assert status(http, method, path) == expected, path
            continue
        assert status(http, method, path) == status(http, method, path, "wrong") == 401, path
        assert (status(http, method, path, stranger) == 403) != (path in FOR_ANY_PROJECT), path
    assert http.get("/a/route/of/tomorrow").status_code == 401


@pytest.mark.parametrize("role", ["device", "gateway", "viewer", "expert"])
def test_each_role_reaches_exactly_its_routes(start, role):
    http = start(token="secret")
    token = token_for(http, role, None)["token"]
    calls = {f"{m} {p.replace(P, 'P')}": (m, p) for m, p in ROUTES if p not in OPEN}
    reading = {call for call in calls if call.startswith("GET")} - LABELLING - {"GET /v1/tokens"}
    expected = {"viewer": reading, "expert": reading | POSTING | LABELLING}
    expected["gateway"] = POSTING | {"POST /v1/alarms"}
    allowed = {call for call, route in calls.items() if status(http, *route, token) != 403}
    assert allowed == expected.get(role, POSTING) | EVERYONE


def test_a_token_is_hashed_signs_its_labels_and_can_be_revoked(start):
    http = start(token="secret")
    made = token_for(http, "expert", name="bench 2")
    http.headers.update(bearer("secret"))
    lab = Project(http)
    Project(http, "hidden")
    http.headers.update(bearer(made["token"]))
    ids = lab.add(*gases(1))
    [entry] = lab.label(ids[:1], expert="someone else")["labels"]
    assert (entry["expert"], entry["token"]) == ("someone else", "bench 2")
    assert [p["name"] for p in http.get("/v1/projects").json()["projects"]] == ["lab"]
    page = http.get("/").text
    assert ("/projects/lab" in page, "hidden" in page.replace("aria-hidden", "")) == (True, False)
    with http.app.state.service.database.read() as session:
        rows = repr(session.execute(select(TokenTable.__table__)).all())
    assert ("bench 2" in rows, made["token"] in rows) == (True, False)
    http.delete(f"/v1/tokens/{made['id']}", headers=bearer("secret"))
    lab.get("", 401)


def test_a_projects_admin_reaches_no_further(start):
    http = start(token="secret")
    other = token_for(http, "viewer", "other")
    http.headers.update(bearer(token_for(http, "admin")["token"]))
    for project, expected in (("lab", 200), ("other", 403), (None, 403)):
        body = {"name": "x", "role": "admin", "project": project}
        assert http.post("/v1/tokens", json=body).status_code == expected
    assert http.delete(f"/v1/tokens/{other['id']}").status_code == 404
    assert {t["project"] for t in http.get("/v1/tokens").json()["tokens"]} == {"lab"}


def test_the_first_token_locks_the_service_for_good_and_so_must_be_an_admins(http):
    assert http.post("/v1/tokens", json={"name": "x", "role": "device"}).status_code == 409
    made = http.post("/v1/tokens", json={"name": "x", "role": "admin"}).json()
    assert http.get("/v1/projects").status_code == 401
    assert http.delete(f"/v1/tokens/{made['id']}", headers=bearer(made["token"])).status_code == 200
    assert http.get("/v1/projects").status_code == 401


def test_the_sign_in_serves_only_the_consoles_own_pages(start):
    http = start(token="secret")
    assert http.get("/", headers={"Accept": "text/html"}).url.path == "/signin"
    assert http.post("/signin", json={"token": "wrong"}).status_code == 401
    assert "HttpOnly" in http.post("/signin", json={"token": "secret"}).headers["set-cookie"]
    for origin, expected in (("http://localhost", 200), ("http://localhost:81", 403)):
        assert http.put("/v1/projects/lab", headers={"Origin": origin}).status_code == expected
    http.delete("/signin")
    assert http.get("/v1/projects").status_code == 401


@pytest.mark.parametrize(
    ("header", "status"),
    [("", 401), ("Bearer wrong", 401), ("secret", 401), ("Bearer secret", 200)],
)
def test_a_configured_token_is_needed(start, header, status):
    http = start(token="secret")
    assert http.get("/v1/projects", headers={"Authorization": header}).status_code == status
    assert http.get("/healthz").status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8000", "Origin": "http://127.0.0.1:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "elsewhere.example"}, 403),
        ({"Origin": "http://elsewhere.example"}, 403),
    ],
)
def test_without_a_token_other_sites_are_kept_out(http, headers, status):
    assert http.get("/v1/projects", headers=headers).status_code == status
