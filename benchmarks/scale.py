"""Import a CSV of 1,000,000 rows while predicting, and time every call and page at two sizes.

python -m benchmarks.scale data/uci-drift
"""

import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import psutil

from benchmarks.common import megabytes, milliseconds, service, uci
from tests.api import Project
from tests.server import COMMAND

DEVICES, REPEATS = 500, 9


def write_csv(path, features, rows):
    """The readings of one batch, again and again, with the first feature made to differ."""
    tails = [",".join(map(repr, row[1:])) for row in features.tolist()]
    firsts = np.resize(features[:, 0], rows) * np.random.default_rng(rows).normal(1, 0.001, rows)
    with path.open("w") as file:
        print(",".join(f"f{n}" for n in range(features.shape[1])), file=file)
        file.writelines(
            f"{first:.5f},{tail}\n" for first, tail in zip(firsts, itertools.cycle(tails))
        )


def import_rows(server, lab, features, rows):
    with tempfile.TemporaryDirectory() as folder:
        write_csv(path := Path(folder, "rows.csv"), features, rows)
        command = [*COMMAND, "import", path, "--project", "lab", "--url", server.url]
        started, waits, memory = time.perf_counter(), [], []
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                memory.append((megabytes(process), megabytes(server.process)))
                waits.append(milliseconds(lambda: lab.predict(features[:1])))
                time.sleep(0.2)
    assert not process.returncode
    print(
        f"imported {rows:,} rows in {time.perf_counter() - started:.0f} s; peak MB of the command "
        f"and the service {np.max(memory, 0).round()}, together {np.sum(memory, 1).max():.0f}; "
        f"predict took {median(waits):.0f} ms, and at most {max(waits):.0f}",
        flush=True,
    )


def calls(lab, features, labels):
    """{name: work}, in an order in which each has something to work on."""
    fresh, http, rng = [], lab.http, np.random.default_rng(0)

    def post():
        rows = rng.choice(len(labels), 50)
        fresh[:] = lab.add(features[rows], labels[rows], sample=f"V-{rng.random()}")[::-1]

    def page(path):
        return lambda: http.get(path).raise_for_status()

    work = {
        "POST readings": post,
        "POST refresh": lab.refresh,
        "POST traces": lambda: lab.post(
            "/traces", device="tracer", traces=[{"samples": [[1] * 16, [2] * 16]}]
        ),
        "POST predict": lambda: lab.predict(features[:1]),
        "POST claims": lambda: lab.post("/claims", reading_ids=fresh[:2]),
        "DELETE claims": lambda: lab.call("DELETE", f"/claims/{fresh[1]}", 204),
        "POST labels": lambda: lab.label(fresh[:1]),
        "POST withdrawals": lambda: lab.post("/withdrawals", reading_ids=fresh[:1]),
        "POST skips": lambda: lab.post("/skips", reading_ids=fresh[2:3]),
        "POST results": lambda: lab.post("/results", labels=[{"sample": "none", "label": "1"}]),
        "POST exclusions": lambda: lab.post("/exclusions", reading_ids=fresh[3:4]),
        "POST rollback": lambda: lab.post("/devices/default/rollback"),
        "PUT pin": lambda: lab.put("/devices/default/pin"),
        "DELETE pin": lambda: lab.call("DELETE", "/devices/default/pin", 204),
        "PUT project": lambda: lab.put(""),
        "GET readings/{id}": lambda: lab.get(f"/readings/{fresh[0]}"),
        "GET predictions, far on": lambda: lab.get(
            "/predictions", device="default", after=fresh[0] - 200
        ),
        "GET /metrics": page("/metrics"),
    }
    for path in (
        "",
        "/devices",
        "/devices/default",
        "/devices/default/events",
        "/devices/default/model.h",
    ):
        work[f"GET P{path}"] = page(lab.path + path)
    for path in (
        "/label-requests",
        "/claims",
        "/classes",
        "/exclusions",
        "/predictions",
        "/versions",
    ):
        work[f"GET P{path}"] = page(lab.path + path)
    for path in ("", "/files", "/label", "/devices/default", "/readings"):
        work[f"page {path or 'settings'}"] = page(f"/projects/lab{path}")
    for query in (
        "show=labelled",
        "show=skipped",
        "show=suspect",
        "device=default&label=1",
        "sample=x",
    ):
        work[f"page /readings?{query}"] = page(f"/projects/lab/readings?{query}")
    for path in ("label", "readings"):
        work[f"page /{path}/{{id}}"] = lambda path=path: page(f"/projects/lab/{path}/{fresh[9]}")()
    return work | {
        "page changes": page("/projects/lab/label/changes?device=default&since=1"),
        "page /": page("/"),
    }


def main(folder):
    features, labels = uci(folder)[7]
    with service(label_delay_seconds=3600, refresh_interval_seconds=3600) as server:
        lab, times = Project(server.http), {}
        lab.calibrate(features[:445], labels[:445])
        for number in range(DEVICES - 2):
            lab.add(features[:1], labels[:1], device=f"nose {number}")
        for rows in (100_000, 1_000_000):
            import_rows(server, lab, features, rows)
            work, worker = calls(lab, features, labels), psutil.Process(server.worker().pid)
            runs = [
                {name: milliseconds(call) for name, call in work.items()} for _ in range(REPEATS)
            ]
            times[stored := lab.device()["readings"]] = {
                name: median(r[name] for r in runs) for name in work
            }
            slowest = max(r[name] for r in runs for name in work if name.startswith("page"))
            size = server.file.stat().st_size / stored
            print(
                f"{stored:,} readings of {size:.0f} bytes: worker {megabytes(worker):.0f} MB, "
                f"slowest page {slowest:.0f} ms"
            )
    small, large = times.values()
    for name in small:
        print(
            f"{name:40} {small[name]:7.1f} {large[name]:7.1f} ms, {large[name] / small[name]:.2f} x"
        )


if __name__ == "__main__":
    main(sys.argv[1])
