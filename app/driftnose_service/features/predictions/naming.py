"""Turn values that a board sends by name into a vector in the project's order."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from driftnose.files.names import column_key, hint_of
from driftnose_service.core import limits
from driftnose_service.core.errors import Invalid, Location

Named = dict[str, Any]  # by the path, such as "ANALOG.A0" for a value that came nested
ASIDE = ("time", "maybe time", "context", "metadata", "sample", "key", "device", "label")


def in_order(
    values: Named, columns: Sequence[str] | None, at: Location
) -> tuple[list[float], Named]:
    """The vector, and the values that no column takes. A column matches a path or its last name."""
    if not columns:
        raise Invalid("values by name need the project's `columns`; set them, or send a list", at)
    rest = dict(values)
    if not all(name in rest for name in columns):
        rest = _under_columns(values, columns, at)
    vector = [rest.pop(name) for name in columns]
    for name, value in zip(columns, vector, strict=True):
        if not _is_number(value):
            raise Invalid(f"Input should be a finite number (found {value!r:.60})", (*at, name))
    return [float(value) for value in vector], rest


def columns_for(values: Named, at: Location) -> list[str]:
    """A new project's columns: the numbers, apart from such as clocks, counters and humidity."""
    leaves = Counter(column_key(_leaf(path)) for path in values)
    columns = [
        _leaf(path) if leaves[column_key(_leaf(path))] == 1 else path
        for path, value in values.items()
        if _is_number(value) and not any(hint_of(name) in ASIDE for name in path.split("."))
    ]
    if not 0 < len(set(map(column_key, columns))) == len(columns) <= limits.FEATURES:
        raise Invalid(
            "it names no gas sensor, too many, or one twice; set the project's `columns`", at
        )
    if unfit := [
        n for n in columns if not (n.strip().isprintable() and 0 < len(n) <= limits.NAME_LENGTH)
    ]:
        raise Invalid(f"{unfit[0]!r:.60} cannot be the name of a column", at)
    return columns


def _under_columns(values: Named, columns: Sequence[str], at: Location) -> Named:
    paths: dict[str, list[str]] = {}
    for path in values:
        paths.setdefault(column_key(_leaf(path)), []).append(path)
    paths |= {column_key(path): [path] for path in values}
    renamed = dict(values)
    for name in columns:
        if len(found := paths.get(column_key(name), [])) != 1:
            cause = f"has {name!r} as {' and '.join(found[:2])}" if found else f"lacks {name!r}"
            raise Invalid(f"{cause}; it names {', '.join(list(values)[:12])[:300]}", at)
        renamed.pop(found[0], None)
        renamed[name] = values[found[0]]
    return renamed


def _leaf(path: str) -> str:
    return path.rpartition(".")[2] if not path.rpartition(".")[2].isdecimal() else path


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e308
