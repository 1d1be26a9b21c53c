"""Read a request's JSON within the limits, and say plainly what is wrong with it."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic_core import from_json

from driftnose_service import limits
from driftnose_service.errors import NotJson, Refusal, TooLarge
from driftnose_service.web.replies import ErrorOut


class JsonRequest(Request):
    async def load(self) -> None:
        """Fill the caches from which Starlette's `body` and `json` answer."""
        self._body = await read_within_limit(self)
        if not self._body:
            return
        media_type = self.headers.get("content-type", "").partition(";")[0].strip().lower()
        if media_type != "application/json":
            found = f"is {media_type!r}" if media_type else "is missing"
            raise NotJson(f"the Content-Type header {found}; send Content-Type: application/json")
        if len(self._body) > limits.BODY_VALUES < self._body.count(b",") + self._body.count(b"["):
            raise TooLarge(f"the body holds over {limits.BODY_VALUES:,} values; send it in parts")
        try:
            self._json = from_json(self._body)
        except ValueError as error:
            raise Refusal(f"the body is not valid JSON: {error}") from None


async def read_within_limit(request: Request) -> bytes:
    message = f"the body is larger than {limits.BODY_BYTES // 2**20} MiB; send it in parts"
    if int(request.headers.get("content-length", 0)) > limits.BODY_BYTES:
        raise TooLarge(message)
    chunks, size = [], 0
    async for chunk in request.stream():
        if (size := size + len(chunk)) > limits.BODY_BYTES:
            raise TooLarge(message)
        chunks.append(chunk)
    return b"".join(chunks)


class JsonRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        if self.body_field is None:
            return handle

        async def load_then_handle(request: Request) -> Response:
            loaded = JsonRequest(request.scope, request.receive)
            await loaded.load()
            return await handle(loaded)

        return load_then_handle


def api_router(tag: str, prefix: str = "") -> APIRouter:
    refused: dict[int | str, dict[str, Any]] = {
        "4XX": {"model": ErrorOut, "description": "Refused; nothing was stored."}
    }
    return APIRouter(prefix=prefix, tags=[tag], route_class=JsonRoute, responses=refused)
