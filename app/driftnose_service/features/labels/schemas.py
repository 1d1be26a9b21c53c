from datetime import datetime
from functools import cached_property
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from driftnose_service.core.fields import Amount, Body, Items, Moment, Name, Note, RowId, examples

Action = Literal["label", "withdraw", "skip"]


class LabelIn(Body):
    reading_id: RowId | None = None
    episode_id: RowId | None = Field(None, description="Stands for its strongest reading.")
    sample: Name | None = Field(None, description="Labels all its readings, on every device.")
    measured_near: Moment | None = Field(
        None, description="Says which sample is meant, where its name was used more than once."
    )
    label: Name
    amount: Amount | None = Field(
        None, description="How much. Left out, it stays if the class does; null removes it."
    )
    note: Note | None = None

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if [self.reading_id, self.sample, self.episode_id].count(None) != 2:
            raise ValueError("give either reading_id or sample or episode_id")
        return self


class Signed(Body):
    expert: Name | None = Field(None, description="Who says so. The token's name, if left out.")


class LabelsIn(Signed):
    model_config = examples(
        {
            "labels": [
                {"reading_id": 1, "label": "ethanol", "amount": 80},
                {"sample": "V-0042", "label": "air"},
            ]
        }
    )

    labels: Items[LabelIn]


class Withdrawal(Signed):
    model_config = examples({"reading_ids": [1], "note": "the vials were swapped"})

    reading_ids: Items[RowId]
    label_ids: Items[RowId] | None = Field(
        None, description="The history's entries to take back. 409 if a later one stands."
    )
    note: Note | None = None

    @cached_property
    def named(self) -> set[int]:
        return set(self.label_ids or ())


class Skip(Signed):
    model_config = examples({"reading_ids": [1], "reason": "sample gone"})

    reading_ids: Items[RowId]
    reason: Note = Field("cannot tell", description="Such as `cannot tell` or `sample gone`.")


class LabelOut(BaseModel):
    id: int
    reading_id: int
    action: Action
    label: str | None
    amount: float | None
    expert: str | None
    token: str | None = Field(description="The name of the token that it came with.")
    note: str | None
    source: str = Field(description="`device`, `expert`, or `result sheet` and the sheet's digest.")
    via: int | None = Field(description="The reading for which the answer was given.")
    created_at: datetime


class LabelsOut(BaseModel):
    labels: list[LabelOut]
    also_reached: list[int] = Field(description="Other readings of the same sample or episode.")
    overruled: list[LabelOut] = Field(description="Others' labels that no longer count.")
    disagreeing: list[int] = Field(description="The samples' readings that have another label.")


class ResultsIn(Signed):
    model_config = examples({"labels": [{"sample": "V-0042", "label": "air"}]})

    labels: Items[LabelIn]
    dry_run: bool = Field(False, description="Only say what would happen.")


class Unmatched(BaseModel):
    position: int
    cause: str


class ResultsOut(BaseModel):
    labelled_readings: int = Field(description="Those whose label is new.")
    unmatched: list[Unmatched]
    corrected: list[Unmatched] = Field(description="Rows that were corrected since, and stay so.")
    overruled: list[LabelOut] = Field(description="Others' labels that no longer count.")
