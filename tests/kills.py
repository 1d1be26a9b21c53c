"""Kill the service at random moments of ingest, labelling and publishing, then audit what it kept.

python -m tests.kills 50        runs it on both databases
"""

import itertools
import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil
from sqlalchemy import func, select

from driftnose.bundle import unpack
from driftnose.model import Model
from driftnose_service.storage.database import Database
from driftnose_service.storage.tables import DeviceTable, LabelTable, ReadingTable, VersionTable
from tests.api import Project
from tests.programs import Postgres
from tests.server import Server
from tests.simulated import gases

SETTINGS = {"label_delay_seconds": 0, "refresh_interval_seconds": 0.05, "keep_versions": 10**6}
A_REQUEST = 3


class Traffic:
    """Remembers what was acknowledged. A post without a reply is sent again, as by a device."""

    def __init__(self):
        self.numbers, self.unanswered, self.unlabelled = itertools.count(), [], []
        self.readings, self.labels, self.versions = {}, {}, set()

    def post(self, lab, number=None):
        number = next(self.numbers) if number is None else number
        features, labels = gases(1, seed=number)
        rows = [{"features": f, "key": f"{number}-{n}"} for n, f in enumerate(features.tolist())]
        self.unanswered.append(number)
        stored = lab.post("/readings", readings=rows)["readings"]
        self.unanswered.remove(number)
        self.readings |= {row["key"]: reply["id"] for row, reply in zip(rows, stored, strict=True)}
        self.unlabelled.append((stored[number % 3]["id"], labels[number % 3]))
        time.sleep(0.01)

    def label(self, lab):
        if self.unlabelled:
            reading, label = self.unlabelled.pop()
            self.labels[lab.label([reading], label)["labels"][0]["id"]] = reading
        time.sleep(0.01)

    def watch(self, lab):
        if answer := lab.predict(gases(1)[0])[0]:
            assert abs(sum(answer["probabilities"].values()) - 1) < 1e-9
            self.versions.add(answer["model_version"])
        time.sleep(0.01)


def until_killed(work, lab):
    with suppress(httpx.TransportError):
        while True:
            work(lab)


def survive(database, folder, kills, seed=0):
    rng, traffic = random.Random(seed), Traffic()
    for kill in range(kills + 1):
        with Server(folder, database=database, **SETTINGS) as server, ThreadPoolExecutor(5) as pool:
            lab = Project(server.http)
            audit(database, traffic)
            for number in traffic.unanswered.copy():
                traffic.unanswered.remove(number)
                traffic.post(lab, number)
            traffic.post(lab)
            traffic.label(lab)
            lab.refresh()  # so that the worker is up, and publishing, when the kill comes
            if kill == kills:
                break
            victims = [server.worker(), psutil.Process(server.process.pid)]
            works = (*[traffic.post] * 3, traffic.label, traffic.watch)
            running = [pool.submit(until_killed, work, lab) for work in works]
            time.sleep(rng.uniform(0.3, 0.8))
            for victim in rng.sample(victims, 2):
                with suppress(psutil.NoSuchProcess):
                    victim.kill()
                time.sleep(rng.uniform(0, 0.05))
            for done in running:
                done.result()
    assert audit(database, traffic) == len(traffic.readings)
    return {name: len(getattr(traffic, name)) for name in ("readings", "labels", "versions")}


def audit(url, traffic):
    """Returns how many readings are stored."""
    database = Database(url)
    with database.read() as session:
        rows = session.execute(
            select(ReadingTable.key, ReadingTable.id, ReadingTable.class_id)
        ).all()
        stored = {key: reading for key, reading, _ in rows}
        assert (
            len(stored)
            == len(rows)
            == (session.scalar(select(func.sum(DeviceTable.reading_count))) or 0)
        )
        assert traffic.readings.items() <= stored.items()
        assert set(Counter(key.partition("-")[0] for key in stored).values()) <= {A_REQUEST}

        labels = dict(session.execute(select(LabelTable.id, LabelTable.reading_id)).all())
        assert traffic.labels.items() <= labels.items()
        assert sorted(labels.values()) == sorted(reading for _, reading, label in rows if label)

        versions = session.scalars(select(VersionTable)).all()
        served = set(session.scalars(select(DeviceTable.served_version))) - {None}
        assert traffic.versions | served <= {version.id for version in versions if version.passed}
        assert all(Model.from_bytes(v.model).is_finite and unpack(v.state) for v in versions)
    database.close()
    return len(stored)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Postgres(durable=True) as postgres:
        for address in (f"sqlite:///{scratch}/kills.db", postgres.new_database()):
            print(
                address.partition(":")[0],
                "kept",
                survive(address, scratch, int(sys.argv[1])),
                flush=True,
            )
