"""Check a trace's rows, and keep them as one array."""

from typing import Annotated, Any

import numpy as np
from pydantic import (
    Field,
    GetPydanticSchema,
    PlainSerializer,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from driftnose.arrays import Floats
from driftnose_service.core import limits
from driftnose_service.core.fields import Vector

STRETCH = 20_000  # rows that are checked in one call, during which no other thread can run
Rows = Annotated[list[Vector], Field(min_length=2, fail_fast=True)]


def _as_array(rows: Any, check: ValidatorFunctionWrapHandler) -> Floats:
    if isinstance(rows, np.ndarray) and not _is_finite_table(rows):
        rows = rows.tolist()
    if not isinstance(rows, list | np.ndarray) or len(rows) < 2:
        check(rows)
    width = len(_checked(rows, 0, 2, check)[0])
    if width > limits.CHANNELS:
        raise ValueError(
            f"has {width} columns, and the limit is {limits.CHANNELS} sensors; is it "
            "transposed? Each row must be one time step"
        )
    if len(rows) * width > limits.TRACE_VALUES:
        raise ValueError(f"has {len(rows) * width:,} values; the limit is {limits.TRACE_VALUES:,}")
    if isinstance(rows, np.ndarray):
        return rows
    samples = np.empty((len(rows), width))
    for start in range(0, len(rows) - 1, STRETCH):  # they overlap, so that each has two rows
        stretch = _checked(rows, start, start + STRETCH + 1, check)
        for position, row in enumerate(stretch, start):
            if len(row) != width:
                raise ValueError(f"is ragged: row {position} has {len(row)} values, row 0 {width}")
        samples[start : start + len(stretch)] = stretch
    return samples


def _is_finite_table(rows: Floats) -> bool:
    """The rows of such an array are alike, so the first ones are checked for all."""
    return (
        rows.dtype == float and rows.ndim == 2 and len(rows) > 1 and bool(np.isfinite(rows).all())
    )


def _checked(
    rows: list[Any] | Floats, start: int, end: int, check: ValidatorFunctionWrapHandler
) -> list[list[float]]:
    try:
        stretch = rows[start:end]
        return check(stretch if isinstance(stretch, list) else stretch.tolist())
    except ValidationError as error:
        fault: Any = error.errors()[0]
        fault["loc"] = (start + fault["loc"][0], *fault["loc"][1:])
        raise ValidationError.from_exception_data(error.title, [fault]) from None


Samples = Annotated[
    Floats,
    GetPydanticSchema(lambda _, schema_of: schema_of(Rows)),
    WrapValidator(_as_array),
    PlainSerializer(np.ndarray.tolist, list[list[float]]),
]
