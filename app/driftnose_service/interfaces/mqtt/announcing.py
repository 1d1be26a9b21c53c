"""Publish the start and the end of each episode."""

import logging
from typing import Any

import httpx
from pydantic_core import to_json

from driftnose.client import Client, refusal_of
from driftnose_service.interfaces.mqtt.session import Session

POLL_SECONDS = 0.3

logger = logging.getLogger(__name__)


class Announcer:
    """An alarm is confirmed to the service only once the broker has taken it."""

    def __init__(self, session: Session, url: str, token: str | None) -> None:
        self._session, self._http = session, Client("", url=url, token=token, timeout=10).http
        self._sent: list[int] = []
        self._trouble = ""

    def announce(self) -> None:
        while self._session.is_connected and (alarms := self._exchange()):
            for alarm in alarms:
                episode = alarm["message"]
                topic = f"{self._session.prefix}/{episode['project']}/{episode['device']}/episodes"
                if "+" in topic or "#" in topic:
                    logger.warning("%s cannot be a topic, so its episode is not published", topic)
                elif not self._session.deliver(topic, to_json(episode)):
                    return
                self._sent.append(alarm["id"])

    def _exchange(self) -> list[dict[str, Any]]:
        try:
            reply = self._http.post("/v1/alarms", json={"sent": self._sent})
            trouble = "" if reply.is_success else str(refusal_of(reply))
        except httpx.TransportError:
            trouble = "the service does not answer"
        if trouble and trouble != self._trouble:
            logger.warning("episodes cannot be fetched: %s", trouble)
        self._trouble = trouble
        if trouble:
            return []
        self._sent = []
        return reply.json()["alarms"]
