"""One use of every call and page, for scale.py and interfaces.py to time."""

import re

import numpy as np

from driftnose_service.interfaces.application import ROUTERS

P, PAGES = "/v1/projects/{project}", "/projects/{project}"
UNTIMED = {f"GET {P}/export/{{table}}.{{format}}", f"DELETE {P}", f"DELETE {P}/devices/{{device}}"}
ROUTES = {f"{m} {route.path}" for r in ROUTERS for route in r.routes for m in route.methods}
FILTERS = (
    *("show=labelled", "show=unlabelled", "show=skipped", "show=suspect"),
    *("device=default&label=1", "label=2", "sample=x", "show=excluded"),
    *("since=2020-01-01", "until=2020-01-01", "label=2&until=2099-01-01"),
)


def exposure(steps, sensors):
    """A simulated trace."""
    return np.outer(np.exp(-(np.linspace(-4, 4, steps) ** 2)) + 1, np.arange(1, sensors + 1))


def a_round(timed, features, labels, number):
    """`timed(route, ...)` makes the call and returns the reply. The order gives each its work."""
    rng = np.random.default_rng(number)
    rows, sample = rng.choice(len(labels), 50), f"V-{number}"
    readings = [
        {"features": features[row].tolist(), "key": f"{sample}/{n}", "sample": sample}
        for n, row in enumerate(rows)
    ]
    timed(f"POST {P}/readings/check", readings=readings)
    ids = [row["id"] for row in timed(f"POST {P}/readings", readings=readings)["readings"]]
    version = timed(f"POST {P}/refresh")["model_version"]
    timed(f"POST {P}/predict", features=features[:1].tolist())
    settings = timed(f"GET {P}")
    _traces(timed, (exposure(200, len(settings["sensors"])) * rng.uniform(1, 2)).tolist())
    sheet = "\n".join(",".join(map(str, row)) for row in features[rows] * rng.uniform(0.99, 1))
    timed(f"POST {P}/imports", files={"files": ("more.csv", sheet)})
    blank, keys = [None] * len(readings), [reading["key"] for reading in readings]
    probes = dict.fromkeys(("fallback_keys", "digests", "times", "labels", "amounts"), blank)
    timed(f"POST {P}/imports/matches", keys=keys, **probes)
    timed(f"GET {P}/imports/files")
    _labelling(timed, ids, str(labels[rows[0]]))
    _administration(timed, version, settings["extractor"])

    timed(f"GET {P}/predictions?device=default&after={{id}}", id=ids[0] - 200)
    timed(f"GET {P}/predictions?device=default&after=0")
    timed(f"GET {PAGES}/label/changes?device=default&since={{id}}", id=version)
    for query in FILTERS:
        timed(f"GET {PAGES}/readings?{query}")
    for route in sorted(ROUTES - UNTIMED):
        if route.startswith("GET") and not route.endswith(("/trace", "/changes")):
            timed(route, id=ids[9], model_version=version)


def _traces(timed, samples):
    timed("POST /v1/features", samples=samples)
    stored = timed(f"POST {P}/traces", device="tracer", traces=[{"samples": samples}])
    timed(f"GET {P}/readings/{{id}}/trace", id=stored["readings"][0]["id"])
    timed(f"POST {P}/recordings", device="tracer", samples=samples * 3)


def _labelling(timed, ids, label):
    timed(f"POST {P}/claims", reading_ids=ids[:2])
    timed(f"DELETE {P}/claims/{{reading_id}}", reading_id=ids[1])
    timed(f"POST {P}/labels", labels=[{"reading_id": ids[0], "label": label}])
    timed(f"POST {P}/withdrawals", reading_ids=ids[:1])
    timed(f"POST {P}/skips", reading_ids=ids[2:3])
    results = [{"reading_id": ids[0], "label": label}, {"sample": "none", "label": label}]
    timed(f"POST {P}/results", labels=results)
    [made] = timed(f"POST {P}/exclusions", reading_ids=ids[3:4])["exclusions"]
    timed(f"DELETE {P}/exclusions/{{id}}", id=made["id"])
    for name, into in (("1", "one"), ("one", "1")):
        timed(f"POST {P}/classes/merge", name=name, into=into)


def _administration(timed, version, extractor):
    timed(f"POST {P}/devices/{{device}}/rollback", model_version=version)
    timed(f"PUT {P}/devices/{{device}}/pin")
    timed(f"DELETE {P}/devices/{{device}}/pin")
    timed(f"POST {P}/devices/{{device}}/replacements", device="tracer", sensor="s1")
    for budget in (50, None):
        timed(f"PUT {P}", daily_budget=budget)
    timed(f"PATCH {P}", daily_budget=None)
    other = "transient" if extractor == "steady" else "steady"
    timed(f"PUT {P}?another extractor, refused", status=409, extractor=other)
    made = timed("POST /v1/tokens", name="night shift", role="expert")
    timed("POST /signin", token=made["token"])
    timed("DELETE /signin")
    timed("POST /v1/alarms", sent=[])
    bridge = timed("POST /v1/tokens", name="bridge", role="gateway")
    timed("PATCH /v1/tokens/{id}", id=bridge["id"], device="default")
    timed("DELETE /v1/tokens/{id}", id=made["id"])


def send(http, project, route, status=None, files=None, **fields):
    """Fields fill the route's placeholders, and the rest are the body."""
    method, pattern = route.split(" ", 1)
    defaults = {"project": project, "device": "default"}
    path = re.sub(r"{(\w+)}", lambda at: str(fields.pop(at[1], defaults.get(at[1]))), pattern)
    body = fields if method in ("POST", "PUT", "PATCH") and not files else None
    reply = http.request(method, path, json=body, files=files)
    assert reply.status_code == status or (not status and reply.is_success), (route, reply.text)
    assert not files or not reply.json()["files"][0]["error"], reply.text
    return (
        reply.json()
        if reply.headers.get("content-type") == "application/json" and reply.content
        else None
    )
