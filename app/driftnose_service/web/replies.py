"""Turn every refusal into `{"detail": "<field and position>: <cause>"}`."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection

from driftnose_service.errors import Invalid, Refusal, Unavailable
from driftnose_service.storage.database import OUTAGES, outage_cause

MOST_FAULTS = 5
REFUSED = (Refusal, HTTPException, RequestValidationError, ClientDisconnect, *OUTAGES)
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}

logger = logging.getLogger(__name__)


class ErrorOut(BaseModel):
    detail: str = Field(examples=["readings[3].features[7]: Input should be a finite number"])


def refusal_reply(error: Refusal) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, error.status, HEADERS.get(error.status))


def as_refusal(error: Exception) -> Refusal:
    """Any of REFUSED, in words for the caller."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, HTTPException):
        return Refusal(error.detail, error.status_code)
    if isinstance(error, RequestValidationError):
        return Invalid(describe(error.errors()))
    if isinstance(error, ClientDisconnect):
        return Refusal("the connection closed before the body was complete")
    logger.error("storage is unavailable: %s", outage_cause(error))
    return Unavailable("the database is busy or cannot be reached, or its disk is full; try again")


def wants_page(request: HTTPConnection) -> bool:
    """Whether a browser is opening a page of the console."""
    is_api = request.scope["path"].startswith("/v1/")
    return not is_api and "text/html" in request.headers.get("accept", "")


def describe(faults: Sequence[Mapping[str, Any]]) -> str:
    """Pydantic's errors as one sentence each. The input is quoted as text, so NaN is safe."""
    sentences = []
    for fault in faults[:MOST_FAULTS]:
        steps = list(fault["loc"])
        if len(steps) > 1 and steps[0] in ("body", "query", "path"):
            del steps[0]
        place = "".join(f"[{s}]" if isinstance(s, int) else f".{s:.60}" for s in steps).lstrip(".")
        cause = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            cause = "there is no such field"
        elif fault["type"] not in ("value_error", "missing"):
            found = fault["input"]
            if not isinstance(found, list | dict):
                cause += f" (found {'null' if found is None else repr(found)[:60]})"
        sentences.append(f"{place}: {cause}" if place else cause)
    return "; ".join(sentences)
