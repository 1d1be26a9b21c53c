"""Import, export and predict in bulk, beside the least that parsing and storing the rows takes.

python -m benchmarks.bulk [--cluster] [--rows 100000] [--features 128] [--rounds 3] [--all]

The rows are simulated. The yardstick is pyarrow's CSV reader on one thread, and then a bare SQLite
insert of a unique key and a blob a row, in WAL mode, 5,000 rows a commit.
"""

import sqlite3
import subprocess
import tempfile
from collections import defaultdict
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.common import milliseconds, parser_of, service
from driftnose.client import Client
from driftnose_service.core import limits
from tests.server import COMMAND, environment

ROWS_A_COMMIT, CLASSES = 5000, 6


def simulated(rows, features):
    """(features of 6 decimals and mixed sizes, class names)"""
    rng = np.random.default_rng(0)
    classes, sizes = rng.integers(CLASSES, size=rows), 10 ** rng.uniform(0, 4, features)
    values = rng.normal(size=(CLASSES, features))[classes] + rng.normal(size=(rows, features))
    return (values * sizes).round(6), np.char.add("gas ", classes.astype(str))


def write_csv(path, values, **more):
    columns = {f"f{number}": column for number, column in enumerate(values.T, start=1)}
    options = pyarrow.csv.WriteOptions(quoting_style="none")
    pyarrow.csv.write_csv(pa.table(columns | more), path, options)
    return path


def yardstick(path, database):
    table = pyarrow.csv.read_csv(path, pyarrow.csv.ReadOptions(use_threads=False))
    values = np.concatenate([batch.to_tensor().to_numpy() for batch in table.to_batches()])
    with closing(sqlite3.connect(database)) as bare:
        bare.execute("PRAGMA journal_mode = WAL")
        bare.execute("CREATE TABLE readings (key TEXT UNIQUE, features BLOB)")
        for start in range(0, len(values), ROWS_A_COMMIT):
            rows = enumerate(values[start : start + ROWS_A_COMMIT], start)
            with bare:
                bare.executemany(
                    "INSERT INTO readings VALUES (?, ?)", ((str(n), v.tobytes()) for n, v in rows)
                )


def import_file(server, project, path, *options):
    command = [*COMMAND, "import", path, "--project", project, "--url", server.url, *options]
    subprocess.run(command, env=environment(), check=True, stdout=subprocess.DEVNULL)


def export(server, project):
    with server.http.stream("GET", f"/v1/projects/{project}/export/readings.parquet") as reply:
        assert sum(map(len, reply.raise_for_status().iter_raw()))


def main(cluster, rows, features, rounds, every_mode):
    values, labels = simulated(rows, features)
    times = np.datetime64("2026-01-01T00:00:00") + 10 * np.arange(rows)
    seconds = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        plain = write_csv(Path(folder, "plain.csv"), values)
        facts = {"time": times, "label": np.where(np.arange(rows) % 10, "", labels)}
        annotated = write_csv(Path(folder, "annotated.csv"), values, **facts)
        for _ in range(rounds):
            with service(cluster) as server, Client("taught", url=server.url) as taught:
                taught.configure()
                known = zip(values[:300] + 1, labels, strict=False)
                taught.post_many("readings", [{"features": v, "label": n} for v, n in known])
                taught.refresh()
                run = partial(import_file, server)
                work = {
                    "yardstick": partial(yardstick, plain, server.folder / "bare.db"),
                    "import": partial(run, "new", plain),
                    "export as Parquet": partial(export, server, "new"),
                }
                if every_mode:
                    some = values[: min(limits.ITEMS, limits.BODY_VALUES // (features + 1))]
                    work |= {
                        "import again": partial(run, "new", plain),
                        "import, dry run": partial(run, "dry", plain, "--dry-run"),
                        "import, answered by a model": partial(run, "taught", plain),
                        "import, with times and a label in ten": partial(run, "told", annotated),
                        f"Client.predict of {len(some):,}": partial(taught.predict, some),
                    }
                for name, one in work.items():
                    seconds[name].append(milliseconds(one) / 1000)
                stored = server.http.get("/v1/projects/new/devices/default").json()["readings"]
                assert (stored, server.complaints()) == (rows, [])
    print(f"{rows:,} x {features}, the median of {rounds}:")
    for name, taken in seconds.items():
        ratio = median(taken) / median(seconds["yardstick"])
        print(f"{name}: {median(taken):.2f} s ({min(taken):.2f}-{max(taken):.2f}), {ratio:.2f} x")


if __name__ == "__main__":
    parser = parser_of(__doc__, needs_uci=False)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--features", type=int, default=128)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--all", action="store_true", dest="every_mode", help="Every mode.")
    main(**vars(parser.parse_args()))
