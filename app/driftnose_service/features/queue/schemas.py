from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

from driftnose_service.core import limits
from driftnose_service.core.fields import Body, DeviceName, Items, Moment, Name, RowId, examples
from driftnose_service.core.settings import Hours, Whole

Kind = Literal["learn", "audit"]


class RequestOut(BaseModel):
    reading_id: int
    kind: Kind
    reason: str = Field(description="Why this reading is asked about, in plain words.")
    wanted: bool = Field(description="False for a candidate that only `all=true` lists.")
    guess: str | None = Field(description="What the model takes it for; null for an audit.")
    reference_gas: str | None = Field(description="The gas to give, if a visit is asked for.")
    device: str
    key: str | None
    sample: str | None
    episode_id: int | None = Field(description="The episode that the answer will stand for.")
    measured_at: datetime
    metadata: dict[str, Any] | None
    lapses_at: datetime | None = Field(description="When the sample's lifetime is over.")


class RequestsOut(BaseModel):
    requests: list[RequestOut]


class ClaimIn(Body):
    model_config = examples({"count": 2, "expert": "lab-2"}, {"reading_ids": [1], "hours": 72})

    reading_ids: Items[RowId] | None = None
    device: DeviceName | None = Field(
        None,
        description="Whose next best requests to claim. Left out, it is `default` if the project "
        "has that device. Otherwise, and if null, it is every device.",
    )
    count: Whole = Field(1, ge=1, le=limits.PAGE, description="How many of the next best.")
    hours: Hours = Field(24, description="How long the lease lasts.")
    expert: Name | None = Field(None, description="The holder, who can renew by claiming again.")
    renews: Moment | None = Field(
        None, description="The `claimed_at` of your lease, which renews it without a name."
    )

    @model_validator(mode="after")
    def _named_or_next_best(self) -> Self:
        if self.reading_ids is not None and "count" in self.model_fields_set:
            raise ValueError("give either reading_ids or count")
        return self


class ClaimOut(BaseModel):
    reading_id: int
    device: str
    sample: str | None
    kind: Kind | None = Field(description="Null if the reading was not asked for.")
    reason: str | None
    expert: str | None
    claimed_at: datetime
    expires_at: datetime


class ClaimsOut(BaseModel):
    claims: list[ClaimOut]
