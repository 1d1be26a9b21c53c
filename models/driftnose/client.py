"""A client of a running service."""

import time
import uuid
from collections.abc import Mapping, Sequence
from typing import Any, NotRequired, Self, TypedDict
from urllib.parse import quote

import httpx
import numpy as np
from numpy.typing import ArrayLike
from pydantic_core import from_json, to_json

from driftnose import DEFAULT_URL, wire
from driftnose.prediction import Prediction

BULK_PATHS = ("/readings", "/readings/check", "/predict")  # which take arrays in binary form
RETRIED = (429, 502, 503, 504)
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 0.25, 8.0


class Stored(TypedDict):
    id: int
    prediction: Prediction | None
    flagged_channels: NotRequired[list[str]]


class LabelRequest(TypedDict):
    """A request for a label, or a lease on one."""

    reading_id: int
    device: str
    sample: str | None
    kind: str | None
    reason: str | None


class ServiceError(Exception):
    """`status` is None if the service did not answer. `location` leads to the faulty field."""

    def __init__(
        self,
        detail: str,
        status: int | None = None,
        location: Sequence[str | int] = (),
        cause: str = "",
    ) -> None:
        super().__init__(detail)
        self.status, self.location, self.cause = status, tuple(location), cause or detail


class Client:
    """One device of one project. Calls that are safe to repeat are tried `attempts` times."""

    def __init__(
        self,
        project: str,
        device: str = "default",
        *,
        url: str = DEFAULT_URL,
        token: str | None = None,
        attempts: int = 6,
        timeout: float = 600,
    ) -> None:
        self.project, self.device, self.url, self.attempts = project, device, url, attempts
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.http = httpx.Client(
            base_url=url, headers=headers, timeout=httpx.Timeout(timeout, connect=10)
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.http.close()

    def configure(self, **settings: Any) -> dict[str, Any]:
        """Create the project, or change its settings."""
        return self.call("PUT", "", settings)

    def post(self, features: ArrayLike, **facts: Any) -> Stored:
        """Store one reading. `facts` are its other fields, such as its label and amount."""
        return self.post_many("readings", [{"features": _plain(features), **facts}])[0]

    def post_trace(self, samples: ArrayLike, **facts: Any) -> Stored:
        """Store one trace (steps, channels). `facts` can also give its rate_hz or times."""
        return self.post_many("traces", [{"samples": _plain(samples), **facts}])[0]

    def post_many(self, kind: str, items: Sequence[Mapping[str, Any]]) -> list[Stored]:
        """Store `readings` or `traces`. Those without a key get one, so no retry doubles them."""
        keyed = [
            {**item, "key": uuid.uuid4().hex} if item.get("key") is None else item for item in items
        ]
        return self.call("POST", f"/{kind}", {"device": self.device, kind: keyed})["readings"]

    def predict(self, features: ArrayLike) -> list[Prediction | None]:
        """Answer vectors (n, d) without storing them."""
        body = {"device": self.device, "features": np.asanyarray(features)}
        return self.call("POST", "/predict", body)["predictions"]

    def predict_trace(self, samples: ArrayLike, **timing: Any) -> Prediction | None:
        """Answer one trace (steps, channels) without storing it."""
        body = {"device": self.device, "traces": [{"samples": _plain(samples), **timing}]}
        return self.call("POST", "/predict", body)["predictions"][0]

    def requests(self, limit: int = 100) -> list[LabelRequest]:
        query = {"device": self.device, "limit": limit}
        return self.call("GET", "/label-requests", query=query)["requests"]

    def claim(self, count: int = 1, hours: float = 24) -> list[LabelRequest]:
        body = {"device": self.device, "count": count, "hours": hours}
        return self.call("POST", "/claims", body, repeatable=False)["claims"]

    def label(self, labels: Mapping[int, str], amounts: Mapping[int, float] | None = None) -> None:
        """Give {reading id: class}, and for any of those readings {reading id: amount}."""
        if stray := (amounts := amounts or {}).keys() - labels.keys():
            raise ValueError(f"reading {min(stray)} has an amount, and no label to say of what")
        rows = [
            {"reading_id": int(reading), "label": name}
            | ({"amount": amounts[reading]} if reading in amounts else {})
            for reading, name in labels.items()
        ]
        self.call("POST", "/labels", {"labels": rows}, repeatable=False)

    def refresh(self) -> int | None:
        """Wait until all is learned, and return the served version."""
        return self.call("POST", "/refresh", {"device": self.device})["model_version"]

    def status(self) -> dict[str, Any]:
        return self.call("GET", f"/devices/{quote(self.device, safe='')}")

    def call(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Mapping[str, Any] | None = None,
        repeatable: bool = True,
    ) -> Any:
        """Any call below the project. One that is not repeatable is retried only if never sent."""
        if path in BULK_PATHS and isinstance(body, dict) and (parts := wire.split(body)):
            content = wire.encode(to_json(parts[0], fallback=_plain), parts[1])
            return self.send(method, path, content, wire.MEDIA_TYPE, query, repeatable)
        text = body if isinstance(body, bytes | None) else to_json(body, fallback=_plain)
        return self.send(method, path, text, "application/json", query, repeatable)

    def send(
        self,
        method: str,
        path: str,
        content: bytes | None,
        media_type: str,
        query: Mapping[str, Any] | None = None,
        repeatable: bool = True,
    ) -> Any:
        """As `call`, for a body that is already encoded."""
        address = f"/v1/projects/{quote(self.project, safe='')}{path}"
        headers, attempt = {"Content-Type": media_type}, 0
        while True:
            try:
                reply = self.http.request(
                    method, address, content=content, params=query, headers=headers
                )
                if reply.is_success:
                    return from_json(reply.content) if reply.content else None
                error, again = refusal_of(reply), repeatable and reply.status_code in RETRIED
            except httpx.TransportError as failure:
                error = ServiceError(
                    f"no answer from {self.url} ({failure}); is 'driftnose serve' running?"
                )
                again = repeatable or isinstance(failure, httpx.ConnectError)
            if not again or (attempt := attempt + 1) >= self.attempts:
                raise error
            time.sleep(min(FIRST_WAIT_SECONDS * 2 ** (attempt - 1), LONGEST_WAIT_SECONDS))


def refusal_of(reply: httpx.Response) -> ServiceError:
    is_json = reply.headers.get("content-type") == "application/json"
    body = reply.json() if is_json else {}
    detail = str(body.get("detail") or f"{reply.status_code} {reply.reason_phrase}")
    return ServiceError(detail, reply.status_code, body.get("location", ()), body.get("cause", ""))


def _plain(values: ArrayLike) -> Any:
    return np.asanyarray(values).tolist()  # a masked value becomes null, and is refused
