"""What the columns of a trace measure, and how each becomes a resistance."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from driftnose.arrays import Floats

Unit = Literal["raw", "ohms", "volts", "adc", "context"]
NEEDED = {
    "volts": ("supply_volts", "load_ohms"),
    "adc": ("bits", "reference_volts", "supply_volts", "load_ohms"),
}
RAIL = 1e-4  # of the supply; at either rail itself the resistance is zero or infinite
OVERSHOOT = 0.05  # of the range; noise may pass a rail by this much


@dataclass(frozen=True)
class Channel:
    """`raw` and `ohms` are used as they come, and `context` (humidity, say) gives no feature.

    `volts` and `adc` are read between the sensor and its load resistor, which divide the supply.
    `across` says which of the two lies between that point and ground.
    """

    name: str
    unit: Unit = "raw"
    bits: int | None = None
    reference_volts: float | None = None  # at the divider, when the ADC gives its highest count
    supply_volts: float | None = None
    load_ohms: float | None = None
    across: Literal["load", "sensor"] = "load"

    def __post_init__(self) -> None:
        if missing := [name for name in NEEDED.get(self.unit, ()) if not getattr(self, name)]:
            raise ValueError(f"{self.name} is in {self.unit}, which needs {', '.join(missing)}")

    def convert(self, values: Floats) -> tuple[Floats, bool]:
        """The values in ohms, and whether any lay at the end of the range.

        >>> Channel("MQ-3", "volts", supply_volts=5, load_ohms=1000).convert(np.array([1.0]))
        (array([4000.]), False)
        """
        if not (self.unit in NEEDED and self.supply_volts and self.load_ohms):
            return values, False
        top = 2**self.bits - 1 if self.unit == "adc" and self.bits else self.supply_volts
        if (outside := np.abs(values / top - 0.5) > 0.5 + OVERSHOOT).any():
            raise ValueError(
                f"{self.name} is {values[outside][0]:g} at step {outside.argmax()}, outside the 0 "
                f"to {top:g} that its unit ({self.unit}) allows"
            )
        full_scale = self.reference_volts if self.unit == "adc" else self.supply_volts
        share = values / top * (full_scale or 1) / self.supply_volts
        railed = bool((values >= top).any() or (np.abs(share - 0.5) > 0.5 - RAIL).any())
        share = share.clip(RAIL, 1 - RAIL)
        ratio = (1 - share) / share if self.across == "load" else share / (1 - share)
        return self.load_ohms * ratio, railed
