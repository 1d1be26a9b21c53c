from typing import Annotated

from pydantic import BaseModel, Field, field_validator

from driftnose_service import limits
from driftnose_service.readings.schemas import ReadingFacts, Stored
from driftnose_service.web.fields import DEFAULT_DEVICE, Body, DeviceName, Number, Vector, examples

SAMPLES = [[100.0, 200.0], [180.0, 230.0], [210.0, 240.0], [130.0, 205.0]]


class Trace(Body):
    model_config = examples({"samples": SAMPLES, "rate_hz": 1})

    samples: list[Vector] = Field(
        min_length=2, fail_fast=True, description="One row a time step, one column a sensor."
    )
    rate_hz: Number | None = Field(None, ge=1e-6, le=1e6, description="100 if left out.")
    exposure: tuple[Number, Number] | None = Field(
        None, description="When the gas was on: from and to, in seconds after the first sample."
    )
    recovery: tuple[Number, Number] | None = Field(
        None, description="When clean air was on again, likewise."
    )

    @field_validator("samples")
    @classmethod
    def _rectangular(cls, rows: list[list[float]]) -> list[list[float]]:
        width = len(rows[0])
        for position, row in enumerate(rows):
            if len(row) != width:
                raise ValueError(f"is ragged: row {position} has {len(row)} values, row 0 {width}")
        if len(rows) * width > limits.TRACE_VALUES:
            raise ValueError(
                f"has {len(rows) * width:,} values; the limit is {limits.TRACE_VALUES:,}"
            )
        return rows


class TraceIn(Trace, ReadingFacts):
    pass


class TracesIn(Body):
    model_config = examples({"traces": [{"samples": SAMPLES, "rate_hz": 1, "key": "run-7"}]})

    device: DeviceName = DEFAULT_DEVICE
    traces: Annotated[list[TraceIn], Field(max_length=limits.TRACES, fail_fast=True)]


class StoredTrace(Stored):
    """As for a reading, with the channels whose minimum is not above zero: their ratio is 1."""

    flagged_channels: list[str]


class StoredTracesOut(BaseModel):
    readings: list[StoredTrace]


class FeaturesOut(BaseModel):
    features: list[float]
    names: list[str]
    flagged_channels: list[str] = Field(description="Their minimum is not above zero.")


class TraceOut(BaseModel):
    samples: list[list[float]]
    rate_hz: float | None
    exposure: tuple[float, float] | None
    recovery: tuple[float, float] | None
    flagged_channels: list[str]
