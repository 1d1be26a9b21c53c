"""Middleware that identifies the caller of every request. Each route then checks the role."""

from urllib.parse import urlencode

from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from driftnose_service.core.errors import Forbidden, Unauthorised
from driftnose_service.core.keyring import Keyring, is_loopback
from driftnose_service.core.roles import ANYONE, Caller
from driftnose_service.interfaces.http.replies import REFUSED, as_refusal, refusal_reply, wants_page

OPEN_PATHS = ("/healthz", "/readyz", "/docs", "/openapi.json", "/signin")  # show nothing stored
COOKIE = "driftnose_token"


class Guard:
    def __init__(self, app: ASGIApp, keyring: Keyring) -> None:
        self.app, self.keyring = app, keyring

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal: Response | None = None
        if scope["type"] != "lifespan":
            request = HTTPConnection(scope)
            try:
                scope["caller"] = await self._identify(request)
            except REFUSED as error:
                refusal = refusal_reply(as_refusal(error))
                if isinstance(error, Unauthorised) and wants_page(request):
                    refusal = RedirectResponse(_sign_in_for(request), 303)
        await (refusal or self.app)(scope, receive, send)

    async def _identify(self, request: HTTPConnection) -> Caller | None:
        headers, path = request.headers, request.scope["path"]
        host = headers.get("host", "localhost")
        own_origin = headers.get("origin", f"://{host}").partition("://")[2] == host
        local = own_origin and is_loopback(host if host.endswith("]") else host.rsplit(":", 1)[0])
        if not local and not await self.keyring.locked():
            raise Forbidden("a foreign Host or Origin is refused while the service has no token")
        if path in OPEN_PATHS or path.startswith("/static/"):
            return None
        if not await self.keyring.locked():
            return ANYONE

        scheme, _, secret = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            secret = request.cookies.get(COOKIE, "")
            if secret and not own_origin and headers.get("sec-fetch-site") != "same-origin":
                raise Forbidden("another site's page may not use the console's sign-in")
        if secret and (caller := await self.keyring.identify(secret.strip())):
            return caller
        raise Unauthorised("the token is missing or wrong; send Authorization: Bearer <token>")


def _sign_in_for(request: HTTPConnection) -> str:
    """The sign-in page, which then leads on to the page that was asked for."""
    parts = request.scope["raw_path"].partition(b"?")[0], request.scope["query_string"]
    wanted = b"?".join(filter(None, parts))
    return "/signin" if wanted == b"/" else f"/signin?{urlencode({'next': wanted})}"
