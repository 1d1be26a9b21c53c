import json
import logging
import queue
import subprocess
from contextlib import contextmanager
from functools import partial

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from driftnose_service.interfaces.mqtt.session import Session
from tests.api import Project
from tests.pages import assert_shows, blocks, run_shell
from tests.programs import Mosquitto
from tests.server import Server, eventually, free_port, running
from tests.simulated import gases

pytestmark = pytest.mark.system


@contextmanager
def bridge(broker, url, log, **settings):
    with (
        log.open("w") as file,
        running(
            "mqtt", log=file, url=url, mqtt_broker=f"mqtt://127.0.0.1:{broker.port}", **settings
        ) as process,
    ):
        eventually(lambda: "subscribed" in log.read_text())
        yield process


class Nose:
    def __init__(self, broker):
        self.replies, self.mqtt = (
            queue.Queue(),
            Client(CallbackAPIVersion.VERSION2, "nose", clean_session=False),
        )
        self.mqtt.on_message = lambda _, __, m: self.replies.put(
            (m.topic.split("/")[-1], json.loads(m.payload))
        )
        self.mqtt.connect("127.0.0.1", broker.port)
        self.mqtt.subscribe(
            [(f"driftnose/+/nose/{topic}", 1) for topic in ("predictions", "errors")]
        )
        self.mqtt.loop_start()

    def send(self, payload, kind="readings", project="lab", **options):
        eventually(self.mqtt.is_connected)
        text = payload if isinstance(payload, bytes) else json.dumps(payload)
        self.mqtt.publish(
            f"driftnose/{project}/nose/{kind}", text, qos=1, **options
        ).wait_for_publish(30)

    def ask(self, *message, **options):
        self.send(*message, **options)
        return self.replies.get(timeout=60)


@pytest.fixture
def broker():
    with Mosquitto() as server:
        yield server


@pytest.fixture
def nose(broker):
    yield (device := Nose(broker))
    device.mqtt.loop_stop()


def test_it_answers_reports_bad_messages_and_outlives_the_broker(broker, nose, server, tmp_path):
    lab, vector = Project(server.http), gases(1)[0][0].tolist()
    lab.calibrate(*gases(12), device="nose")
    with bridge(broker, server.url, tmp_path / "log"):
        for bad, cause in (
            (b"\xff{", "not valid JSON"),
            ([1], "has 1 values"),
            (True, "one object"),
        ):
            topic, reply = nose.ask(bad)
            assert (topic, cause in reply["detail"]) == ("errors", True)
        assert "none named" in nose.ask(vector, project="other")[1]["detail"]
        [stored] = nose.ask({"features": vector, "key": "a"})[1]["readings"]
        assert (stored["key"], stored["prediction"]["label"]) == ("a", "acetone")

        broker.stop()
        eventually(lambda: not nose.mqtt.is_connected())
        broker.start()
        nose.send({"samples": [[1], [2]], "key": "b"}, "traces")
        eventually(
            lambda: nose.replies.get(timeout=60)[1].get("readings", [{}])[0].get("key") == "b"
        )
    assert lab.device("nose")["readings"] == 38


def test_only_what_is_stored_is_acknowledged(broker, nose, tmp_path):
    port, log = free_port(), tmp_path / "log"
    with Server(tmp_path, port=port, log=subprocess.DEVNULL) as server:
        Project(server.http)
    with bridge(broker, server.url, log) as process:
        nose.send([1, 2])
        nose.send([1, 2])
        eventually(lambda: "waiting for the service" in log.read_text())
        process.kill()
    with bridge(broker, server.url, log), Server(tmp_path, port=port) as server:
        assert [nose.replies.get(timeout=60)[0] for _ in range(2)] == ["predictions"] * 2
        assert Project(server.http).device("nose")["readings"] == 2


def test_messages_wait_for_their_project_and_a_token_that_reaches_it(broker, nose, tmp_path):
    with Server(tmp_path, token="secret") as server:
        body = {"name": "bridge", "role": "gateway", "project": "other"}
        narrow, other = (
            server.http.post("/v1/tokens", json=body).json(),
            Project(server.http, "other"),
        )
        with bridge(broker, server.url, tmp_path / "log", token=narrow["token"]):
            for _ in range(30):  # more than a broker has in flight by default
                nose.send([1, 2])
            assert nose.replies.get(timeout=60)[1]["kept"]
            assert nose.ask([1, 2], project="other")[0] == "predictions"
        with bridge(broker, server.url, tmp_path / "log", token="secret"):
            assert "none named" in nose.replies.get(timeout=60)[1]["detail"]
            lab = Project(server.http)
            assert {nose.replies.get(timeout=60)[0] for _ in range(30)} == {"predictions"}
        assert [project.device("nose")["readings"] for project in (lab, other)] == [30, 1]


def test_waiting_messages_share_a_call_and_a_bad_one_spoils_no_other(
    broker, nose, server, tmp_path
):
    with bridge(broker, server.url, tmp_path / "log"):
        for n in range(9):
            nose.send({"features": [n] if n == 5 else [n, 0], "key": f"k{n}"}, project="later")
        assert nose.replies.get(timeout=60)[1]["kept"]
        # The bridge takes messages in order, so once it has refused this one, all nine are waiting.
        assert not nose.ask(b"{", project="last")[1]["kept"]
        lab = Project(server.http, "later")
        replies = [nose.replies.get(timeout=60)[1] for _ in range(9)]
    assert replies.pop(5)["detail"].startswith("readings[0].features: has 1 values")
    stored, sound = lab.readings(), [n for n in range(9) if n != 5]
    assert [reading["features"][0] for reading in stored] == sound
    assert [reply["readings"] for reply in replies] == [
        [{"key": f"k{n}", "id": reading["id"], "prediction": None}]
        for n, reading in zip(sound, stored, strict=True)
    ]
    assert stored[0]["received_at"] == stored[1]["received_at"]


def test_each_message_counts_once(broker, nose, server, tmp_path):
    lab, send = Project(server.http, "once"), partial(nose.send, project="once")

    def stored_up_to(last):
        send([last, 0])
        eventually(lambda: [last, 0] in [reading["features"] for reading in lab.readings()])
        return lab.device("nose")["readings"]

    send([1, 2], retain=True)
    with bridge(broker, server.url, tmp_path / "a"):
        send([1, 2], retain=True)
        assert stored_up_to(7) == 3
    with bridge(broker, server.url, tmp_path / "a") as first:
        for _ in range(300):
            send([3, 4])
        first.kill()
    with bridge(broker, server.url, tmp_path / "a"):
        assert stored_up_to(8) == 304
        with bridge(broker, server.url, tmp_path / "b", mqtt_client_id="second"):
            for _ in range(10):
                send([5, 6])
            stored_up_to(9)
            stored_up_to(10)
    assert lab.device("nose")["readings"] == 316


def test_a_message_that_comes_while_a_bridge_subscribes_counts_once(
    broker, nose, monkeypatch, caplog
):
    monkeypatch.setattr(Client, "unsubscribe", lambda *_: None)  # it has not arrived yet
    session = Session(f"mqtt://127.0.0.1:{broker.port}", "driftnose", "bridge", "group")
    with caplog.at_level(logging.INFO), session:
        eventually(lambda: "subscribed" in caplog.messages)
        for payload in (b"1", b"2"):
            nose.send(payload)
        assert [session.inbox.get(timeout=60).payload for _ in range(2)] == [b"1", b"2"]


def test_a_boards_rows_raise_a_first_alarm(broker, server, tmp_path):
    script = "".join(blocks("docs/monitors.md", "sh")).replace("1883", str(broker.port))
    script = "trap 'kill $(jobs -p) 2> /dev/null || true' EXIT\n" + script
    assert_shows(script, run_shell(script, tmp_path, server.url))
