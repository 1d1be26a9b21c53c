"""The parts of the header that go from samples to features."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from driftnose.features.channels import NEEDED, OVERSHOOT, RAIL, Channel
from driftnose.features.recipe import Recipe
from driftnose.features.steady import SETTLED_SHARE
from driftnose.features.transient import REFERENCE_RATE_HZ, SMOOTHING
from driftnose.firmware.source import Precision, fill, integers


class Divider(NamedTuple):
    """A channel's wiring. One that is used as it comes has no load."""

    top: float = 1  # the end of the range, in the channel's own unit
    supply: float = 1  # in that unit too
    load: float = 0  # in ohms

    @classmethod
    def of(cls, channel: Channel) -> "Divider":
        supply, load = channel.supply_volts, channel.load_ohms
        if not (channel.unit in NEEDED and supply and load):
            return cls()
        if channel.unit == "adc" and channel.bits and channel.reference_volts:
            top = 2**channel.bits - 1
            return cls(top, top * supply / channel.reference_volts, load)
        return cls(supply, supply, load)


def parts(recipe: Recipe, real: Precision) -> Iterator[str]:
    yield _units(recipe, real)
    yield fill("clock")
    yield {"transient": _transient, "steady": _steady}[recipe.extractor](real)
    yield fill("trace")


def _units(recipe: Recipe, real: Precision) -> str:
    sensors = {n: c for n, c in enumerate(recipe.channels) if c.unit != "context"}
    top, supply, load = np.transpose([Divider.of(channel) for channel in sensors.values()])
    constants = [
        integers("channel_of", list(sensors)),
        integers("across_sensor", [channel.across == "sensor" for channel in sensors.values()]),
        real.tables(top=top, supply=supply, load=load),
    ]
    return fill(
        "units",
        sensors=len(sensors),
        constants="\n".join(constants),
        rail=real.number(RAIL),
        overshoot=real.number(OVERSHOOT),
    )


def _transient(real: Precision) -> str:
    return fill(
        "transient",
        averages=len(SMOOTHING),
        constants=real.table("decay", -REFERENCE_RATE_HZ * np.log1p(-np.array(SMOOTHING))),
        reference_rate_hz=real.number(REFERENCE_RATE_HZ),
    )


def _steady(real: Precision) -> str:
    return fill("steady", settled_share=real.number(SETTLED_SHARE))
