"""From a trace as it was measured to its features: time, then units, then an extractor."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from driftnose.arrays import Floats
from driftnose.features import steady, transient
from driftnose.features.channels import Channel
from driftnose.features.timing import on_even_grid
from driftnose.features.transient import REFERENCE_RATE_HZ, Span

ExtractorName = Literal["transient", "steady"]
EXTRACTORS = {
    "transient": (transient.extract, transient.PER_SENSOR),
    "steady": (steady.extract, steady.PER_SENSOR),
}


@dataclass(frozen=True)
class Extracted:
    values: Floats  # sensor by sensor
    flagged: list[int]  # sensors at the end of their range, or with no ratio
    context: dict[str, float]  # the median of each context channel


@dataclass(frozen=True)
class Recipe:
    """Without `channels`, every column is a sensor, and is used as it comes."""

    extractor: ExtractorName = "transient"
    channels: Sequence[Channel] = ()

    @property
    def sensors(self) -> list[str]:
        return [channel.name for channel in self.channels if channel.unit != "context"]

    @property
    def per_sensor(self) -> tuple[str, ...]:
        return EXTRACTORS[self.extractor][1]

    def feature_names(self, sensors: Sequence[str]) -> list[str]:
        return [f"{sensor}.{feature}" for sensor in sensors for feature in self.per_sensor]

    def __call__(
        self,
        samples: ArrayLike,
        rate_hz: float | None = None,
        times: ArrayLike | None = None,
        exposure: Span | None = None,
        recovery: Span | None = None,
    ) -> Extracted:
        """Samples (steps, channels) come at `rate_hz`, or at `times` in seconds."""
        trace = np.asarray(samples, dtype=float)
        channels = self.channels or [Channel(str(n)) for n in range(trace.shape[1])]
        if trace.shape[1] != len(channels):
            raise ValueError(f"has {trace.shape[1]} columns for {len(channels)} channels")
        pairs = list(zip(channels, trace.T, strict=True))
        converted = [c.convert(column) for c, column in pairs if c.unit != "context"]
        trace = np.column_stack([values for values, _ in converted])
        if times is not None:
            trace, rate_hz = on_even_grid(trace, np.asarray(times, dtype=float))
        extract = EXTRACTORS[self.extractor][0]
        found = extract(trace, rate_hz or REFERENCE_RATE_HZ, exposure, recovery)
        return Extracted(
            found.values,
            sorted({*found.flagged, *(n for n, (_, railed) in enumerate(converted) if railed)}),
            {c.name: float(np.sort(v)[len(v) // 2]) for c, v in pairs if c.unit == "context"},
        )
