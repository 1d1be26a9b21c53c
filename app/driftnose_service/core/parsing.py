"""Parse JSON within limits that bound the time and the memory that it takes."""

import gc
from collections.abc import Callable
from typing import Any

from pydantic_core import from_json

from driftnose_service.core import limits
from driftnose_service.core.errors import Refusal, TooLarge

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
