"""Pass a long list of ids as one parameter. Thousands of parameters take longer than the query."""

from typing import Any

from sqlalchemy import JSON, ColumnElement, bindparam, column, select
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import InstrumentedAttribute
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from driftnose_service.storage.columns import Id


class _Elements(FunctionElement[Any]):
    """The table of a JSON array's elements, in a column named `value`."""

    inherit_cache, name = True, "elements"


def is_among(ids: InstrumentedAttribute[int], parameter: str) -> ColumnElement[bool]:
    """The parameter of this name is a list of integers."""
    elements = _Elements(bindparam(parameter, type_=JSON))
    return ids.in_(select(column("value").cast(Id)).select_from(elements))


@compiles(_Elements)
def _compile(element: _Elements, compiler: SQLCompiler, **options: Any) -> str:
    function = "json_each" if compiler.dialect.name == "sqlite" else "json_array_elements_text"
    return f"{function}({compiler.process(element.clauses, **options)})"
