"""Column types that mean the same on SQLite and PostgreSQL."""

from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter
from sqlalchemy import JSON, BigInteger, DateTime, Dialect, Integer, TypeDecorator
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from driftnose.arrays import Floats

# SQLite numbers rows by itself only in a column of exactly the type INTEGER, which has 64 bits.
Id = BigInteger().with_variant(Integer, "sqlite")


EARLIEST, LATEST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


class Moment(TypeDecorator[datetime]):
    """Stored as UTC without a zone, because SQLite would drop a zone without converting."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and datetime.combine(value, value.time(), UTC)  # `replace` is slower


class ForNumpy(FunctionElement[Any]):
    """A `Moment` as text or microseconds, since numpy is slow to make datetime64 of a datetime."""

    inherit_cache = True


@compiles(ForNumpy)
def _compile(element: ForNumpy, compiler: SQLCompiler, **options: Any) -> str:
    moment = compiler.process(element.clauses, **options)
    if compiler.dialect.name == "sqlite":
        return moment
    return f"CAST(date_part('epoch', {moment}) * 1e6 AS BIGINT)"


class Document(TypeDecorator[Any]):
    """A frozen dataclass, stored as JSON."""

    impl = JSON(none_as_null=True)
    cache_ok = True

    def __init__(self, shape: type) -> None:
        super().__init__()
        self.shape, self._adapter = shape, TypeAdapter[Any](shape)

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        return None if value is None else self._adapter.dump_python(value, mode="json")

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return None if value is None else self._adapter.validate_python(value)


def to_blob(values: Floats) -> bytes:
    """Little-endian doubles in row order: exactly the numbers that were posted."""
    return values.astype("<f8", copy=False).tobytes()


def to_blobs(matrix: Floats) -> list[bytes]:
    """What `to_blob` gives for each row."""
    return row_blobs(matrix.astype("<f8", copy=False))


def row_blobs(matrix: NDArray[Any]) -> list[bytes]:
    rows = np.ascontiguousarray(matrix).view(f"V{matrix.shape[1] * matrix.itemsize}")
    return rows.ravel().tolist()


def from_blob(blob: bytes, width: int) -> Floats:
    """The matrix (rows, width) that `to_blob` wrote, or several vectors' blobs joined."""
    return np.frombuffer(blob, "<f8").reshape(-1, width)
