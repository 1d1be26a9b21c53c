from datetime import datetime

from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from driftnose.prediction import Prediction


class PredictOut(TypedDict):
    """Each prediction is null while no model exists."""

    predictions: list[Prediction | None]


class PredictionRow(BaseModel):
    reading_id: int
    device: str
    key: str | None
    sample: str | None
    episode_id: int | None
    measured_at: datetime
    prediction: Prediction | None = Field(description="The answer that the reading got.")
    label: str | None
    amount: float | None
    current: Prediction | None = Field(description="What the served model says now.")


class PredictionsOut(BaseModel):
    predictions: list[PredictionRow]
    next: int | None = Field(description="Pass as `after` for the next page; null on the last.")
