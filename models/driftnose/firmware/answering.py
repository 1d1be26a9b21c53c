"""The parts of the header that go from features to an answer."""

from collections.abc import Iterator, Sequence

import numpy as np

from driftnose import gauge
from driftnose.firmware.source import Precision, fill, integers
from driftnose.model import Familiarity, Model
from driftnose.scaling import CLIP

HIDDEN_ARRAYS = {"linear": (), "kernel": ("centres", "gamma"), "network": ("hidden", "hidden_bias")}


def parts(model: Model, class_of: Sequence[int], real: Precision) -> Iterator[str]:
    """`class_of` gives, for each of the model's classes, the class that it now belongs to."""
    yield _classifier(model, class_of, real)
    if model.familiarity:
        yield _familiarity(model.familiarity)
    if model.gauge:
        yield _gauge(model.gauge, real)
    yield fill(
        "answer", has_familiarity=int(bool(model.familiarity)), has_amounts=int(bool(model.gauge))
    )


def _classifier(model: Model, class_of: Sequence[int], real: Precision) -> str:
    head = model.head
    layers = {name: head.arrays[name] for name in (*HIDDEN_ARRAYS[head.kind], "weights", "bias")}
    tables = real.tables(**vars(model.scaling), **layers, shares=head.shares)
    return fill(
        "classifier",
        units=len(layers["weights"]),
        outputs=len(class_of),
        layers=len(head.shares),
        constants=f"{integers('class_of', class_of)}\n{tables}",
        unit=fill(head.kind),
        clip=real.number(CLIP),
    )


def _familiarity(familiarity: Familiarity) -> str:
    """Axis by axis, and in floats as in the model. A triangle's zeros are left out."""
    axes, floats = familiarity.whitening.T, Precision(single=True)
    triangular = axes.shape[0] == axes.shape[1] and not np.triu(axes, 1).any()
    arrays = {
        "whitening": axes[np.tril_indices(len(axes))] if triangular else axes,
        "means": familiarity.means.T,
    }
    return fill(
        "familiarity",
        axes=len(axes),
        ellipsoids=len(familiarity.means),
        triangular=int(triangular),
        constants="\n".join(floats.table(name, array, "float") for name, array in arrays.items()),
    )


def _gauge(fitted: gauge.Gauge, real: Precision) -> str:
    return fill(
        "gauge",
        constants=real.tables(**{f"gauge_{name}": array for name, array in vars(fitted).items()}),
        level_clip=real.number(gauge.LEVEL_CLIP),
        reach=real.number(gauge.REACH),
        outside=real.number(gauge.OUTSIDE),
        doubt=real.number(gauge.DOUBT),
        ninety_percent=real.number(gauge.NINETY_PERCENT),
    )
