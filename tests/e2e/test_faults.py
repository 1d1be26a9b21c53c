import json
import re
import socket
import subprocess
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import httpx
import psutil
import pytest

from tests.api import Project
from tests.kills import survive
from tests.programs import Postgres
from tests.server import COMMAND, Server, environment, eventually
from tests.simulated import gases


def test_nothing_acknowledged_is_lost_or_doubled_by_a_kill(database_url, tmp_path):
    assert survive(database_url, tmp_path, kills=3)["labels"] > 3


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs Linux's prlimit")
def test_a_full_disk_is_a_503_and_passes(tmp_path):
    with Server(tmp_path, log=subprocess.DEVNULL) as server:
        lab = Project(server.http)
        lab.calibrate(*gases(12))
        process, row = psutil.Process(server.process.pid), {"features": [1.0] * 8}
        usual = process.rlimit(psutil.RLIMIT_FSIZE)
        process.rlimit(psutil.RLIMIT_FSIZE, (1, usual[1]))
        assert "disk is full" in lab.post("/readings", 503, readings=[row] * 500)["detail"]
        assert lab.accuracy(*gases(3)) == 1
        process.rlimit(psutil.RLIMIT_FSIZE, usual)
        lab.post("/readings", readings=[row])
        assert lab.device()["readings"] == 37


@pytest.mark.system
def test_a_lost_database_is_a_503_and_passes(tmp_path):
    with Postgres() as postgres, Server(tmp_path, database=postgres.new_database()) as server:
        lab = Project(server.http)
        lab.calibrate(*gases(12))
        postgres.stop()
        lab.post("/readings", 503, readings=[{"features": [1.0] * 8}])
        lab.post("/predict", 503, features=[[1.0] * 8])
        assert [server.http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
        postgres.start()
        assert server.http.get("/readyz").status_code == 200
        lab.calibrate(*gases(2, seed=1))
        assert lab.device()["model_version"] == 2


@pytest.mark.parametrize("path", ["readings", "imports"])
def test_an_oversized_body_is_refused_before_it_has_come(server, path):
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        head = f"POST /v1/projects/p/{path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {10**10}"
        connection.sendall(f"{head}\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_beyond_loopback_the_first_start_prints_a_token_and_no_log_does(tmp_path):
    outputs = []
    for start in range(2):
        with (log := tmp_path / f"{start}.log").open("w") as file:
            with Server(tmp_path, log=file, host="0.0.0.0", access_log=True) as server:
                outputs.append(eventually(log.read_text))
                [token] = re.findall(r"dn_\S+", outputs[0])
                assert server.http.get("/v1/projects").status_code == 401
                headers = {"Authorization": f"Bearer {token}"}
                assert server.http.get(f"/v1/projects?x={token}", headers=headers).is_success
            assert server.process.returncode == 0
        assert log.read_text().count(token) == (start == 0)
        *_, request, last = (
            json.loads(line) for line in log.read_text().splitlines() if line[0] == "{"
        )
        assert (request["route"], request["caller"], last["message"]) == (
            "/v1/projects",
            "admin",
            "stopped",
        )


def test_a_request_that_is_under_way_outlasts_the_signal_to_stop(tmp_path):
    with Server(tmp_path) as server:
        lab = Project(server.http)

        def body():
            yield b'{"readings": [{"features":'
            server.http.get("/healthz")
            server.process.terminate()
            yield b"[1]}]}"

        headers = {"Content-Type": "application/json"}
        url = f"{server.url}{lab.path}/readings"
        reply = httpx.post(url, content=body(), headers=headers, timeout=60, trust_env=False)
        assert reply.status_code == 200


def test_connections_that_devices_leave_open_stay_usable_and_crowd_out_none(tmp_path):
    def answers(connection):
        connection.request("GET", "/readyz")
        return connection.getresponse().read() == b'{"status":"ok"}'

    few_files = ["sh", "-c", 'ulimit -Sn 64 && exec "$@"', "sh", *COMMAND, "serve"]
    with Server(tmp_path, few_files) as server, ExitStack() as stack:
        devices = [HTTPConnection("127.0.0.1", server.port, timeout=60) for _ in range(100)]
        assert all(answers(stack.enter_context(closing(device))) for device in devices)
        time.sleep(6)  # longer than httpx and many other clients keep a connection
        assert answers(devices[0])


def test_a_port_in_use_is_explained(server, tmp_path):
    env = environment(port=server.port)
    result = subprocess.run(
        [*COMMAND, "serve"], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert f"cannot listen on 127.0.0.1, port {server.port}" in result.stderr
