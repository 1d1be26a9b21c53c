"""What the service's benchmarks share. They run from the checkout, with the tests' helpers."""

import argparse
import json
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
from sqlalchemy import func, select

from driftnose.datasets.batches import read_folder
from driftnose_service.storage.database import Database
from tests.programs import Postgres, Redis
from tests.server import Server, running


def parser_of(description, needs_uci=True):
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    if needs_uci:
        parser.add_argument("folder", help="The UCI drift set.")
    parser.add_argument("--cluster", action="store_true", help="Use PostgreSQL, Redis and Celery.")
    return parser


def uci(folder):
    """{batch number: (features, labels)}, shuffled."""
    rng, batches = np.random.default_rng(0), {}
    for batch in read_folder(Path(folder)).batches:
        order = rng.permutation(len(batch.labels))
        batches[int(batch.name)] = batch.features[order], batch.labels[order]
    return batches


class Deployment:
    """One API process and one worker, on a new database."""

    def __init__(self, stack, cluster, settings):
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        log, self.programs = stack.enter_context((self.folder / "log").open("a")), []
        self.database = str(self.folder / "driftnose.db")
        if cluster:
            self.programs = [stack.enter_context(p) for p in (Postgres(durable=True), Redis())]
            postgres, broker = self.programs
            self.database = postgres.new_database()
            settings = settings | {"database": self.database, "broker": broker.url()}
        self.server = stack.enter_context(Server(self.folder, log=log, **settings))
        self.http, self.url = self.server.http, self.server.url
        self.worker = (
            stack.enter_context(running("worker", log=log, **settings))
            if cluster
            else self.server.worker()
        )

    def megabytes(self):
        """In all. What PostgreSQL's processes share counts once."""
        own = [self.server.process, self.worker] if self.programs else [self.server.process]
        shared = (megabytes(program.process, proportional=True) for program in self.programs)
        return sum(map(megabytes, own)) + sum(shared)

    def stored_bytes(self):
        if not self.programs:
            return (self.folder / "driftnose.db").stat().st_size
        size = select(func.pg_database_size(func.current_database()))
        return Database(self.database).glance(size)[0]

    def complaints(self):
        """The errors that the API and the worker have logged."""
        lines = (self.folder / "log").read_text().splitlines()
        entries = [json.loads(line) for line in lines if line.startswith("{")]
        return [entry["message"] for entry in entries if entry["level"] in ("error", "critical")]


@contextmanager
def service(cluster=False, **settings):
    with ExitStack() as stack:
        yield Deployment(stack, cluster, settings)


def megabytes(process, proportional=False):
    """The resident memory of a process and its children."""
    total, parent = 0, psutil.Process(process.pid)
    for member in (parent, *parent.children(recursive=True)):
        with suppress(psutil.Error):
            total += member.memory_full_info().pss if proportional else member.memory_info().rss
    return total / 1e6


def milliseconds(work):
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)
