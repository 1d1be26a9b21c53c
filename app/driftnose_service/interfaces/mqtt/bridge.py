"""Relay messages to the service, and acknowledge each only once it is stored or found to be bad."""

import json
import logging
import queue
import threading
import time
from collections import deque
from contextlib import suppress

from driftnose.client import ServiceError
from driftnose_service.interfaces.mqtt.messages import Delivery, Relay
from driftnose_service.interfaces.mqtt.session import Session

RETRY_SECONDS = 2.0
POLL_SECONDS = 0.2

logger = logging.getLogger(__name__)


class Bridge:
    """Each device has its own line, so one whose messages must wait holds up no other.

    Its messages then stay unacknowledged while later ones are acknowledged. That departs from the
    order that MQTT asks for (section 4.6), and brokers match an acknowledgement by its packet id.
    """

    def __init__(self, session: Session, relay: Relay) -> None:
        self._session, self._relay = session, relay
        self._lines: dict[str, deque[Delivery]] = {}
        self._stopping = threading.Event()

    def run(self) -> None:
        retry_at = 0.0
        while not self._stopping.is_set():
            with suppress(queue.Empty):
                delivery = self._session.inbox.get(timeout=POLL_SECONDS)
                (line := self._lines.setdefault(delivery.base, deque())).append(delivery)
                if len(line) == 1 and (error := self._work_off(delivery.base)):
                    logger.warning("%s is waiting for the service: %s", delivery.topic, error)
                    if error.status in (403, 404):
                        self._report(delivery, error, kept=True)
            if time.monotonic() >= retry_at:
                for base in list(self._lines):
                    self._work_off(base)
                retry_at = time.monotonic() + RETRY_SECONDS

    def stop(self) -> None:
        self._stopping.set()

    def _work_off(self, base: str) -> ServiceError | None:
        """Empty one device's line, or return why its first message must wait."""
        line = self._lines[base]
        while line and not self._stopping.is_set():
            try:
                self._session.publish(f"{base}/predictions", self._relay.store(line[0]))
            except ServiceError as error:
                return error
            except ValueError as error:
                logger.warning("refused a message on %s: %s", line[0].topic, error)
                self._report(line[0], error, kept=False)
            self._session.acknowledge(line.popleft())
        del self._lines[base]
        return None

    def _report(self, delivery: Delivery, error: Exception, kept: bool) -> None:
        report = json.dumps({"detail": str(error), "kept": kept})
        self._session.publish(f"{delivery.base}/errors", report.encode())
