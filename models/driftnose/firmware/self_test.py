"""The header's self-test: made-up inputs, and what the library makes of them."""

from collections.abc import Sequence

import numpy as np

from driftnose.arrays import Floats
from driftnose.features.recipe import Recipe
from driftnose.firmware.sampling import Divider
from driftnose.firmware.source import Precision, fill
from driftnose.model import Model

RATE_HZ = 2.0
PULSE = (0.30, 0.31, 0.45, 0.56, 0.60, 0.42, 0.24, 0.15, 0.13)  # shares of a channel's range
OFF_CENTRE = 0.3  # deviations by which each feature is moved, so that every weight counts
NARROW = 0.002  # dividing by a smaller spread magnifies rounding beyond the test's tolerance


def part(model: Model, class_of: Sequence[int], recipe: Recipe | None, real: Precision) -> str:
    known = _answered(model, class_of) | (_extracted(recipe) if recipe else {})
    constants = real.tables(**{f"known_{name}": values for name, values in known.items()})
    return fill("self_test", constants=constants, rate_hz=real.number(RATE_HZ))


def _extracted(recipe: Recipe) -> dict[str, Floats]:
    ranges = [min(divider.top, divider.supply) for divider in map(Divider.of, recipe.channels)]
    samples = np.outer(PULSE, ranges * np.linspace(1, 1.5, len(ranges)))
    return {"samples": samples, "features": recipe(samples, RATE_HZ).values}


def _answered(model: Model, class_of: Sequence[int]) -> dict[str, Floats]:
    vector = _vector(model)
    z, head = model.scaling(vector), model.head
    odds, merging = head(z), np.eye(max(class_of) + 1)[list(class_of)]
    merged = odds @ merging
    output = (odds * merging.T[merged.argmax(1)]).argmax(1)
    amounts = model.gauge(z, output, merged.max(1)) if model.gauge else np.zeros(3)
    return {
        "vector": vector,
        "scores": head.hidden(z) @ head.arrays["weights"] + head.arrays["bias"],
        "confidence": merged.max(1),
        "strangeness": model.strangeness(z),
        "amounts": np.nan_to_num(amounts),
    }


def _vector(model: Model) -> Floats:
    """Features (1, d) near a class that has amounts, or else near the mean of all readings."""
    scaling, gauge = model.scaling, model.gauge
    z = OFF_CENTRE * np.resize([1.0, -1.0], (1, len(scaling.knee)))
    if gauge:
        z += gauge.centre[gauge.knee.argmax()]
    offsets = z * np.minimum(scaling.spread, 2)  # an ignored feature has a huge spread
    offsets[:, scaling.spread < NARROW] = 1  # so far out that it is clipped, on any processor
    return scaling.knee * np.sinh(scaling.centre + offsets)
