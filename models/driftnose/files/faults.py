"""Why a file is refused, and what to ask where it could mean two things."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(frozen=True)
class Preview:
    """A sheet's first rows, with the role that each column would get."""

    columns: list[str]
    roles: list[str]
    rows: list[list[str]]


class Fault(ValueError):
    """`place` leads from the file to the cell, such as ("a.csv", "line 5", "column MQ2")."""

    def __init__(self, cause: object, *place: str) -> None:
        super().__init__(cause)
        self.cause, self.place = str(cause), place
        self.preview: Preview | None = None

    def __str__(self) -> str:
        return f"{', '.join(self.place)}: {self.cause}" if self.place else self.cause


@contextmanager
def within(*place: str, preview: Preview | None = None) -> Iterator[None]:
    """Raise any ValueError as a Fault that lies in this place."""
    try:
        yield
    except ValueError as error:
        fault = error if isinstance(error, Fault) else Fault(error)
        outer = tuple(filter(None, place))
        fault.place = fault.place if fault.place[: len(outer)] == outer else outer + fault.place
        fault.preview = fault.preview or preview
        raise fault from None


def listed(names: Iterable[str], most: int = 12) -> str:
    """
    >>> listed("abcd", most=2)
    'a, b and 2 more'
    """
    names = list(names)
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(name[:80] for name in names[:most]) + more


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
