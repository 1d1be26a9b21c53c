"""MQTT messages as calls of the API, keyed so that each is stored once."""

import hashlib
import re
import secrets
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, islice, takewhile
from typing import Any

from pydantic_core import to_json

from driftnose.client import Client, ServiceError
from driftnose.files.cells import parse_number
from driftnose_service.core import limits
from driftnose_service.core.errors import Refusal
from driftnose_service.core.fields import PROJECT_NAME
from driftnose_service.core.parsing import parse_json
from driftnose_service.features.readings.schemas import ReadingFacts

LONGEST_LINE = 2**18  # bytes
SHARING, SHARING_BYTES = 100, 2**16  # the most messages in one call, and the size of each
BAD_MESSAGE = (400, 409, 413, 422)  # any other status may pass, so the message is kept


@dataclass(frozen=True)
class Delivery:
    topic: str
    payload: bytes
    client_id: str
    connection: int
    packet_id: int  # 0 at QoS 0
    redelivered: bool
    retained: bool  # sent because of a new subscription, and perhaps delivered live before
    nonce: str = field(default_factory=lambda: secrets.token_hex(6))
    number: int = field(default_factory=count().__next__)  # grows in the order of arrival

    @property
    def base(self) -> str:
        """The topic up to the device's name."""
        return self.topic.rpartition("/")[0]

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.payload).hexdigest()[:24]

    def keys(self, position: int, item: dict[str, Any]) -> dict[str, str]:
        """The `key` for an item that has none, and the `key_prefix` if it may be a repeat.

        Equal items with a time are one reading. Without a time they may be several, and only
        the protocol can tell: a redelivery is flagged, and has the packet id that it had before.
        """
        if item.get("measured_at") is not None:
            return {"key": hashlib.sha256(to_json(dict(sorted(item.items())))).hexdigest()[:24]}
        content = f"{self.digest}-{position}"
        packet = hashlib.sha256(f"{self.client_id}/{self.packet_id}".encode()).hexdigest()[:12]
        prefix = content if self.retained else f"{content}-{packet}" if self.redelivered else None
        return {"key": f"{content}-{packet}{self.nonce}"} | (
            {"key_prefix": prefix} if prefix else {}
        )


def first_call(line: Sequence[Delivery]) -> list[Delivery]:
    """The first of a device's messages, with those that can share its call.

    A possible repeat goes alone, since it is compared only with what is already stored.
    """

    def can_share(one: Delivery) -> bool:
        is_small = one.topic.endswith("/readings") and len(one.payload) <= SHARING_BYTES
        return is_small and not (one.retained or one.redelivered)

    return list(takewhile(can_share, islice(line, SHARING))) or [line[0]]


def items_of(kind: str, delivery: Delivery) -> list[dict[str, Any]]:
    """The message's readings or traces, each with a key. Raises ValueError."""
    try:
        body = _numbers(delivery.payload) or parse_json(delivery.payload, "message")
    except Refusal as refusal:
        raise ValueError(refusal.cause) from None
    if isinstance(body, list):
        body = {"features" if kind == "readings" else "samples": body}
    items = body[kind] if isinstance(body, dict) and body.keys() == {kind} else [body]
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise ValueError(f"send one object, or {{{kind!r}: [...]}}; the topic names the device")
    if len(items) > limits.ITEMS:
        raise ValueError(f"the message holds over {limits.ITEMS:,} {kind}; send it in parts")
    if kind == "readings":
        items = [item if "features" in item else _by_name(item) for item in items]
    for position, item in enumerate(items):
        if item.get("key") is None:
            item |= delivery.keys(position, item)
    return items


def _numbers(payload: bytes) -> list[float] | None:
    """A bare line, as a board prints it. With semicolons or tabs, a comma is a decimal mark."""
    if len(payload) > LONGEST_LINE or not re.fullmatch(rb"[-+\d][-+\w.,;\s]*", payload.strip()):
        return None
    line = payload.decode().strip().rstrip(",;")
    if "\n" in line:
        raise ValueError("the message has several lines; send one line of numbers at a time")
    mark = next((mark for mark in ";\t," if mark in line), None)
    cells = line.replace(",", ".").split(mark) if mark != "," else line.split(",")
    return [parse_number(cell.strip()) for cell in cells]


def _by_name(item: dict[str, Any]) -> dict[str, Any]:
    """An object without `features` holds them by name, beside the fields of a reading."""
    facts = {name: item.pop(name) for name in ReadingFacts.model_fields if name in item}
    return facts | {"features": item} if item else facts


class Relay:
    def __init__(self, url: str, token: str | None) -> None:
        self._client = Client("", url=url, token=token, attempts=1)

    def store(self, deliveries: Sequence[Delivery]) -> list[bytes]:
        """Store messages of one topic, all or none, and return the reply to each.

        Raises ValueError if one is bad, else ServiceError. Threads may call it at the same time.
        """
        *_, project, device, kind = deliveries[0].topic.split("/")
        if not re.fullmatch(PROJECT_NAME, project):
            raise ValueError(f"{project[:100]!r} in the topic is not a project's name")
        client = copy(self._client)  # which shares its connections
        client.project, client.device = project, device
        messages = [items_of(kind, delivery) for delivery in deliveries]
        try:
            stored = iter(client.post_many(kind, [item for items in messages for item in items]))
        except ServiceError as error:
            if error.status in BAD_MESSAGE:
                raise ValueError(str(error)) from None
            raise
        return [
            to_json({"readings": [{"key": item["key"], **next(stored)} for item in items]})
            for items in messages
        ]
