"""Requests a second beside a bare FastAPI route and MLServer, with wrk and 16 connections.

python -m venv .venv-mlserver && .venv-mlserver/bin/pip install -r benchmarks/mlserver.txt
.venv/bin/python -m benchmarks.speed data/uci-drift .venv-mlserver [--cluster]
"""

import json
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import httpx
import numpy as np

from benchmarks.common import parser_of, service, uci
from tests.api import Project
from tests.server import Server, eventually, free_port

SECONDS, ROUNDS = 5, 3
SCRIPT = """
wrk.method, wrk.body = "POST", io.open("%s"):read("*a")
wrk.headers["Content-Type"] = "application/json"
function done(summary, latency)
  local e = summary.errors
  print(summary.requests / summary.duration * 1e6, latency:percentile(99) / 1000,
        e.connect + e.read + e.write + e.status + e.timeout)
end
"""
TRAIN = """
import joblib, numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
data = np.load("data.npz")
model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=500))
joblib.dump(model.fit(data["x"], data["y"].astype(int)), "model.joblib")
"""


def wrk(url, body):
    """(requests a second, the 99th percentile in ms)"""
    with tempfile.TemporaryDirectory() as folder:
        (data := Path(folder, "body")).write_text(json.dumps(body))
        (script := Path(folder, "post.lua")).write_text(SCRIPT % data)
        command = ["wrk", "-t1", "-c16", f"-d{SECONDS}s", "--timeout", "30s", "-s", script, url]
        rate, p99, errors = map(float, subprocess.check_output(command).splitlines()[-1].split())
    assert not errors, f"{url} failed {errors:.0f} times"
    # Waits behind the requests that wrk left unanswered, which must not slow the next turn.
    httpx.post(url, json=body, timeout=60, trust_env=False).raise_for_status()
    return rate, p99


@contextmanager
def mlserver(venv, features, labels):
    """In one process, which is its faster way on a small machine, without metrics or logs."""
    programs, port = Path(venv).absolute() / "bin", free_port()
    settings = {"host": "127.0.0.1", "http_port": port, "grpc_port": free_port(), "debug": False}
    settings |= {"parallel_workers": 0, "metrics_endpoint": None}
    model = {"name": "nose", "implementation": "mlserver_sklearn.SKLearnModel"}
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "data.npz"), x=features, y=labels)
        subprocess.run([programs / "python", "-c", TRAIN], cwd=folder, check=True)
        Path(folder, "settings.json").write_text(json.dumps(settings))
        Path(folder, "model-settings.json").write_text(json.dumps(model))
        url = f"http://127.0.0.1:{port}/v2/models/nose"

        def ready():
            with suppress(httpx.TransportError):
                return httpx.get(f"{url}/ready", trust_env=False).is_success

        with subprocess.Popen(
            [programs / "mlserver", "start", "."],
            cwd=folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as process:
            try:
                eventually(ready)
                yield f"{url}/infer"
            finally:
                process.terminate()


def compare(name, ours, *others):
    """Each is (url, body). They take turns, and the medians count."""
    rates = [
        median(runs)
        for runs in zip(
            *([wrk(*t)[0] for t in (ours, *others)] for _ in range(ROUNDS)), strict=True
        )
    ]
    beside = (
        f"{rates[0] / rate:.2f} x {peer} ({rate:.0f}/s)"
        for peer, rate in zip(("bare", "MLServer"), rates[1:], strict=False)
    )
    print(f"{name}: {rates[0]:.0f}/s,", ", ".join(beside), flush=True)


def while_fitting(server, data, predict):
    busy = Project(server.http, "busy", adaptation="wdlfr")
    busy.calibrate(*data[1])
    busy.add(*data[10])
    busy.refresh()
    idle, stop = median(wrk(*predict)[1] for _ in range(ROUNDS)), threading.Event()

    def keep_fitting():
        while not stop.is_set():
            busy.add(*(part[:1] for part in data[10]))
            busy.refresh()

    (fitting := threading.Thread(target=keep_fitting)).start()
    loaded = median(wrk(*predict)[1] for _ in range(ROUNDS))
    stop.set()
    fitting.join()
    print(f"predict p99: {idle:.1f} ms idle, {loaded:.1f} ms during WDLFR ({loaded / idle:.2f} x)")


def main(folder, venv, cluster):
    data, port = uci(folder), free_port()
    vectors = data[2][0][:1000].tolist()
    one = {"features": vectors[:1]}
    tensor = {"inputs": [{"name": "x", "shape": [1, 128], "datatype": "FP64", "data": vectors[0]}]}
    uvicorn = [
        sys.executable,
        "-m",
        "uvicorn",
        "benchmarks.bare:app",
        "--log-level=error",
        f"--port={port}",
    ]
    with service(cluster) as server, Server(".", uvicorn, port=port) as bare:
        lab = Project(server.http)
        lab.calibrate(*data[1])
        ours = server.url + lab.path
        with mlserver(venv, *data[1]) as peer:
            compare(
                "predict", (f"{ours}/predict", one), (f"{bare.url}/predict", one), (peer, tensor)
            )
        while_fitting(server, data, (f"{ours}/predict", one))
        for count in (1, 1000):
            body = {"readings": [{"features": vector} for vector in vectors[:count]]}
            compare(
                f"readings, {count} a request",
                (f"{ours}/readings", body),
                (f"{bare.url}/readings", body),
            )


if __name__ == "__main__":
    parser = parser_of(__doc__)
    parser.add_argument("venv", help="The environment that holds MLServer.")
    main(**vars(parser.parse_args()))
