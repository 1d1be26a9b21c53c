from datetime import datetime
from typing import Annotated, Self

from pydantic import BaseModel, Field, model_validator

from driftnose_service.core.fields import PROJECT_NAME, Body, DeviceName, Name, examples
from driftnose_service.core.roles import Role


class TokenIn(Body):
    model_config = examples({"name": "operations", "role": "admin"})

    name: Name = Field(description="Whose it is. Labels that come with it record this.")
    role: Role
    project: Annotated[str, Field(pattern=PROJECT_NAME)] | None = Field(
        None, description="Every project, if left out."
    )
    device: DeviceName | None = Field(
        None, description="For the role `device`. If left out, the first that it posts as."
    )

    @model_validator(mode="after")
    def _only_devices_are_bound(self) -> Self:
        if self.device and self.role != "device":
            raise ValueError("only a token of the role device can be bound to a device")
        return self


class Binding(Body):
    model_config = examples({"device": "nose-7"})

    device: DeviceName


class TokenOut(BaseModel):
    id: int
    name: str
    role: Role
    project: str | None
    device: str | None
    created_at: datetime
    revoked_at: datetime | None


class NewToken(TokenOut):
    token: str = Field(description="The secret. It is shown only here.")


class TokensOut(BaseModel):
    tokens: list[TokenOut]
