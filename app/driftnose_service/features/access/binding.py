"""Tie a device's token to the first device that it posts as."""

from dataclasses import replace

from sqlalchemy import func, update

from driftnose_service.core.service import Scope
from driftnose_service.storage.tables import TokenTable


def bind_on_first_post(scope: Scope, device: str) -> None:
    """Runs in the post's own transaction, so that a post that is refused binds nothing."""
    if (caller := scope.caller).role != "device" or caller.device:
        return
    token = update(TokenTable).where(TokenTable.id == caller.token_id)
    bound = token.values(device=func.coalesce(TokenTable.device, device))
    owner = scope.session.connection().scalar(bound.returning(TokenTable.device))
    scope.service.keyring.forget()
    replace(caller, device=owner).check_device(device)
