"""Turn every result and every refusal into a reply."""

import asyncio
import logging
from collections.abc import AsyncIterator
from typing import Any

import numpy as np
from fastapi.responses import JSONResponse, Response, StreamingResponse
from pydantic import BaseModel, Field
from pydantic_core import to_json
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection

from driftnose_service.core.errors import Location, Refusal, Unavailable
from driftnose_service.storage.database import OUTAGES, outage_cause

REFUSED = (Refusal, HTTPException, ClientDisconnect, *OUTAGES)
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}
PIECE = 250  # items; a longer list is sent in pieces, so that other requests get their turn
PIECE_VALUES = 10_000  # the same, for an array

logger = logging.getLogger(__name__)


class ErrorOut(BaseModel):
    detail: str = Field(examples=["readings[3].features[7]: Input should be a finite number"])
    location: Location = Field(description="The fields and positions that lead to the fault.")
    cause: str = Field(description="The detail without its location.")


def reply_of(result: Any) -> Response:
    """`result` is a response, None, or a model or dict whose first field may be a long list."""
    if result is None or isinstance(result, Response):
        return result or Response(status_code=204)
    fields = result if isinstance(result, dict) else vars(result)
    if isinstance(first := next(iter(fields.values())), list | np.ndarray) and len(first) > PIECE:
        return StreamingResponse(_pieces(fields), media_type="application/json")
    return Response(to_json(result), media_type="application/json")


async def _pieces(fields: dict[str, Any]) -> AsyncIterator[bytes]:
    """Serialises in a thread, since an event loop that never idles keeps the GIL from all threads.

    The thread is asyncio's, since writes that wait for a lock can take up all of Starlette's.
    """
    name, items = next(iter(fields.items()))
    opening, _, closing = to_json(fields | {name: []}).partition(b"[")
    size = PIECE if isinstance(items, list) else max(1, PIECE_VALUES // items[0].size)
    for start in range(0, len(items), size):
        some = items[start : start + size]
        piece = await asyncio.to_thread(to_json, some, fallback=np.ndarray.tolist)
        yield (b"," if start else opening + b"[") + piece[1:-1]
    yield closing


def refusal_reply(error: Refusal) -> JSONResponse:
    body = {"detail": str(error), "location": error.location, "cause": error.cause}
    return JSONResponse(body, error.status, HEADERS.get(error.status))


def as_refusal(error: Exception) -> Refusal:
    """Any of REFUSED, in words for the caller."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, HTTPException):
        return Refusal(error.detail, status=error.status_code)
    if isinstance(error, ClientDisconnect):
        return Refusal("the connection closed before the body was complete")
    logger.error("storage is unavailable: %s", outage_cause(error))
    return Unavailable("the database is busy or cannot be reached, or its disk is full; try again")


def wants_page(request: HTTPConnection) -> bool:
    """Whether a browser is opening a page of the console, or following one's link to a file."""
    is_api = request.scope["path"].startswith("/v1/") and "referer" not in request.headers
    return not is_api and "text/html" in request.headers.get("accept", "")
