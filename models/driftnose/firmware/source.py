"""Numbers, names and templates as C source."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from string import Template

import numpy as np
from numpy.typing import ArrayLike

FLOAT_RANGE = (1e-30, 1e31)  # a model with scales beyond it is written in doubles
PER_LINE = 6  # numbers


@dataclass(frozen=True)
class Precision:
    """Writes numbers as floats if `single`, and otherwise as doubles."""

    single: bool

    @classmethod
    def holding(cls, scales: ArrayLike) -> "Precision":
        sizes = np.abs(scales)
        return cls(bool(((FLOAT_RANGE[0] < sizes) & (sizes < FLOAT_RANGE[1])).all()))

    def number(self, value: float) -> str:
        """The shortest literal that keeps the value.

        >>> Precision(single=True).number(1 / 3)
        '0.33333334f'
        """
        if not self.single:
            return repr(float(value))
        return f"{np.float32(value if abs(value) >= FLOAT_RANGE[0] else 0)!s}f"

    def table(self, name: str, values: ArrayLike, kind: str = "driftnose_real") -> str:
        return _table(kind, name, [self.number(value) for value in np.ravel(values).tolist()])

    def tables(self, **arrays: ArrayLike) -> str:
        return "\n".join(self.table(name, values) for name, values in arrays.items())


def fill(template: str, **values: object) -> str:
    path = files("driftnose.firmware").joinpath("templates", f"{template}.h.in")
    return Template(path.read_text(encoding="utf-8")).substitute(values)


def integers(name: str, values: Sequence[int]) -> str:
    return _table("int", name, [f"{value:d}" for value in values])


def strings(name: str, texts: Sequence[str]) -> str:
    """An array of arrays, so that on AVR no pointer has to be read from flash."""
    width = max(len(text.encode()) for text in texts) + 1
    rows = ",\n    ".join(map(string, texts))
    return f"static const char driftnose_{name}[][{width}] DRIFTNOSE_FLASH = {{\n    {rows}\n}};"


def string(text: str) -> str:
    r"""Only letters, digits and a few harmless signs are written as themselves.

    >>> print(string('*/ "é"'))
    "\052\057 \042\303\251\042"
    """
    plain = [
        chr(b) if b < 128 and (chr(b).isalnum() or b in b" -_.,+()") else f"\\{b:03o}"
        for b in text.encode()
    ]
    return f'"{"".join(plain)}"'


def _table(kind: str, name: str, numbers: list[str]) -> str:
    lines = (", ".join(numbers[n : n + PER_LINE]) for n in range(0, len(numbers), PER_LINE))
    body = ",\n    ".join(lines)
    declaration = f"static const {kind} driftnose_{name}[{len(numbers)}] DRIFTNOSE_FLASH"
    return f"{declaration} = {{\n    {body}\n}};"
