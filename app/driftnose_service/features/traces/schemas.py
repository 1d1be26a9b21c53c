from typing import Annotated, Self

from pydantic import BaseModel, Field, model_validator

from driftnose.features.recipe import ExtractorName
from driftnose_service.core import limits
from driftnose_service.core.fields import DEFAULT_DEVICE, Body, DeviceName, Number, examples
from driftnose_service.features.readings.schemas import ReadingFacts, Stored
from driftnose_service.features.traces.samples import Samples

SAMPLES = [[100.0, 200.0], [180.0, 230.0], [210.0, 240.0], [130.0, 205.0]]
TIMING = ("rate_hz", "times", "exposure", "recovery")


class Trace(Body):
    model_config = examples({"samples": SAMPLES, "rate_hz": 1})

    samples: Samples = Field(description="One row a time step, one column a sensor.")
    rate_hz: Number | None = Field(
        None, ge=1e-6, le=1e6, description="The project's usual one if left out, or else 100."
    )
    times: Annotated[list[Number], Field(fail_fast=True)] | None = Field(
        None, description="In place of a rate: each step's time in seconds, from any origin."
    )
    exposure: tuple[Number, Number] | None = Field(
        None, description="When the gas was on: from and to, in seconds after the first sample."
    )
    recovery: tuple[Number, Number] | None = Field(
        None, description="When clean air was on again, likewise."
    )

    @model_validator(mode="after")
    def _one_clock(self) -> Self:
        if self.rate_hz and self.times is not None:
            raise ValueError("give either rate_hz or times")
        if self.times is not None and len(self.times) != len(self.samples):
            raise ValueError(f"there are {len(self.times)} times for {len(self.samples)} steps")
        return self


class FeaturesIn(Trace):
    extractor: ExtractorName = "transient"


class TraceIn(Trace, ReadingFacts):
    pass


class RecordingIn(TraceIn):
    """Its exposures share its facts. Each gets its own time, and the key with a number."""

    model_config = examples(
        {"samples": ([[9.0]] * 9 + [[20.0]] * 6) * 2 + [[9.0]] * 6, "rate_hz": 1}
    )

    device: DeviceName = DEFAULT_DEVICE


class TracesIn(Body):
    model_config = examples({"traces": [{"samples": SAMPLES, "rate_hz": 1, "key": "run-7"}]})

    device: DeviceName = DEFAULT_DEVICE
    traces: Annotated[list[TraceIn], Field(max_length=limits.TRACES, fail_fast=True)]


class StoredTrace(Stored):
    """As for a reading, with the channels that hit the end of their range or have no ratio."""

    flagged_channels: list[str]


class StoredTracesOut(BaseModel):
    readings: list[StoredTrace]


class FeaturesOut(BaseModel):
    features: list[float]
    names: list[str]
    flagged_channels: list[str] = Field(description="Their minimum is not above zero.")


class TraceOut(BaseModel):
    samples: Samples
    rate_hz: float | None
    times: list[float] | None
    context: dict[str, float] = Field(description="The median of each context channel.")
    exposure: tuple[float, float] | None
    recovery: tuple[float, float] | None
    flagged_channels: list[str]
