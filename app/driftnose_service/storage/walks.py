"""Go through the readings of one project, device or class in the order received."""

from typing import Any, TypeVar

from sqlalchemy import BindParameter, ColumnElement, Select, bindparam, func, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from driftnose_service.storage.tables import ReadingTable

Query = TypeVar("Query", bound=Select[*tuple[Any, ...]])
Owner = tuple[
    InstrumentedAttribute[Any], int | BindParameter[int]
]  # an indexed column, and its value


def walk(query: Query, owner: Owner, newest_first: bool = False) -> Query:
    """Filter and order `query` so that only the index on (the owner's column, id) can serve it.

    Given `column = value ORDER BY id`, PostgreSQL walks the primary key if it expects to meet the
    value often, and so reads every other owner's rows on the way. It does not see a list of two as
    a constant, and must then keep the column in the order.
    """
    column, value = owner
    order = [c.desc() if newest_first else c for c in (column, ReadingTable.id)]
    return query.where(column.in_([value, value])).order_by(*order)


def measured_since(parameter: str) -> ColumnElement[bool]:
    """A filter that cannot draw a query away from its own index, to the one on time."""
    return func.coalesce(ReadingTable.measured_at, ReadingTable.measured_at) >= bindparam(parameter)


def ends(session: Session, owner: Owner) -> tuple[int, int]:
    """The owner's first and last id, or zeros."""
    one = select(ReadingTable.id).limit(1)
    first, last = (session.scalar(walk(one, owner, newest)) or 0 for newest in (False, True))
    return first, last
