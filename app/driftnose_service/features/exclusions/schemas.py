from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field, model_validator

from driftnose_service.core.fields import (
    DEFAULT_DEVICE,
    Body,
    DeviceName,
    Items,
    Moment,
    Note,
    RowId,
    examples,
)


class ExclusionIn(Body):
    model_config = examples(
        {"start": "2026-03-01T09:00:00Z", "end": "2026-03-01T11:30:00Z", "reason": "pump leak"},
        {"reading_ids": [1]},
    )

    reading_ids: Items[RowId] | None = None
    device: DeviceName = Field(DEFAULT_DEVICE, description="Whose time range it is.")
    start: Moment | None = Field(None, description="The first time of measurement to exclude.")
    end: Moment | None = Field(None, description="The last one.")
    reason: Note | None = None

    @model_validator(mode="after")
    def _readings_or_range(self) -> Self:
        given = [value is not None for value in (self.reading_ids, self.start, self.end)]
        if given not in ([True, False, False], [False, True, True]):
            raise ValueError("give either reading_ids, or both start and end")
        if self.start and self.end and self.start > self.end:
            raise ValueError("start is after end")
        return self


class ExclusionOut(BaseModel):
    id: int
    device: str
    reading_id: int | None
    start: datetime | None
    end: datetime | None
    after_reading: int | None = Field(description="For a rollback, the last id before it applies.")
    last_reading: int | None = Field(description="For a rollback, the last id that it sets aside.")
    after_label: int | None = Field(description="The same for the entries of labels' histories.")
    last_label: int | None
    reason: str | None
    created_at: datetime
    lifted_at: datetime | None


class ExclusionsOut(BaseModel):
    exclusions: list[ExclusionOut]
