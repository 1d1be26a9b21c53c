"""Import a CSV of 1,000,000 rows while predicting, and time every call and page at two sizes.

Two projects grow in turn, since a query that strays into another's rows is slow only then.

python -m benchmarks.scale data/uci-drift [--cluster]
"""

import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.calls import ROUTES, UNTIMED, a_round, send
from benchmarks.common import megabytes, milliseconds, parser_of, service, uci
from tests.api import Project
from tests.server import COMMAND, environment

DEVICES, ROUNDS = 500, 9
LABELLED_EVERY = 10  # far more than an expert would label, so that the labels grow large too
SHARES = {"lab": 1, "annex": 0.25}  # of each size
TOKEN = "benchmark"


def write_csv(path, features, labels, rows):
    """The readings of one batch, again and again, with the first feature made to differ."""
    tails = [",".join(map(repr, row[1:])) for row in features.tolist()]
    firsts = np.resize(features[:, 0], rows) * np.random.default_rng(rows).normal(1, 0.001, rows)
    with path.open("w") as file:
        print("label", *(f"f{n}" for n in range(features.shape[1])), sep=",", file=file)
        for number, first in enumerate(firsts):
            label = "" if number % LABELLED_EVERY else labels[number % len(labels)]
            file.write(f"{label},{first:.5f},{tails[number % len(tails)]}\n")


def import_rows(server, name, batch, rows):
    lab = Project(server.http, name)
    with tempfile.TemporaryDirectory() as folder:
        write_csv(path := Path(folder, "rows.csv"), *batch, rows)
        command = [*COMMAND, "import", path, "--project", name, "--url", server.url]
        started, waits, memory = time.perf_counter(), [], []
        env = environment(token=TOKEN)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=env) as process:
            while process.poll() is None:
                memory.append((megabytes(process), server.megabytes()))
                waits.append(milliseconds(lambda: lab.predict(batch[0][:1])))
                time.sleep(0.2)
    assert not process.returncode
    print(
        f"imported {rows:,} rows in {time.perf_counter() - started:.0f} s; peak MB of the command "
        f"and the service {np.max(memory, 0).round()}, together {np.sum(memory, 1).max():.0f}; "
        f"predict took {median(waits):.0f} ms, and at most {max(waits):.0f}",
        flush=True,
    )


def time_calls(http, project, batch, rounds):
    """{(project, route): its median in ms}"""
    times = defaultdict(list)

    def timed(route, **fields):
        started = time.perf_counter()
        reply = send(http, project, route, **fields)
        times[route].append(1000 * (time.perf_counter() - started))
        return reply

    for number in rounds:
        a_round(timed, *batch, number)
    missed = ROUTES - UNTIMED - {route.partition("?")[0] for route in times}
    assert not missed, f"benchmarks/calls.py lacks {missed}"
    return {(project, route): median(taken) for route, taken in times.items()}


def main(folder, cluster, sizes):
    batch = features, labels = uci(folder)[7]
    idle = {"label_delay_seconds": 3600, "refresh_interval_seconds": 3600}
    with service(cluster, token=TOKEN, **idle) as server:
        times, sensors = [], [f"s{n + 1}" for n in range(16)]
        for name in SHARES:
            Project(server.http, name, sensors=sensors).calibrate(features[:445], labels[:445])
        lab = Project(server.http)
        for number in range(DEVICES - 2):
            lab.add(features[:1], labels[:1], device=f"nose {number}")
        for rows in sizes:
            for name, share in SHARES.items():
                import_rows(server, name, batch, int(share * rows))
            times.append({})
            for name in SHARES:
                times[-1] |= time_calls(server.http, name, batch, range(rows, rows + ROUNDS))
            stored = sum(Project(server.http, name).device()["readings"] for name in SHARES)
            print(
                f"{stored:,} readings of {server.stored_bytes() / stored:.0f} bytes; "
                f"worker {megabytes(server.worker):.0f} MB"
            )
        assert not server.complaints()
    small, large = times
    ratios = {name: large[name] / small[name] for name in small}
    for name in sorted(ratios, key=ratios.get):
        print(f"{small[name]:7.1f} {large[name]:7.1f} ms, {ratios[name]:5.2f} x", *name)


if __name__ == "__main__":
    parser = parser_of(__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=(100_000, 1_000_000), metavar="ROWS")
    main(**vars(parser.parse_args()))
