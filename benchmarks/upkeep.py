"""Export, label, back up, restore and delete many simulated readings, each in one call.

python -m benchmarks.upkeep [--cluster] [--rows 300000] [--features 128]

A call labels at most 100,000 readings: ten to a sample, of which it names 10,000.
"""

import subprocess
import uuid
from functools import partial

import numpy as np

from benchmarks.common import milliseconds, parser_of, service
from driftnose.client import Client
from driftnose_service.core import limits
from tests.api import Project
from tests.server import COMMAND, environment

READINGS_A_SAMPLE, VALUES_A_POST = 10, 500_000
IDLE = {"label_delay_seconds": 3600, "refresh_interval_seconds": 3600}


def fill(client, rows, features):
    rng, size = np.random.default_rng(0), min(limits.ITEMS, VALUES_A_POST // features)
    for start in range(0, rows, size):
        values = rng.normal(0, 1000, (min(size, rows - start), features)).round(6)
        readings = [
            {"features": vector, "key": uuid.uuid4().hex, "sample": f"S{n // READINGS_A_SAMPLE}"}
            for n, vector in enumerate(values, start)
        ]
        client.post_many("readings", readings)


def export(server, file):
    with server.http.stream("GET", f"/v1/projects/lab/export/{file}") as reply:
        assert sum(map(len, reply.raise_for_status().iter_raw()))


def main(cluster, rows, features):
    samples = min(rows // READINGS_A_SAMPLE, limits.ITEMS)
    reached = samples * READINGS_A_SAMPLE

    def labels(name):
        return [{"sample": f"S{n}", "label": f"{name} {n % 6}"} for n in range(samples)]

    with service(cluster, **IDLE) as server, Client("lab", url=server.url) as client:
        lab, copy = Project(server.http), server.folder / "backup.db"
        fill(client, rows, features)
        env = environment(database=server.database if cluster else server.folder / "driftnose.db")
        run = partial(subprocess.run, env=env, check=True, stdout=subprocess.DEVNULL)
        files = [
            f"{t}.{f}" for t in ("readings", "labels", "predictions") for f in ("parquet", "csv")
        ]
        work = {
            f"labelling {reached:,}": partial(lab.post, "/labels", labels=labels("gas")),
            "a result sheet that corrects them": partial(
                lab.post, "/results", labels=labels("vapour")
            ),
            **{f"exporting {file}": partial(export, server, file) for file in files},
            "backup": partial(run, [*COMMAND, "backup", copy]),
            "deleting the device": partial(lab.call, "DELETE", "/devices/default", 204),
            "restore": partial(run, [*COMMAND, "restore", copy, "--replace"]),
        }
        print(f"{rows:,} x {features}")
        for name, one in work.items():
            print(f"{name}: {milliseconds(one) / 1000:.1f} s", flush=True)
        assert (lab.device()["readings"], server.complaints()) == (rows, [])


if __name__ == "__main__":
    parser = parser_of(__doc__, needs_uci=False)
    parser.add_argument("--rows", type=int, default=300_000)
    parser.add_argument("--features", type=int, default=128)
    main(**vars(parser.parse_args()))
