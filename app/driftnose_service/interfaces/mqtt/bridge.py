"""Relay messages to the service, and acknowledge each only once it is stored or found to be bad."""

import json
import logging
import queue
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from driftnose.client import ServiceError
from driftnose_service.interfaces.mqtt.messages import Delivery, Relay, first_call
from driftnose_service.interfaces.mqtt.session import Session

RETRY_SECONDS = 2.0
POLL_SECONDS = 0.2
A_ROUND = 200  # messages
AT_ONCE = 16  # calls of the service, which shares a commit between them

logger = logging.getLogger(__name__)


class Bridge:
    """Each device has its own line, so one whose messages must wait holds up no other.

    It works in rounds: the lines of all messages that have come are stored side by side, and then
    acknowledged in the order of arrival. A lone message is not delayed to fill a round.

    Messages that wait stay unacknowledged while later ones are acknowledged. That departs from the
    order that MQTT asks for (section 4.6), and brokers match an acknowledgement by its packet id.
    """

    def __init__(self, session: Session, relay: Relay) -> None:
        self._session, self._relay = session, relay
        self._lines: dict[str, deque[Delivery]] = {}
        self._done: list[Delivery] = []  # in this round
        self._threads, self._stopping = ThreadPoolExecutor(AT_ONCE), threading.Event()

    def run(self) -> None:
        retry_at = 0.0
        while not self._stopping.is_set():
            for base, error in self._round(self._line_up()).items():
                first = self._lines[base][0]
                logger.warning("%s is waiting for the service: %s", first.topic, error)
                if error.status in (403, 404):
                    self._report(first, error, kept=True)
            if time.monotonic() >= retry_at:
                self._round(list(self._lines))
                retry_at = time.monotonic() + RETRY_SECONDS

    def stop(self) -> None:
        self._stopping.set()

    def _line_up(self) -> list[str]:
        """Put the messages that have come in their lines, and return the lines that are new."""
        new = []
        with suppress(queue.Empty):
            for number in range(A_ROUND):
                delivery = self._session.inbox.get(block=not number, timeout=POLL_SECONDS)
                if delivery.base not in self._lines:
                    new.append(delivery.base)
                self._lines.setdefault(delivery.base, deque()).append(delivery)
        return new

    def _round(self, bases: list[str]) -> dict[str, ServiceError]:
        """Work off these lines, and return why some must wait."""
        errors = dict(zip(bases, self._threads.map(self._work_off, bases), strict=True))
        done, self._done = self._done, []
        for delivery in sorted(done, key=lambda one: one.number):
            self._session.acknowledge(delivery)
        return {base: error for base, error in errors.items() if error}

    def _work_off(self, base: str) -> ServiceError | None:
        """Empty one device's line, or return why its first message must wait."""
        line = self._lines[base]
        while line and not self._stopping.is_set():
            try:
                self._store(line, first_call(line))
            except ServiceError as error:
                return error
        del self._lines[base]
        return None

    def _store(self, line: deque[Delivery], first: list[Delivery]) -> None:
        """Store the first messages of a line together. If one is bad, try each half separately."""
        try:
            for reply in self._relay.store(first):
                self._session.publish(f"{first[0].base}/predictions", reply)
        except ValueError as error:
            if half := len(first) // 2:
                self._store(line, first[:half])
                return self._store(line, first[half:])
            logger.warning("refused a message on %s: %s", first[0].topic, error)
            self._report(first[0], error, kept=False)
        self._done.extend([line.popleft() for _ in first])

    def _report(self, delivery: Delivery, error: Exception, kept: bool) -> None:
        report = json.dumps({"detail": str(error), "kept": kept})
        self._session.publish(f"{delivery.base}/errors", report.encode())
