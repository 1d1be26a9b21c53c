"""Turn every refusal into `{"detail": "<field and position>: <cause>"}`."""

from collections.abc import Mapping, Sequence
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.requests import ClientDisconnect

from driftnose_service.errors import Invalid, Refusal

MOST_FAULTS = 5


class ErrorOut(BaseModel):
    detail: str = Field(examples=["readings[3].features[7]: Input should be a finite number"])


def error_reply(status: int, detail: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, headers)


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


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(Refusal)
    async def refused(_: Request, error: Refusal) -> JSONResponse:
        return error_reply(error.status, str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        return error_reply(Invalid.status, describe(error.errors()))

    @app.exception_handler(ClientDisconnect)
    async def cut_off(_: Request, error: ClientDisconnect) -> JSONResponse:
        return error_reply(Refusal.status, "the connection closed before the body was complete")
