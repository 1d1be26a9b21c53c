"""The manual and the OpenAPI spec keep up with the code."""

from driftnose_service.core.config import Config
from driftnose_service.features.projects.schemas import ProjectChange
from tests.api import Project
from tests.conftest import ROOT
from tests.simulated import gases


def operations(http):
    paths = http.get("/openapi.json").json()["paths"]
    return [(method.upper(), path, spec) for path in paths for method, spec in paths[path].items()]


def test_every_setting_is_documented():
    page = (ROOT / "docs/settings.md").read_text()
    names = [*ProjectChange.model_fields, *(f"DRIFTNOSE_{n.upper()}" for n in Config.model_fields)]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_every_call_is_documented_and_described(http):
    page = (ROOT / "docs/api.md").read_text()
    calls = {f"`{m} {p.replace('/v1/projects/{project}', 'P')}`": s for m, p, s in operations(http)}
    assert [
        call for call, spec in calls.items() if call not in page or not spec["description"]
    ] == []


def prepare(lab, path):
    """Store what the examples speak of: reading 1, a sample, a mistyped class and a version."""
    if path.endswith(("/traces", "/recordings", "/features")):
        return  # traces bring their own layout
    if path.endswith("/tokens/{id}"):
        admin = lab.http.post("/v1/tokens", json={"name": "admin", "role": "admin"}).json()
        lab.http.headers["Authorization"] = f"Bearer {admin['token']}"
        lab.http.post("/v1/tokens", json={"name": "bridge", "role": "gateway"})
    lab.put("", sensors=["MQ-2", "MQ-3", "MQ-7", "MQ-135"])
    features, labels = gases(4, names=("ethanl", "air"), dimension=4)
    lab.add(features[:1], labels[:1], labelled=path.endswith("/withdrawals"), sample="V-0042")
    lab.calibrate(features[1:], labels[1:])


def test_every_body_has_an_example_that_the_service_accepts(start, http, tmp_path):
    schemas, refused = http.get("/openapi.json").json()["components"]["schemas"], {}
    examples = [
        (method, path, example)
        for method, path, spec in operations(http)
        if (body := spec.get("requestBody", {}).get("content", {}).get("application/json"))
        for schema in body["schema"].get("anyOf", [body["schema"]])[:1]
        for example in schemas[schema["$ref"].rpartition("/")[2]]["examples"]
    ]
    assert len(examples) >= 20
    for number, (method, path, example) in enumerate(examples):
        prepare(lab := Project(start(f"{tmp_path}/{number}.db")), path)
        reply = lab.http.request(
            method, path.format(project="lab", device="default", id=2), json=example
        )
        if not reply.is_success:
            refused[path] = reply.text
    assert refused == {}
