"""What the service's benchmarks share. They run from the checkout, with the tests' helpers."""

import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil

from driftnose.datasets.batches import read_folder
from tests.server import Server


def uci(folder):
    """{batch number: (features, labels)}, shuffled."""
    rng, batches = np.random.default_rng(0), {}
    for batch in read_folder(Path(folder)).batches:
        order = rng.permutation(len(batch.labels))
        batches[int(batch.name)] = batch.features[order], batch.labels[order]
    return batches


@contextmanager
def service(**settings):
    """`driftnose serve` on a new SQLite file, which is `server.file`."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, log=subprocess.DEVNULL, **settings) as server,
    ):
        server.file = Path(folder) / "driftnose.db"
        yield server


def megabytes(process):
    """The resident memory of a process and its children."""
    total, parent = 0, psutil.Process(process.pid)
    for member in (parent, *parent.children(recursive=True)):
        with suppress(psutil.Error):
            total += member.memory_info().rss
    return total / 1e6


def milliseconds(work):
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)
