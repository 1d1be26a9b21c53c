"""A running service as a method under test."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

import numpy as np

from driftnose.arrays import Floats, Ints, Names
from driftnose.client import Client, ServiceError
from driftnose.prediction import Prediction

MOST_ROWS, MOST_VALUES = 10_000, 2_000_000  # in one call
LEASE_HOURS = 168


@dataclass(frozen=True)
class Address:
    url: str
    token: str | None = field(default=None, repr=False)  # an admin's, to make and delete projects


class Remote:
    """Works in a project of its own, which the first readings create and `close` deletes."""

    def __init__(self, address: Address, settings: Mapping[str, Any]) -> None:
        project = f"bench-{uuid.uuid4().hex}"
        self.client = Client(project, url=address.url, token=address.token, attempts=4)
        self.settings = {**settings, "audit_every": None}  # an audit hides a reading from the queue
        self.ids: list[int] = []  # the service's id of each reading
        self.numbers: dict[int, int] = {}  # the reverse
        self.created = False
        self.behind = False  # the device has something new to learn

    def use(self, device: str) -> None:
        if (device := device or "default") != self.client.device:
            self._catch_up()
            self.client.device = device

    def add(
        self, features: Floats, labels: Names | None = None, amounts: Floats | None = None
    ) -> None:
        if not self.created:
            self._create()
        given = _given(range(len(features)), amounts)
        for rows in _calls(features):
            items = [
                {"features": features[row], "label": None if labels is None else str(labels[row])}
                | ({"amount": given[row]} if row in given else {})
                for row in rows
            ]
            for stored in self.client.post_many("readings", items):
                self.numbers[stored["id"]] = len(self.ids)
                self.ids.append(stored["id"])
        self.behind = True

    def ask(self, count: int, *, needed_only: bool) -> Ints:
        self._catch_up()
        query = {"device": self.client.device, "limit": count, "all": not needed_only}
        requests = self.client.call("GET", "/label-requests", query=query)["requests"]
        return np.array([self.numbers[request["reading_id"]] for request in requests], dtype=int)

    def claim(self, ids: Ints) -> None:
        body = {"reading_ids": [self.ids[i] for i in ids], "hours": LEASE_HOURS}
        self.client.call("POST", "/claims", body, repeatable=False)
        self.behind = True

    def teach(self, ids: Ints, labels: Names, amounts: Floats | None = None) -> None:
        readings = [self.ids[i] for i in ids]
        self.client.label(
            dict(zip(readings, labels.tolist(), strict=True)), _given(readings, amounts)
        )
        self.behind = True

    def predict(self, features: Floats) -> Names:
        return np.array([answer["label"] for answer in self._answers(features)], dtype=str)

    def predict_proba(self, features: Floats) -> Floats:
        return np.array([[*answer["probabilities"].values()] for answer in self._answers(features)])

    def predict_amount(self, features: Floats) -> Floats:
        amounts = (answer["amount"] for answer in self._answers(features))
        return np.array([[a["value"], a["low"], a["high"]] if a else [np.nan] * 3 for a in amounts])

    def close(self) -> None:
        with self.client:
            try:
                if self.created:
                    self.client.call("DELETE", "")
            except ServiceError as error:
                if error.status != HTTPStatus.NOT_FOUND:
                    left = f"the project {self.client.project} could not be deleted"
                    raise ServiceError(f"{error}; {left}", error.status) from error

    def _create(self) -> None:
        self.created = True  # it may be, if the call is interrupted
        try:
            self.client.configure(**self.settings)
        except ServiceError:
            self.created = False
            raise

    def _catch_up(self) -> None:
        if self.behind:
            self.client.refresh()
            self.behind = False

    def _answers(self, features: Floats) -> list[Prediction]:
        self._catch_up()
        answers = [a for rows in _calls(features) for a in self.client.predict(features[rows])]
        if not all(answers):
            raise ServiceError(f"the service has no model for the device {self.client.device}")
        return [answer for answer in answers if answer]


def _given(keys: Sequence[int], amounts: Floats | None) -> dict[int, float]:
    pairs = () if amounts is None else zip(keys, amounts.tolist(), strict=True)
    return {key: amount for key, amount in pairs if not np.isnan(amount)}


def _calls(features: Floats) -> list[range]:
    """The rows that each call takes."""
    size = min(MOST_ROWS, MOST_VALUES // features.shape[1])
    return [range(len(features))[start : start + size] for start in range(0, len(features), size)]
