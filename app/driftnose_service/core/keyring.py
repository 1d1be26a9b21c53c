"""Look up a token's owner. The cache delays a revocation by up to KEPT_SECONDS."""

import asyncio
import hashlib
import hmac
import time
from functools import lru_cache
from ipaddress import ip_address

from sqlalchemy import bindparam, select

from driftnose_service.core.config import Config
from driftnose_service.core.roles import Caller
from driftnose_service.storage.database import Database
from driftnose_service.storage.tables import TokenTable

KEPT_SECONDS = 1.0
CONFIGURED = Caller("admin", "admin")  # the holder of DRIFTNOSE_TOKEN

_ANY = select(TokenTable.id).limit(1)
_OWNER = select(
    TokenTable.name, TokenTable.role, TokenTable.project, TokenTable.device, TokenTable.id
).where(TokenTable.digest == bindparam("digest"), TokenTable.revoked_at.is_(None))


def digest_of(secret: str) -> str:
    """Secrets are 256 random bits, so a fast hash without a salt is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()


@lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


class Keyring:
    """Lookups avoid the routes' thread pool, because writes waiting for a lock can fill it."""

    def __init__(self, config: Config, database: Database) -> None:
        self._database = database
        self._configured = digest_of(config.token.get_secret_value()) if config.token else ""
        self._locked = bool(config.token) or not is_loopback(config.host)
        self._open_until = 0.0
        self._known: dict[str, tuple[Caller, float]] = {}

    async def locked(self) -> bool:
        """Whether calls need a token: beyond loopback, or once any token exists."""
        if not self._locked and (now := time.monotonic()) >= self._open_until:
            if await asyncio.to_thread(self._database.glance, _ANY):
                self._locked = True
            self._open_until = now + KEPT_SECONDS
        return self._locked

    async def identify(self, secret: str) -> Caller | None:
        digest, now = digest_of(secret), time.monotonic()
        if hmac.compare_digest(digest, self._configured):
            return CONFIGURED
        if (known := self._known.get(digest)) and now < known[1]:
            return known[0]
        if row := await asyncio.to_thread(self._database.glance, _OWNER, digest=digest):
            self._known[digest] = (caller := Caller(*row)), now + KEPT_SECONDS
            return caller
        return None

    def forget(self) -> None:
        self._known, self._open_until = {}, 0.0
