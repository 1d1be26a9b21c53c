"""Thousands of devices post a reading each every 10 seconds, on default settings.

The project is calibrated on batch 1. Every device is new, has a connection of its own, and posts
random readings of a later batch. Every 10 seconds an expert labels some device's latest reading.

python -m benchmarks.fleet data/uci-drift [--cluster] [--devices 5000] [--minutes 10] [--batch 2]
"""

import asyncio
import json
import resource
import time
from collections import Counter
from datetime import UTC, datetime

import numpy as np
import uvloop
from sqlalchemy import func, select

from benchmarks.common import parser_of, service, uci
from driftnose_service.storage.database import Database
from driftnose_service.storage.tables import DeviceTable, ReadingTable, VersionTable
from tests.api import Project

PERIOD_SECONDS = 10
LONGEST_WAITING = select(
    func.min(func.coalesce(DeviceTable.refreshed_at, DeviceTable.created_at))
).where(DeviceTable.name != "default")


class Fleet:
    def __init__(self, server, features, labels):
        self.server, self.lab, self.labels = server, Project(server.http), labels
        self.database, self.rng = Database(server.database), np.random.default_rng(1)
        self.readings = [json.dumps([{"features": row}]) for row in features.tolist()]
        self.latest, self.errors, self.running = {}, Counter(), True
        self.posts, self.lessons, self.waits, self.memory = [], [], [], []

    async def run(self, devices, turns):
        beside = [asyncio.to_thread(self.repeat, work) for work in (self.teach, self.watch)]
        others, start = asyncio.gather(*beside), time.monotonic()
        offsets = np.sort(self.rng.uniform(0, PERIOD_SECONDS, devices))
        noses = (self.nose(f"nose {n}", start + at, turns) for n, at in enumerate(offsets))
        ended = await asyncio.gather(*noses, return_exceptions=True)
        self.errors.update(repr(error)[:200] for error in ended if error)
        self.running = False
        await others

    async def nose(self, name, start, turns):
        """It speaks HTTP by hand, since a client library would need one of the two cores."""
        await asyncio.sleep(start - time.monotonic())
        url = self.server.http.base_url
        reader, writer = await asyncio.open_connection(url.host, url.port)
        head = f"POST {self.lab.path}/readings HTTP/1.1\r\nHost: {url.host}\r\n"
        head += "Content-Type: application/json\r\nContent-Length: "
        for turn, row in enumerate(self.rng.integers(len(self.labels), size=turns)):
            due = start + turn * PERIOD_SECONDS
            await asyncio.sleep(due - time.monotonic())
            body = f'{{"device": "{name}", "readings": {self.readings[row]}}}'
            writer.write(f"{head}{len(body)}\r\n\r\n{body}".encode())
            headers = await reader.readuntil(b"\r\n\r\n")
            reply = await reader.readexactly(int(headers.split(b"content-length:")[1].split()[0]))
            self.posts.append(1000 * (time.monotonic() - due))
            if headers.split()[1] == b"200":
                self.latest[name] = json.loads(reply)["readings"][0]["id"], str(self.labels[row])
            else:
                self.errors[reply[:200]] += 1
        writer.close()

    def repeat(self, work):
        while self.running:
            time.sleep(PERIOD_SECONDS)
            work()

    def teach(self):
        """Times a label from its sending until a version has learned from it."""
        name = str(np.random.default_rng(len(self.lessons)).choice(list(self.latest)))

        def labels_learned():
            versions = self.lab.get("/versions", device=name, limit=1)["versions"]
            return sum(version["learned_from"]["label_changes"] for version in versions)

        (reading, label), before, started = self.latest[name], labels_learned(), time.monotonic()
        self.lab.label([reading], label)
        while labels_learned() == before:
            time.sleep(0.1)
        self.lessons.append(time.monotonic() - started)

    def watch(self):
        waited = datetime.now(UTC) - self.database.glance(LONGEST_WAITING)[0]
        self.waits.append(waited.total_seconds() + PERIOD_SECONDS)  # it may last to the next look
        self.memory.append(self.server.megabytes())


def main(folder, cluster, devices, minutes, batch):
    data, most_files = uci(folder), resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 2 * devices + 1000), most_files))
    with service(cluster) as server:
        fleet = Fleet(server, *data[batch])
        calibration = fleet.lab.calibrate(*data[1])
        uvloop.run(fleet.run(devices, turns=int(minutes * 60 / PERIOD_SECONDS)))
        fleet.errors.update(server.complaints())  # among them, every refresh that failed
        for cause, count in fleet.errors.items():
            print(f"{count} times: {cause}")
        stored, fits, fitted = (
            fleet.database.glance(select(total))[0]
            for total in (
                func.count(ReadingTable.id) - len(calibration),
                func.count(VersionTable.id),
                func.count(DeviceTable.served_version),
            )
        )
        print(
            f"{len(fleet.posts):,} posts, {stored:,} stored, {fleet.errors.total()} errors; median "
            f"{np.median(fleet.posts):.0f} ms, p99 {np.quantile(fleet.posts, 0.99):.0f} ms\n"
            f"no device went over {max(fleet.waits):.0f} s without a refresh; {fits:,} fits, and "
            f"{fitted:,} devices have a model of their own\n"
            f"{len(fleet.lessons)} labels were learned in a median of "
            f"{np.median(fleet.lessons):.1f} s, and at most {max(fleet.lessons):.1f} s\n"
            f"peak {max(fleet.memory):.0f} MB; database {server.stored_bytes() / 1e6:.0f} MB"
        )


if __name__ == "__main__":
    parser = parser_of(__doc__)
    parser.add_argument("--devices", type=int, default=5000)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--batch", type=int, default=2, help="The one that the devices post.")
    main(**vars(parser.parse_args()))
