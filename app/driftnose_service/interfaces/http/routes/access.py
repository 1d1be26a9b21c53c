from driftnose_service.core.roles import allow
from driftnose_service.features.access import tokens
from driftnose_service.features.access.schemas import (
    Binding,
    NewToken,
    TokenIn,
    TokenOut,
    TokensOut,
)
from driftnose_service.interfaces.http.parameters import CallerIn, IdIn, ServiceIn
from driftnose_service.interfaces.http.routing import api_router

router = api_router("access", "/v1/tokens")


@router.post("")
@allow(any_project=True)
def create_token(service: ServiceIn, caller: CallerIn, body: TokenIn) -> NewToken:
    """Make a token. Once one exists, every call needs one, on loopback too."""
    return tokens.create(service, caller, body)


@router.get("")
@allow(any_project=True)
def list_tokens(service: ServiceIn, caller: CallerIn) -> TokensOut:
    """The tokens, without their secrets. A project's admin sees that project's."""
    return tokens.show_all(service, caller)


@router.patch("/{id}")
@allow(any_project=True)
def bind_token(service: ServiceIn, caller: CallerIn, id: IdIn, body: Binding) -> TokenOut:
    """Bind a gateway's or a device's token to one device. Its secret stays the same."""
    return tokens.bind(service, caller, id, body.device)


@router.delete("/{id}")
@allow(any_project=True)
def revoke_token(service: ServiceIn, caller: CallerIn, id: IdIn) -> TokenOut:
    """Revoke a token. Other replicas refuse it within a second."""
    return tokens.revoke(service, caller, id)
