"""A lasting session with the broker, which keeps each message until it is acknowledged."""

import logging
import queue
import re
import socket
import threading
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, ConnectFlags, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from driftnose_service.interfaces.mqtt.messages import Delivery

PORTS = {"mqtt": 1883, "mqtts": 8883}
FOR_EVER = 0xFFFFFFFF  # as a session's expiry interval
FOR_RETAINED = 1  # identifies the brief subscription that fetches the retained messages
CONFIRM_SECONDS = 5.0
MOST_WAITING = 10_000  # unacknowledged messages, and as many at QoS 0

logger = logging.getLogger(__name__)


def _send_at_once(_: Client, _data: Any, connection: Any) -> None:
    """Nagle's algorithm would hold a reply back for 40 ms, behind the last acknowledgement."""
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)


def _is_copy(message: MQTTMessage) -> bool:
    """Whether it is live and came by the brief subscription, so the shared one brings it too."""
    subscriptions = getattr(message.properties, "SubscriptionIdentifier", ())
    return not message.retain and subscriptions == [FOR_RETAINED]


class Session:
    """Speaks MQTT 5, and 3.1.1 to a broker that knows no better, where bridges cannot share."""

    def __init__(self, broker: str, prefix: str, client_id: str, group: str) -> None:
        self._address, self._client_id, self._group = urlsplit(broker), client_id, group
        if self._address.scheme not in PORTS or not self._address.hostname:
            raise ValueError("the broker must be mqtt://host[:port] or mqtts://host[:port]")
        if re.search("[+#]", prefix) or not re.fullmatch("[^+#/]+", group) or not client_id:
            raise ValueError("give a prefix without + or #, a group without / either, and an id")
        self.prefix = prefix.strip("/")
        self._filters = [f"{self.prefix}/+/+/{kind}" for kind in ("readings", "traces")]
        self.inbox = queue.Queue[Delivery]()
        self._connection, self._unreliable = 0, threading.Semaphore(MOST_WAITING)
        self._last_subscription: int | None = None  # its packet id
        self._mqtt = self._client(MQTTProtocolVersion.MQTTv5)

    def __enter__(self) -> None:
        self._mqtt.loop_start()

    def __exit__(self, *_: object) -> None:
        self._mqtt.disconnect()
        self._mqtt.loop_stop()

    def publish(self, topic: str, payload: bytes) -> None:
        self._mqtt.publish(topic, payload, qos=1)

    @property
    def is_connected(self) -> bool:
        return self._mqtt.is_connected()

    def deliver(self, topic: str, payload: bytes) -> bool:
        """Publish, and say whether the broker has confirmed it."""
        sent = self._mqtt.publish(topic, payload, qos=1)
        with suppress(RuntimeError, ValueError):  # the connection is lost, or the queue is full
            sent.wait_for_publish(CONFIRM_SECONDS)
            return sent.is_published()
        return False

    def acknowledge(self, delivery: Delivery) -> None:
        """On a later connection the packet id may mean another message; the broker sends again."""
        if not delivery.packet_id:
            self._unreliable.release()
        elif delivery.connection == self._connection:
            self._mqtt.ack(delivery.packet_id, 1)

    def _client(self, protocol: MQTTProtocolVersion) -> Client:
        address, modern = self._address, protocol == MQTTProtocolVersion.MQTTv5
        client = Client(
            CallbackAPIVersion.VERSION2,
            self._client_id,
            clean_session=None if modern else False,
            protocol=protocol,
            manual_ack=True,
        )
        if address.username:
            client.username_pw_set(unquote(address.username), unquote(address.password or ""))
        if address.scheme == "mqtts":
            client.tls_set()
        client.on_connect, client.on_disconnect = self._connected, self._disconnected
        client.on_subscribe, client.on_message = self._subscribed, self._received
        client.on_connect_fail = lambda *_: logger.warning("the broker cannot be reached")
        client.on_socket_open = _send_at_once
        client.reconnect_delay_set(1, 10)
        lasting: Any = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        lasting.SessionExpiryInterval, lasting.ReceiveMaximum = FOR_EVER, MOST_WAITING
        options: dict[str, Any] = {"clean_start": False, "properties": lasting} if modern else {}
        client.connect_async(
            address.hostname or "", address.port or PORTS[address.scheme], **options
        )
        return client

    def _connected(
        self, client: Client, _data: Any, flags: ConnectFlags, reason: ReasonCode, offers: Any
    ) -> None:
        modern = client.protocol == MQTTProtocolVersion.MQTTv5
        if modern and reason == "Unsupported protocol version":
            client.loop_stop()
            self._mqtt = self._client(MQTTProtocolVersion.MQTTv311)
            return self.__enter__()
        if reason.is_failure:
            return logger.error("the broker refuses the connection: %s", reason)
        if not (modern and getattr(offers, "SharedSubscriptionAvailable", True)):
            return self._subscribe(client, "")
        self._subscribe(client, f"$share/{self._group}/")
        if not flags.session_present:  # a shared subscription brings no retained message
            marked: Any = Properties(PacketTypes.SUBSCRIBE)  # type: ignore[no-untyped-call]
            if getattr(offers, "SubscriptionIdentifierAvailable", True):
                marked.SubscriptionIdentifier = FOR_RETAINED
            self._subscribe(client, "", marked)
        client.unsubscribe(self._filters)

    def _subscribe(self, client: Client, share: str, properties: Properties | None = None) -> None:
        topics = [(share + topic, 1) for topic in self._filters]
        _, self._last_subscription = client.subscribe(topics, properties=properties)

    def _disconnected(self, *_: Any) -> None:
        self._connection += 1

    def _subscribed(
        self, _: Client, _data: Any, packet_id: int, reasons: list[ReasonCode], _more: Any
    ) -> None:
        if any(reason.is_failure for reason in reasons):
            return logger.error("the broker refuses the subscription")
        if packet_id == self._last_subscription:
            logger.info("subscribed")

    def _received(self, _: Client, _data: Any, message: MQTTMessage) -> None:
        if not message.qos and not self._unreliable.acquire(blocking=False):
            return logger.error("dropped a message on %s; publish with QoS 1", message.topic)
        delivery = Delivery(
            message.topic,
            bytes(message.payload),
            self._client_id,
            self._connection,
            packet_id=message.mid if message.qos else 0,
            redelivered=bool(message.dup),
            retained=bool(message.retain),
        )
        if delivery.payload and not _is_copy(message):  # an empty one clears a retained message
            self.inbox.put(delivery)
        else:
            self.acknowledge(delivery)
