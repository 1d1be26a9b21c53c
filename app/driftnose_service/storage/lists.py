"""Pass a long list as one parameter. Thousands of parameters take longer than the query."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import JSON, BindParameter, ColumnElement, column, select, type_coerce
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import InstrumentedAttribute
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement


class _Elements(FunctionElement[Any]):
    """The table of a JSON array's elements, in a column named `value`."""

    inherit_cache, name = True, "elements"


def is_among(
    stored: InstrumentedAttribute[Any], values: Sequence[int | str] | BindParameter[Any]
) -> ColumnElement[bool]:
    elements = _Elements(type_coerce(values, JSON))
    return stored.in_(select(column("value").cast(stored.type)).select_from(elements))


@compiles(_Elements)
def _compile(element: _Elements, compiler: SQLCompiler, **options: Any) -> str:
    function = "json_each" if compiler.dialect.name == "sqlite" else "json_array_elements_text"
    return f"{function}({compiler.process(element.clauses, **options)})"
