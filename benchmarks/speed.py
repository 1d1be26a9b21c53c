"""Requests a second beside a bare FastAPI route, MLServer and an earlier release.

wrk sends them over 16 connections.

python -m venv .venv-mlserver && .venv-mlserver/bin/pip install -r benchmarks/mlserver.txt
.venv/bin/python -m benchmarks.speed data/uci-drift [.venv-mlserver] [--cluster]
    [--released CHECKOUT] [--only predict|fitting|reading|readings]
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from statistics import median
from unittest.mock import patch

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


@contextmanager
def released_service(checkout, cluster):
    """The service of another checkout, on a database of its own."""
    folders = [
        Path(checkout, name).resolve(strict=True) for name in ("models", "app", "migrations")
    ]
    with ExitStack() as stack:
        with patch.dict(os.environ, PYTHONPATH=os.pathsep.join(map(str, folders))):
            server = stack.enter_context(service(cluster))
        yield server


def compare(name, targets):
    """Each is (url, body). They take turns, and the medians count."""
    turns = [{peer: wrk(*target)[0] for peer, target in targets.items()} for _ in range(ROUNDS)]
    rates = {peer: median(turn[peer] for turn in turns) for peer in targets}
    ours = rates.pop("ours")
    beside = (f"{ours / rate:.2f} x {peer} ({rate:.0f}/s)" for peer, rate in rates.items())
    print(f"{name}: {ours:.0f}/s,", ", ".join(beside), flush=True)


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


def main(folder, venv, cluster, released, only):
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
    with ExitStack() as stack:
        servers = {"ours": stack.enter_context(service(cluster))}
        if released:
            servers["released"] = stack.enter_context(released_service(released, cluster))
        urls = {"bare": stack.enter_context(Server(".", uvicorn, port=port)).url}
        for name, server in servers.items():
            (lab := Project(server.http)).calibrate(*data[1])
            urls[name] = server.url + lab.path

        def each(path, body):
            return {name: (url + path, body) for name, url in urls.items()}

        if only in (None, "predict"):
            with mlserver(venv, *data[1]) if venv else nullcontext() as peer:
                peers = {"MLServer": (peer, tensor)} if peer else {}
                compare("predict", each("/predict", one) | peers)
        if only in (None, "fitting"):
            while_fitting(servers["ours"], data, (f"{urls['ours']}/predict", one))
        for work, count in (("reading", 1), ("readings", 1000)):
            if only in (None, work):
                body = {"readings": [{"features": vector} for vector in vectors[:count]]}
                compare(f"readings, {count} a request", each("/readings", body))


if __name__ == "__main__":
    parser = parser_of(__doc__)
    parser.add_argument("venv", nargs="?", help="The environment that holds MLServer.")
    parser.add_argument("--released", help="A checkout of the version to compare with.")
    parser.add_argument("--only", choices=("predict", "fitting", "reading", "readings"))
    main(**vars(parser.parse_args()))
