"""Roles, and the rule by which a route admits them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from driftnose_service.core.errors import Forbidden

Role = Literal["device", "gateway", "viewer", "expert", "admin"]
MACHINES: tuple[Role, ...] = ("device", "gateway")
POSTERS: tuple[Role, ...] = (*MACHINES, "expert")
EVERY_ROLE: tuple[Role, ...] = (*POSTERS, "viewer")
Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])


@dataclass(frozen=True)
class Caller:
    name: str | None  # the token's name; None if no token is required
    role: Role
    project: str | None = None  # None for every project
    device: str | None = None  # the one that a device's token is bound to
    token_id: int | None = None

    def sees(self, project: str | None) -> bool:
        return self.project in (None, project)

    def check_device(self, device: str) -> None:
        if self.device not in (None, device):
            raise Forbidden(
                f"this token is bound to the device {self.device!r}; one for several devices "
                "needs the role gateway",
                ("device",),
            )


ANYONE = Caller(None, "admin")  # the service itself, or a caller on loopback while no token exists


@dataclass(frozen=True)
class Rule:
    roles: tuple[Role, ...] = ()  # in addition to admin
    any_project: bool = False  # the route has no project in its path, and filters by itself

    def check(self, caller: Caller, project: str | None) -> None:
        if not caller.sees(project) and not self.any_project:
            raise Forbidden(f"this token is for the project {caller.project!r} alone")
        if caller.role not in (*self.roles, "admin"):
            needed = " or ".join([*self.roles, "admin"])
            raise Forbidden(f"this token has the role {caller.role}, and this call needs {needed}")


def allow(*roles: Role, any_project: bool = False) -> Callable[[Endpoint], Endpoint]:
    """Goes below a route's decorator. Admins are always allowed."""

    def mark(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["rule"] = Rule(roles, any_project)
        return endpoint

    return mark


def rule_of(endpoint: Callable[..., Any], reads_only: bool) -> Rule:
    """Unless a route says otherwise, viewers and experts may read, and admins alone may change."""
    return vars(endpoint).get("rule", Rule(("viewer", "expert") if reads_only else ()))
