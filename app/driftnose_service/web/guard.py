"""Who may call the API."""

import hmac
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from driftnose_service.config import Config
from driftnose_service.web.replies import error_reply

OPEN_PATHS = ("/healthz", "/docs", "/openapi.json")  # they show nothing that is stored


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


class Guard:
    """With a token, asks for it. Without one, keeps other sites' pages off the loopback port."""

    def __init__(self, app: ASGIApp, config: Config) -> None:
        self.app = app
        self.token = config.token.get_secret_value().encode() if config.token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None
        if scope["type"] == "http" and scope["path"] not in OPEN_PATHS:
            refusal = self._check(Headers(scope=scope))
        await (refusal or self.app)(scope, receive, send)

    def _check(self, headers: Headers) -> Response | None:
        if self.token:
            scheme, _, token = headers.get("authorization", "").partition(" ")
            if scheme.lower() == "bearer" and hmac.compare_digest(token.encode(), self.token):
                return None
            detail = "the token is missing or wrong; send Authorization: Bearer <token>"
            return error_reply(401, detail, {"WWW-Authenticate": "Bearer"})
        host = headers.get("host", "localhost")
        name = host if host.endswith("]") else host.rsplit(":", 1)[0]
        if is_loopback(name) and headers.get("origin", f"http://{host}") == f"http://{host}":
            return None
        return error_reply(403, "a foreign Host or Origin is refused unless DRIFTNOSE_TOKEN is set")
