"""Parse a body within limits that bound the time and the memory that it takes."""

import gc
from collections.abc import Callable
from typing import Any

from pydantic_core import from_json

from driftnose import wire
from driftnose_service.core import limits
from driftnose_service.core.errors import Invalid, Location, Refusal, TooLarge
from driftnose_service.core.fields import vectors_of

# What is counted, the characters that give it away, and its limit.
COUNTED = (
    ("fields", b":", limits.BODY_FIELDS),
    ("lists and objects", b"[{", limits.BODY_LISTS),
    ("values", b",", limits.BODY_VALUES),
)


def parse_json(text: bytes, what: str, decode: Callable[[bytes], Any] = from_json) -> Any:
    for things, marks, most in COUNTED:
        if len(text) > most and sum(map(text.count, marks)) > most:
            raise TooLarge(f"the {what} holds over {most:,} {things}; send it in parts")
    gc.disable()  # it would walk the growing result again and again, while no other thread can run
    try:
        return decode(text)
    except ValueError as error:
        raise Refusal(f"the {what} is not valid JSON: {error}") from None
    finally:
        gc.enable()


def parse_binary(content: bytes, within: str | None) -> Any:
    """What the same body would give as JSON, but with arrays for vectors.

    Each item of the list `within` gets one as its `features`. Else they are the body's `features`.
    """
    try:
        text, matrix = wire.decode(content)
    except ValueError as error:
        raise Refusal(f"the body is not in the binary form: {error}") from None
    if max(matrix.size, *matrix.shape) > limits.BODY_VALUES:
        raise TooLarge(f"the body holds over {limits.BODY_VALUES:,} values; send it in parts")
    if (count := len(matrix)) > limits.ITEMS:
        cause = f"List should have at most {limits.ITEMS} items after validation, not {count}"
        raise Invalid(cause, (within or "features",))
    body, vectors = parse_json(text, "tensor `json`"), vectors_of(matrix)
    if within is None:
        _add_features(body, vectors, ())
    elif isinstance(body, dict):
        items = body.setdefault(within, [{} for _ in vectors])
        if not isinstance(items, list) or len(items) != count:
            raise Invalid(f"must list {count}, one for each row of the features", (within,))
        for position, (item, vector) in enumerate(zip(items, vectors, strict=True)):
            _add_features(item, vector, (within, position))
    return body


def _add_features(fields: Any, features: Any, at: Location) -> None:
    """What is no object is left for the body's own check to refuse."""
    if isinstance(fields, dict) and fields.setdefault("features", features) is not features:
        raise Invalid("are given both in the JSON and as a tensor", (*at, "features"))
