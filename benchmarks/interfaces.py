"""Time every feature through each interface, on small and large simulated inputs.

python -m benchmarks.interfaces [--cluster] [--only shapes traces monitors fleet loop]

Each figure is in ms: the median of up to three turns, and a single one where the work is slow or
changes what the next would find. Every input is simulated.
"""

import queue
import socket
import subprocess
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from statistics import median

import numpy as np
from paho.mqtt import client as paho
from pydantic_core import to_json

from benchmarks.calls import PAGES, P, a_round, exposure, send
from benchmarks.common import milliseconds, parser_of, service
from driftnose.client import Client
from driftnose.loop import Loop
from tests.api import Project
from tests.monitor import Monitor
from tests.programs import Mosquitto
from tests.server import COMMAND, environment, eventually, running
from tests.simulated import gases

TOKEN = "benchmark"
IDLE = {"label_delay_seconds": 3600, "refresh_interval_seconds": 3600}  # it learns only on request
SHAPES = {  # features, classes, whether labels have amounts
    "10 features": (10, 3, False),
    "1,000 features": (1000, 3, False),
    "50 classes": (64, 50, False),
    "amounts": (64, 3, True),
}
TRACES = {"80 x 8": (80, 8), "30,000 x 16": (30_000, 16), "1,000,000 x 2": (1_000_000, 2)}
REPEATS, CHEAP_MS = 3, 400


class Table:
    """{row: {column: times}}. Rows with the same columns are printed under one heading."""

    def __init__(self):
        self.rows, self.column = defaultdict(lambda: defaultdict(list)), ""

    def once(self, row, work, *arguments, **options):
        started = time.perf_counter()
        result = work(*arguments, **options)
        self.rows[row][self.column].append(1000 * (time.perf_counter() - started))
        return result

    def time(self, row, work, *arguments, **options):
        for _ in range(REPEATS):
            result = self.once(row, work, *arguments, **options)
            if sum(self.rows[row][self.column]) > CHEAP_MS:
                break
        return result

    def print(self):
        heading = None
        for row, cells in self.rows.items():
            if heading != (heading := list(cells)):
                print(f"\n{'ms':58}", *(f"{column:>15}" for column in heading))
            name = row.replace(P, "P").replace(PAGES, "page ")
            print(f"{name:58.58}", *(f"{median(times):15,.1f}" for times in cells.values()))
        self.rows.clear()


class Survey:
    def __init__(self, stack, cluster):
        self.table, self.project = Table(), ""
        self.once, self.time = self.table.once, self.table.time
        starting = service(cluster, token=TOKEN, **IDLE)
        self.server = self.once("starting the service", stack.enter_context, starting)
        self.relay = stack.enter_context(_mqtt(self.server))
        self.time("driftnose --help", self.command, "--help")
        self.time("driftnose token list", self.command, "token", "list")

    def start(self, column, name, **settings):
        self.table.column, self.project = column, name
        client = Client(name, url=self.server.url, token=TOKEN)
        return Project(self.server.http, name, **settings), client

    def call(self, route, **fields):
        return self.once(route, send, self.server.http, self.project, route, **fields)

    def get(self, *paths, **fields):
        for path in paths:
            self.time(f"GET {path}", send, self.server.http, self.project, f"GET {path}", **fields)

    def command(self, *arguments, typed=b""):
        settings = {"url": self.server.url, "project": self.project, "token": TOKEN}
        env = environment(**settings, database=getattr(self.server, "database", "driftnose.db"))
        options = {"env": env, "cwd": self.server.folder, "capture_output": True, "input": typed}
        done = subprocess.run([*COMMAND, *arguments], **options)
        assert not done.returncode, done.stderr + done.stdout

    def publish(self, row, messages, kind="readings", devices=("default",)):
        topics = [f"driftnose/{self.project}/{device}/{kind}" for device in devices]
        self.time(f"MQTT, {row}", self.relay, topics, [to_json(one) for one in messages])

    def shapes(self):
        for number, (column, (width, classes, gauged)) in enumerate(SHAPES.items()):
            features, labels, amounts = _simulated(1000, width, classes, gauged)
            extractor, sensors = ("steady", width) if width % 8 else ("transient", width // 8)
            names = [f"s{n + 1}" for n in range(sensors)]
            lab, client = self.start(column, f"lab{number}", sensors=names, extractor=extractor)
            rows = [{"features": row} for row in features.tolist()]
            known = zip(rows[:300], labels, amounts, strict=False)
            lab.post("/readings", readings=[r | {"label": c, "amount": a} for r, c, a in known])
            self.once("client, the first refresh", client.refresh)
            for turn in range(2):
                a_round(self.call, features, labels, turn)
            self.time("client, post 1", client.post, features[0])
            stored = self.once("client, post 1,000", client.post_many, "readings", rows)
            self.time("client, predict 1", client.predict, features[:1])
            self.time("client, predict 1,000", client.predict, features)
            self.once("client, refresh after 1,000", client.refresh)
            answers = {one["id"]: name for one, name in zip(stored[:100], labels, strict=False)}
            self.once("client, label 100", client.label, answers)
            for name in ("requests", "claim", "status"):
                self.time(f"client, {name}", getattr(client, name))
            self.get(f"{P}/export/readings.csv", f"{P}/export/readings.parquet")
            self.publish("1 reading", rows[:1])
            self.publish("100 messages", rows[:100])
            np.savetxt(self.server.folder / "rows.csv", features * 1.01, "%.3f", ",")
            for name in ("predict", "import"):
                self.once(f"driftnose {name}, 1,000 rows", self.command, name, "rows.csv")
        self.table.column = "all four"
        self.once("driftnose label, to its prompt", self.command, "label", typed=b"/quit\n")
        self.once("driftnose backup", self.command, "backup", "backup.db")

    def traces(self):
        self.start("", "warm")[1].post_trace(exposure(9, 1))  # the first trace loads scipy
        other, quick = self.start("", "other")
        other.calibrate(*gases(10))
        for column, (steps, sensors) in TRACES.items():
            noise = np.random.default_rng(0).normal(100, 0.1, (steps, sensors))
            samples, times = (exposure(steps, sensors) * noise).round(3), np.arange(steps) / 100
            lab, client = self.start(column, f"steps{steps}")
            for name in "ab":
                client.post_trace(samples[:: steps // 80], label=name)
            client.refresh()
            self.time("client, post_trace", client.post_trace, samples, rate_hz=100)
            self.time("client, predict_trace", client.predict_trace, samples, rate_hz=100)
            body = to_json({"traces": [{"samples": samples.tolist(), "times": times.tolist()}]})
            with ThreadPoolExecutor(1) as pool:
                post = partial(client.call, "POST", "/traces", body)
                posting, waits = pool.submit(self.time, "POST P/traces, with times", post), []
                while not waits or not posting.done():
                    waits.append(milliseconds(lambda: quick.predict(gases(1)[0])))
                    time.sleep(0.02)
            self.table.rows["  the slowest prediction meanwhile"][column].append(max(waits))
            body = to_json({"samples": samples.tolist()})
            self.time("POST P/recordings", client.call, "POST", "/recordings", body)
            reading = posting.result()["readings"][0]["id"]
            trace = f"{lab.path}/readings/{reading}/trace"
            self.time("GET P/readings/{id}/trace", lab.http.get, trace)
            self.get(f"{P}/readings/{{id}}", f"{PAGES}/readings/{{id}}", id=reading)
            self.publish("1 trace", [{"samples": samples.tolist()}], "traces")
            self.once("client, another extractor", client.configure, extractor="steady")

    def monitors(self):
        for count in (300, 10_000):
            rig = Monitor(1)
            lab, client = self.start(f"{count:,} rows", f"rows{count}", background_class="air")
            lab.calibrate(*rig.calibration())
            stream, start = rig.smell(100 * (np.arange(count) % 100 > 80)), time.time() - count
            rows = [{"features": row, "measured_at": start + n} for n, row in enumerate(stream)]
            self.once("client, post a monitor's backlog", client.post_many, "readings", rows)
            self.once("client, refresh", client.refresh)
            self.time("client, post 1 of air", client.post, stream[0])
            self.time("client, post 1 of gas", client.post, stream[90])
            self.publish("100 messages", stream[:100].tolist())
            episode = lab.get("/episodes")["episodes"][0]
            self.get(f"{P}/episodes", f"{PAGES}/episodes", f"{PAGES}/devices/{{device}}")
            self.get(f"{PAGES}/label/{{id}}", id=episode["peak_reading"])
            self.call(f"POST {P}/labels", labels=[{"episode_id": episode["id"], "label": "gas"}])

    def fleet(self):
        """Twenty devices have been refreshed, and so have requests and models of their own."""
        features, labels = gases(10)
        for count in (50, 5000):
            lab, client = self.start(f"{count:,} devices", f"fleet{count}")
            lab.calibrate(features, labels)
            devices = [f"nose {n}" for n in range(count - 1)]
            first = partial(self.relay, [f"driftnose/{self.project}/{d}/readings" for d in devices])
            self.once("MQTT, each device's first reading", first, [to_json(features[0].tolist())])
            self.publish("a reading from 49 devices", features[:1].tolist(), devices=devices[:49])
            for device in devices[:19]:
                lab.add(*gases(10, drift=1), device=device)
                lab.refresh(device)
            self.get(P, f"{P}/devices", f"{P}/devices/{{device}}", f"{P}/label-requests")
            self.get("/v1/projects", "/metrics", "/", f"{PAGES}/devices/{{device}}")
            self.get(f"{PAGES}/readings", f"{PAGES}/episodes", f"{PAGES}/exclusions")
            [claim] = self.call(f"POST {P}/claims", device=None)["claims"]
            self.get(f"{PAGES}/label/{{id}}", id=claim["reading_id"])
            self.once("client, label 1", client.label, {claim["reading_id"]: labels[0]})
            self.once("driftnose status", self.command, "status")

    def loop(self):
        for column, (width, classes, gauged) in (SHAPES | {"200,000 rows": (64, 3, False)}).items():
            self.table.column, loop = column, Loop()
            count = 200_000 if column not in SHAPES else 1000
            features, labels, amounts = _simulated(count, width, classes, gauged)
            loop.add(features[:300], labels[:300], amounts=amounts[:300])
            self.once("Loop, the first refresh", loop.refresh)
            self.once("Loop, add the rest", loop.add, features[300:])
            self.once("Loop, ask", loop.ask)
            self.time("Loop, add 1", loop.add, features[:1])
            self.time("Loop, teach 1", loop.teach, [300], labels[300:301])
            self.once("Loop, refresh", loop.refresh)
            self.time("Loop, embed 1", loop.embed, [300])
            for name in ("predict", "predict_amount", "unfamiliar"):
                self.time(f"Loop, {name} 1,000", getattr(loop, name), features[:1000])


def _simulated(count, width, classes, gauged):
    names = [str(n + 1) for n in range(classes)]
    features, labels = gases(-(-count // classes), names=names, dimension=width)
    amounts = np.random.default_rng(0).uniform(30, 200, count)
    features = features[:count] * (amounts[:, None] / 100) ** (0.6 * gauged)
    return features.round(3), labels[:count], amounts.tolist() if gauged else [None] * count


@contextmanager
def _mqtt(server):
    """Gives a function that publishes each payload to each topic, and waits for all answers."""

    def relay(topics, payloads):
        messages = [(topic, payload) for payload in payloads for topic in topics]
        for start in range(0, len(messages), 500):  # Mosquitto drops those beyond 1,000 that wait
            sent = [nose.publish(*message, qos=1) for message in messages[start : start + 500]]
            for answer in (answers.get(timeout=60) for _ in sent):
                assert answer.topic.endswith("/predictions"), answer.payload

    answers, nose = queue.Queue(), paho.Client(paho.CallbackAPIVersion.VERSION2)
    nose.on_message, log = lambda *given: answers.put(given[-1]), server.folder / "bridge.log"
    with Mosquitto() as broker, log.open("w") as file:
        address = f"mqtt://127.0.0.1:{broker.port}"
        with running("mqtt", log=file, url=server.url, token=TOKEN, mqtt_broker=address):
            nose.connect("127.0.0.1", broker.port)
            nose.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            nose.subscribe([(f"driftnose/+/+/{topic}", 0) for topic in ("predictions", "errors")])
            nose.loop_start()
            eventually(lambda: "subscribed" in log.read_text())
            yield relay
            nose.loop_stop()


def main(cluster, only):
    with ExitStack() as stack:
        survey = Survey(stack, cluster)
        for part in only:
            getattr(survey, part)()
            survey.table.print()
        assert not survey.server.complaints()


if __name__ == "__main__":
    parts = ("shapes", "traces", "monitors", "fleet", "loop")
    parser = parser_of(__doc__, needs_uci=False)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    main(**vars(parser.parse_args()))
