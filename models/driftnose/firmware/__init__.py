"""A model as one C header, so that a nose keeps answering offline."""

from collections.abc import Sequence

import numpy as np

from driftnose.features.recipe import Recipe
from driftnose.firmware import answering, sampling, self_test
from driftnose.firmware.source import Precision, fill, string, strings
from driftnose.model import Model


def c_header(
    model: Model,
    version: int = 0,
    names: Sequence[str] | None = None,
    *,
    recipe: Recipe | None = None,
    feature_names: Sequence[str] | None = None,
    amount_unit: str | None = None,
) -> str:
    """C99 or C++ that needs no library but C's own.

    `names` renames the classes, and so can merge some. With a `recipe`, whose channels must be
    listed, the header takes samples as well as features.
    """
    dimension = len(model.scaling.knee)
    extracted = recipe.feature_names(recipe.sensors) if recipe else None
    if extracted is not None and len(extracted) != dimension:
        raise ValueError(f"the recipe's channels give {len(extracted)} features, not {dimension}")
    names = list(names or model.classes)
    labels = list(dict.fromkeys(names))
    class_of = [labels.index(name) for name in names]
    channels = [channel.name for channel in recipe.channels] if recipe else []
    features = feature_names or extracted or [f"f{n + 1}" for n in range(dimension)]
    real = _precision(model)
    parts = [
        fill("platform", math="name##f" if real.single else "name", bytes=4 if real.single else 8),
        _names(channels, features, labels, amount_unit or ""),
        *answering.parts(model, class_of, real),
        *(sampling.parts(recipe, real) if recipe else ()),
        self_test.part(model, class_of, recipe, real),
    ]
    return fill(
        "model",
        version=version,
        channels=len(channels),
        features=dimension,
        classes=len(labels),
        real="float" if real.single else "double",
        parts="\n".join(parts),
    )


def _precision(model: Model) -> Precision:
    amounts = model.gauge.knee[model.gauge.knee > 0] if model.gauge else np.ones(0)
    return Precision.holding(np.r_[model.scaling.knee, model.scaling.spread, amounts])


def _names(
    channels: Sequence[str], features: Sequence[str], labels: Sequence[str], amount_unit: str
) -> str:
    lists = {"channel_names": channels, "feature_names": features, "class_names": labels}
    return fill(
        "names",
        constants="\n".join(strings(name, texts) for name, texts in lists.items() if texts),
        amount_unit=string(amount_unit),
        labels=", ".join(map(string, labels)),
    )
