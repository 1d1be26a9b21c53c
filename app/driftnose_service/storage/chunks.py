"""Keep a statement's parameters under the databases' limits."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

MOST_PARAMETERS = 10_000
T = TypeVar("T")


def chunked(values: Sequence[T]) -> Iterator[Sequence[T]]:
    for start in range(0, len(values), MOST_PARAMETERS):
        yield values[start : start + MOST_PARAMETERS]
