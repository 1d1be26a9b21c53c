from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from driftnose.monitoring.accuracy import Rate
from driftnose.monitoring.calibration import AmountScore, ClassScore
from driftnose.monitoring.sensors import Fault
from driftnose_service.core.fields import Body, Moment, Name, examples
from driftnose_service.storage.documents import EventKind

# Worst first.
HealthName = Literal["faulty", "silent", "unreliable", "needs labels", "drifting", "steady"]


class Movement(BaseModel):
    sensor: str
    deviations: float = Field(description="Since calibration, in deviations of its features.")


class DeviceOut(BaseModel):
    name: str
    health: HealthName
    concerns: list[HealthName] = Field(description="Every state that holds; none if it is steady.")
    faulty_sensors: list[str] = Field(description="The model carries on without them.")
    faults: dict[str, Fault]
    unused_sensors: dict[str, dict[str, int]] = Field(
        description="New or recovered ones, with the readings of each class that they still need."
    )
    moved_most: list[Movement]
    accuracy: Rate | None = Field(None, description="From the latest audits; null without any.")
    missed_events: Rate | None = Field(None, description="Events taken for `background_class`.")
    false_alarms: Rate | None = Field(None, description="Background taken for an event.")
    amount_error: float | None = Field(None, description="The audits' median relative error.")
    amounts_covered: Rate | None = Field(None, description="Audited amounts within the interval.")
    suspect_readings: list[int] = Field(description="Their labels contradict their surroundings.")
    open_requests: int
    readings: int
    last_reading_at: datetime | None
    model_version: int | None = Field(description="Null until it has a model of its own.")
    pinned: bool
    behind: bool = Field(description="Something was stored that has not been learned from yet.")
    refreshed_at: datetime | None
    error: str | None = Field(description="Why the last refresh failed, if it did.")


class CalibrationOut(BaseModel):
    """Each label is answered by a model that has not seen its sample. Shares run from 0 to 1."""

    accuracy: float | None = Field(description="Null with one class, or if none was held out.")
    unreliable: bool = Field(description="The mean recall is under two thirds.")
    classes: dict[str, ClassScore]
    confusion: dict[str, dict[str, int]] = Field(description="Counts by label, then by answer.")
    sensors: dict[str, float] = Field(description="How much of its variance the classes explain.")
    amounts: dict[str, AmountScore] = Field(description="For each class that has amounts.")
    advice: list[str]


class DevicesOut(BaseModel):
    devices: list[DeviceOut]


class Replacement(Body):
    model_config = examples({"sensor": "MQ-7"}, {"change": "moved"})

    sensor: Name | None = Field(None, description="One of the project's `sensors` or `columns`.")
    change: Literal["moved", "rebuilt"] | None = Field(None, description="For the whole device.")
    replaced_at: Moment | None = Field(None, description="Now, if left out.")

    @model_validator(mode="after")
    def _sensor_or_device(self) -> Self:
        if (self.sensor is None) == (self.change is None):
            raise ValueError("give either sensor, or change for the whole device")
        return self


class EventOut(BaseModel):
    id: int
    at: datetime
    kind: EventKind
    health: HealthName | None = Field(description="The new one, for the kind `health`.")
    message: str


class EventsOut(BaseModel):
    events: list[EventOut]
    next: int | None = Field(description="Pass as `before` for older ones; null on the last page.")
