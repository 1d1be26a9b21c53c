from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from driftnose.prediction import Amount
from driftnose_service.core.fields import Body, Items, RowId, examples


class EpisodeOut(BaseModel):
    id: int
    project: str
    device: str
    label: str | None = Field(description="An expert's, or the model's; null if it has no guess.")
    labelled: bool = Field(description="The label is an expert's.")
    start: datetime
    end: datetime | None = Field(description="Its last reading's time; null while it lasts.")
    readings: int
    confidence: float | None = Field(description="In the model's class.")
    unfamiliar: bool = Field(description="Its strongest reading is unlike every labelled one.")
    peak_amount: Amount | None
    peak_reading: int = Field(description="The id of its strongest reading.")


class EpisodesOut(BaseModel):
    episodes: list[EpisodeOut]
    next: int | None = Field(description="Pass as `after` for the next page; null on the last.")


class AlarmMessage(EpisodeOut):
    event: Literal["start", "end"]


class Alarm(BaseModel):
    id: int
    message: AlarmMessage


class AlarmsIn(Body):
    model_config = examples({"sent": []})

    sent: Items[RowId] = Field([], description="The alarms that have been passed on.")


class AlarmsOut(BaseModel):
    alarms: list[Alarm]
