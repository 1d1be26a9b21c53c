"""A device's served model, with its project's units and extractor, as a C header."""

from dataclasses import replace
from hashlib import sha256

from driftnose.features.channels import Channel
from driftnose.features.recipe import Recipe
from driftnose.firmware import c_header
from driftnose_service.core.errors import NotFound
from driftnose_service.core.layout import feature_names
from driftnose_service.core.lookups import find_device
from driftnose_service.core.service import Scope
from driftnose_service.features.predictions.serving import served_for


def model_header(scope: Scope, device: str, known_tags: str) -> tuple[str, str | None]:
    """The ETag, which is a digest of the header, and the header unless that ETag is known."""
    if (served := served_for(scope, find_device(scope, device))) is None:
        raise NotFound("this project has no model yet; it needs labelled readings", ("device",))
    text = c_header(
        served.model,
        served.version,
        [served.names[number] for number in served.merging.argmax(1)],
        recipe=_recipe(scope),
        feature_names=feature_names(scope),
        amount_unit=scope.settings.amount_unit,
    )
    tag = f'"{served.version}-{sha256(text.encode()).hexdigest()[:16]}"'
    return tag, None if tag in known_tags else text


def _recipe(scope: Scope) -> Recipe | None:
    """With its channels listed, or None if no trace of the project's sensors fits its features."""
    recipe = scope.settings.recipe()
    if not recipe.channels:
        recipe = replace(recipe, channels=[Channel(name) for name in scope.settings.sensors or ()])
    fits = len(recipe.feature_names(recipe.sensors)) == scope.project.dimension
    return recipe if fits else None
