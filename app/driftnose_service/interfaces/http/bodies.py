"""Read a request's body within the limits, and say plainly what is wrong with it."""

from collections.abc import Container

from fastapi import Request
from starlette.types import Message, Receive, Scope

from driftnose_service.core import limits
from driftnose_service.core.errors import NotJson, TooLarge


class BodyLimit:
    """Refuses an oversized body by its Content-Length, or else once it passes the limit."""

    def __init__(self, scope: Scope, receive: Receive) -> None:
        self._most = limits.BODY_BYTES if scope["caller"] else limits.SIGN_IN_BYTES
        self._receive, self._size = receive, 0
        self._check(int(dict(scope["headers"]).get(b"content-length", 0)))

    async def __call__(self) -> Message:
        message = await self._receive()
        self._size += len(message.get("body", b""))
        self._check(self._size)
        return message

    def _check(self, size: int) -> None:
        if size > self._most:
            most = f"{self._most >> 20} MiB" if self._most >> 20 else f"{self._most >> 10} KiB"
            raise TooLarge(f"the body is larger than {most}; send it in parts")


async def read_body(request: Request, media_types: Container[str]) -> tuple[bytes, str]:
    """The body, unparsed, and its media type."""
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if (body := await request.body()) and media_type not in media_types:
        found = f"is {media_type!r}" if media_type else "is missing"
        raise NotJson(f"the Content-Type header {found}; send Content-Type: application/json")
    return body, media_type
