"""Keep a statement's parameters under the databases' limits."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from sqlalchemy import ARRAY, ColumnElement, any_, literal
from sqlalchemy.orm import InstrumentedAttribute, Session

MOST_PARAMETERS = 10_000
T = TypeVar("T")


def chunked(values: Sequence[T]) -> Iterator[Sequence[T]]:
    for start in range(0, len(values), MOST_PARAMETERS):
        yield values[start : start + MOST_PARAMETERS]


def among(
    session: Session, column: InstrumentedAttribute[Any], values: Sequence[Any]
) -> Iterator[ColumnElement[bool]]:
    """Conditions, each for a statement of its own, that together find all of these values.

    PostgreSQL gets an array, since psycopg takes longer over a parameter than it takes over a row.
    """
    is_sqlite = session.get_bind().dialect.name == "sqlite"
    for part in chunked(values):
        yield column.in_(part) if is_sqlite else column == any_(literal(part, ARRAY(column.type)))
