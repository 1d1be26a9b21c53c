"""The commands of docker-compose.yml as plain processes: two API replicas and two workers."""

import os
import ssl
import subprocess
from contextlib import ExitStack

import psutil
import psycopg
import pytest
import redis
import yaml

from driftnose_service.core.lifecycle import Due
from driftnose_service.jobs.refresh import cluster as offers
from tests.api import PAPER, Project
from tests.conftest import ROOT
from tests.programs import Redis, program
from tests.server import COMMAND, Server, environment, eventually, running
from tests.simulated import gases

pytestmark = pytest.mark.system
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
WAITING_TO_PUBLISH = """SELECT pid FROM pg_locks WHERE NOT granted
    AND relation = 'model_versions'::regclass"""


def test_the_compose_file_is_valid_and_has_no_default_password(tmp_path):
    (tmp_path / "empty").touch()

    def validate(**variables):
        env = {"PATH": os.environ["PATH"], **variables}
        command = [program("docker-compose"), "--env-file", tmp_path / "empty", "config"]
        return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)

    assert validate(POSTGRES_PASSWORD="x").returncode == 0
    assert "set POSTGRES_PASSWORD" in validate().stderr
    assert all("healthcheck" in service for service in SERVICES.values())


@pytest.fixture
def cluster(postgres, tmp_path):
    with Redis() as broker, ExitStack() as stack:
        addresses = {
            "DRIFTNOSE_DATABASE": postgres.new_database(),
            "DRIFTNOSE_BROKER": broker.url(),
        }
        assert (
            addresses.keys()
            <= SERVICES["api"]["environment"].keys() & SERVICES["worker"]["environment"].keys()
        )
        settings = {name.removeprefix("DRIFTNOSE_"): value for name, value in addresses.items()}
        settings |= {"token": "secret", "refresh_interval_seconds": 3, "label_delay_seconds": 0}
        command = [*COMMAND, *SERVICES["api"]["command"][1:]]
        replicas = [
            Server(tmp_path, command, **settings) for _ in range(2)
        ]  # they migrate together

        def start_worker():
            return stack.enter_context(running(*SERVICES["worker"]["command"][1:], **settings))

        yield [stack.enter_context(replica) for replica in replicas], start_worker, broker, settings


def test_replicas_and_workers_share_the_work_and_outlive_losses(cluster):
    replicas, start_worker, broker, settings = cluster
    one, other = (Project(replica.http, **PAPER) for replica in replicas)
    assert not any(psutil.Process(replica.process.pid).children() for replica in replicas)

    # The broker loses the first task, and then goes down altogether.
    one.add(*gases(12), labelled=True)
    eventually(lambda: redis.Redis(port=broker.port).llen("driftnose"))
    broker.stop()
    check = [*COMMAND, *SERVICES["worker"]["healthcheck"]["test"][2:]]
    assert subprocess.run(check, env=environment(**settings)).returncode == 1
    broker.start()
    assert subprocess.run(check, env=environment(**settings)).returncode == 0
    workers = [start_worker(), start_worker()]
    eventually(lambda: other.predict(gases(1)[0])[0])

    # Every replica serves a version as soon as one has reported it, and each change makes one.
    for seed in range(1, 6):
        other.add(*gases(1, seed=seed), labelled=True)
        assert one.refresh()["model_version"] == seed + 1
        assert [lab.predict(gases(1)[0])[0]["model_version"] for lab in (one, other)] == [
            seed + 1
        ] * 2

    # Both workers die while one of them is publishing, held there by a lock.
    with psycopg.connect(settings["DATABASE"]) as holder:
        holder.execute("LOCK TABLE model_versions IN SHARE MODE")
        one.add(*gases(9, seed=9), labelled=True)
        eventually(lambda: holder.execute(WAITING_TO_PUBLISH).fetchone())
        for worker in workers:
            worker.kill()
            worker.wait()
    assert one.device()["behind"]
    start_worker()
    eventually(lambda: not other.device()["behind"])
    assert len(one.get("/versions")["versions"]) == 7


def test_the_broker_does_not_grow_while_no_worker_runs(monkeypatch):
    monkeypatch.setattr(offers, "OFFER_SECONDS", 0)
    due = [Due("lab", name, None) for name in "abc"]
    monkeypatch.setattr(offers, "due_devices", lambda *_: due)
    with Redis() as broker:
        dispatcher = offers.Dispatcher(None, broker.url())
        for _ in range(20):
            dispatcher._offer()
        assert redis.from_url(broker.url()).llen("driftnose") == 2 * offers.OFFERED


@pytest.mark.parametrize("query", ["", "?ssl_ca_certs=ca.pem"])
def test_a_brokers_certificate_is_checked(query):
    options = offers.celery_app(f"rediss://broker/0{query}").connection().ssl
    assert (options["ssl_cert_reqs"], bool(options["ssl_check_hostname"])) == (
        ssl.CERT_REQUIRED,
        True,
    )
