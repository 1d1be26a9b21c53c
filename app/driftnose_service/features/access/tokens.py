"""Make, list, bind and revoke tokens."""

import secrets

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from driftnose_service.core.errors import Conflict, Forbidden, NotFound
from driftnose_service.core.keyring import digest_of
from driftnose_service.core.roles import MACHINES, Caller
from driftnose_service.core.service import Service
from driftnose_service.features.access.schemas import NewToken, TokenIn, TokenOut, TokensOut
from driftnose_service.storage.tables import TokenTable


def create(service: Service, caller: Caller, body: TokenIn) -> NewToken:
    if not caller.sees(body.project):
        raise Forbidden(f"this token can make tokens for {caller.project!r} alone", ("project",))
    if caller.name is None and (body.role, body.project) != ("admin", None):
        raise Conflict(
            "once a token exists, every call needs one, so the first must be an admin's for "
            "all projects",
            ("role",),
        )
    with service.database.write() as session:
        made = _add(service, session, body)
    service.keyring.forget()
    return made


def first_admin(service: Service) -> NewToken | None:
    """A token for a service that listens beyond loopback, unless an admin has one already."""
    with service.database.set_up() as session:
        admins = select(TokenTable.id).filter_by(role="admin", project=None, revoked_at=None)
        if service.config.token or session.scalar(admins.limit(1)):
            return None
        return _add(service, session, TokenIn(name="admin", role="admin"))


def show_all(service: Service, caller: Caller) -> TokensOut:
    with service.database.read() as session:
        rows = session.scalars(_visible_tokens(caller).order_by(TokenTable.id))
        return TokensOut(tokens=[_describe(row) for row in rows])


def revoke(service: Service, caller: Caller, token_id: int) -> TokenOut:
    with service.database.write() as session:
        row = _get(session, caller, token_id)
        row.revoked_at = row.revoked_at or service.clock()
    service.keyring.forget()
    return _describe(row)


def bind(service: Service, caller: Caller, token_id: int, device: str) -> TokenOut:
    """Make a gateway's or a device's token that of this one device. Its secret stays."""
    with service.database.write() as session:
        if (row := _get(session, caller, token_id)).role not in MACHINES:
            raise Conflict(
                f"token {token_id} has the role {row.role}, and cannot be bound", ("id",)
            )
        row.role, row.device = "device", device
    service.keyring.forget()
    return _describe(row)


def _get(session: Session, caller: Caller, token_id: int) -> TokenTable:
    if row := session.scalar(_visible_tokens(caller).where(TokenTable.id == token_id)):
        return row
    raise NotFound(f"there is no token {token_id}", ("id",))


def _add(service: Service, session: Session, body: TokenIn) -> NewToken:
    secret = f"dn_{secrets.token_urlsafe(32)}"
    row = TokenTable(digest=digest_of(secret), created_at=service.clock(), **body.model_dump())
    session.add(row)
    session.flush()
    return NewToken(token=secret, **dict(_describe(row)))


def _visible_tokens(caller: Caller) -> Select[TokenTable]:
    every = select(TokenTable)
    return every if caller.project is None else every.filter_by(project=caller.project)


def _describe(row: TokenTable) -> TokenOut:
    return TokenOut.model_validate(row, from_attributes=True)
