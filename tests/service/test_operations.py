import hmac
import json
import logging
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import func, select

from driftnose_service.core import logs
from driftnose_service.jobs import retention, webhook
from driftnose_service.storage.tables import Table
from tests.api import Project
from tests.simulated import gases

TRACE = {"samples": [[1.0], [2.0]]}


def test_metrics_count_requests_by_pattern_and_show_each_device(lab):
    lab.calibrate(*gases(4), device='a "b"')
    families = text_string_to_metric_families(lab.http.get("/metrics").text)
    found = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    assert (
        found["driftnose_request_seconds_count", "POST", "/v1/projects/{project}/readings", "200"]
        == 1
    )
    assert found["driftnose_device_readings", 'a "b"', "lab"] == 12
    assert found["driftnose_database_up",] == 1


def test_a_log_line_is_json_without_secrets():
    message = f"redis://:hunter2@broker and dn_{'x' * 43}\nnext"
    line = logs.JsonFormatter().format(logging.makeLogRecord({"msg": message, "levelname": "INFO"}))
    assert json.loads(line)["message"] == "redis://***@broker and ***\nnext"


def test_deleting_a_device_leaves_the_others_and_they_forget_its_labels(lab):
    lab.calibrate(*gases(12), device="old")
    lab.calibrate(*gases(12, names=("ethanol", "ammonia")), device="new")
    assert len(lab.predict(gases(1)[0], "new")[0]["probabilities"]) == 4
    lab.call("DELETE", "/devices/old", 204)
    lab.get("/devices/old", 404)
    lab.refresh("new")
    assert set(lab.predict(gases(1)[0], "new")[0]["probabilities"]) == {"ethanol", "ammonia"}
    assert sum(row["labelled_readings"] for row in lab.get("/classes")["classes"]) == 24


def test_deleting_a_project_leaves_no_row(drifted, service):
    drifted.post("/traces", traces=[TRACE])
    drifted.post("/claims")
    drifted.post("/exclusions", reading_ids=[1])
    drifted.post("/classes/merge", name="acetone", into="ethanol")
    drifted.call("DELETE", "", 204)
    with service.database.read() as session:
        counts = [
            session.scalar(select(func.count()).select_from(t))
            for t in Table.metadata.sorted_tables
        ]
    assert not any(counts)
    assert Project(drifted.http, "drifted").predict(gases(1)[0]) == [None] * 3


def test_retention_takes_only_old_unlabelled_readings_and_only_when_set(
    lab, service, clock, monkeypatch
):
    monkeypatch.setattr(retention, "BATCH_ROWS", 7)
    kept, old = lab.calibrate(*gases(5)), lab.add(*gases(10, seed=1))
    lab.post("/traces", traces=[TRACE])
    lab.label(old[:1])
    lab.post("/withdrawals", reading_ids=old[:1])
    lab.post("/claims", reading_ids=old[1:2], hours=999)
    lab.refresh()
    clock.advance(days=31)
    uploaded = lab.add(*gases(1, seed=2), measured_at=clock.ago(days=900))
    retention.apply_retention(service)
    assert len(lab.readings()) == 49
    lab.put("", retention_days=30)
    retention.apply_retention(service)
    assert [row["id"] for row in lab.readings()] == kept + old[:2] + uploaded
    assert lab.refresh()["verdict"] == "passed"


def test_old_versions_go_but_the_first_the_pinned_and_each_days_last(start, clock):
    lab = Project(start(keep_versions=2, keep_days=30))
    lab.calibrate(*gases(5))
    for version in range(2, 10):
        clock.advance(days=version == 6)
        lab.add(*gases(1, seed=version), labelled=True)
        lab.refresh()
        if version == 3:
            lab.put("/devices/default/pin")
    assert [v["model_version"] for v in lab.get("/versions")["versions"]] == [9, 8, 5, 3, 1]


@pytest.fixture
def endpoint():
    """Refuses its first call."""
    calls = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            calls.append((self.headers["Driftnose-Signature"], body))
            self.send_response(204 if calls[1:] else 500)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", calls
        server.shutdown()


def test_a_change_of_health_is_signed_and_sent_until_it_arrives(lab, service, clock, endpoint):
    url, calls = endpoint
    lab.add(*gases(5))
    lab.refresh()
    for expected in (1, 2, 2):
        webhook.deliver(service, url, "shared")
        assert len(calls) == expected
        clock.advance(minutes=1)
    signature, body = calls[-1]
    sent = dict(part.split("=") for part in signature.split(","))
    assert sent["v1"] == hmac.new(b"shared", f"{sent['t']}.".encode() + body, "sha256").hexdigest()
    assert (
        json.loads(body).items()
        >= {"project": "lab", "device": "default", "health": "needs labels"}.items()
    )
