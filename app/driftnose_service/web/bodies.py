"""Read a request's body within the limits, and say plainly what is wrong with it."""

from typing import Any

from fastapi import Request
from pydantic_core import from_json
from starlette.types import Message

from driftnose_service import limits
from driftnose_service.errors import NotJson, Refusal, TooLarge


class LimitedRequest(Request):
    """Refuses an oversized body by its stated length, or else as soon as too much has come."""

    def __init__(self, request: Request) -> None:
        most = limits.BODY_BYTES if request.scope["caller"] else limits.SIGN_IN_BYTES
        too_large = TooLarge(f"the body is larger than {most // 2**20} MiB; send it in parts")
        if int(request.headers.get("content-length", 0)) > most:
            raise too_large
        size = 0

        async def receive() -> Message:
            nonlocal size
            message = await request.receive()
            if (size := size + len(message.get("body", b""))) > most:
                raise too_large
            return message

        super().__init__(request.scope, receive)

    async def load_json(self) -> Any:
        """None for an empty body. Also fills the cache from which Starlette's `json` answers."""
        if not (body := await self.body()):
            return None
        media_type = self.headers.get("content-type", "").partition(";")[0].strip().lower()
        if media_type != "application/json":
            found = f"is {media_type!r}" if media_type else "is missing"
            raise NotJson(f"the Content-Type header {found}; send Content-Type: application/json")
        if len(body) > limits.BODY_VALUES < body.count(b",") + body.count(b"["):
            raise TooLarge(f"the body holds over {limits.BODY_VALUES:,} values; send it in parts")
        try:
            self._json = from_json(body)
        except ValueError as error:
            raise Refusal(f"the body is not valid JSON: {error}") from None
        return self._json
