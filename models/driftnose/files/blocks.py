"""Many rows of one width, with their cells in one Arrow array."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Self

import numpy as np
import pyarrow as pa

from driftnose.arrays import Ints
from driftnose.files.rows import Row, Stretch

BLOCK_ROWS, BLOCK_CELLS = 4999, 200_000  # a block has one row more, and two fit in a request


@dataclass(frozen=True)
class Block:
    lines: list[int]
    cells: pa.StringArray  # row after row
    flaws: dict[int, str]  # of its rows, by line

    @classmethod
    def of(cls, pieces: Iterable[Row | Stretch]) -> Self:
        lines, arrays, flaws = list[int](), [], dict[int, str]()
        for _, group in groupby(pieces, type):
            some = list(group)
            lines += chain.from_iterable(piece.lines for piece in some)
            arrays += [piece.cells.flatten() for piece in some if isinstance(piece, Stretch)]
            if cells := list(chain.from_iterable(p.cells for p in some if isinstance(p, Row))):
                arrays.append(pa.array(cells, pa.string()))
            flaws |= {row.line: row.flaw for row in some if isinstance(row, Row) and row.flaw}
        return cls(lines, pa.concat_arrays(arrays), flaws)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def width(self) -> int:
        return len(self.cells) // len(self.lines)

    def column(self, n: int) -> list[str]:
        return self.pick([n]).to_pylist()

    def pick(self, columns: Sequence[int]) -> pa.StringArray:
        """The cells of these columns, row after row."""
        return self._cells_at(np.arange(len(self)), np.array(columns, int))

    def row(self, position: int) -> Row:
        cells = self.cells.slice(position * self.width, self.width)
        return Row(self.lines[position], cells.to_pylist())

    def only(self, positions: Ints) -> "Block":
        lines = [self.lines[position] for position in positions]
        return Block(lines, self._cells_at(positions, np.arange(self.width)), self.flaws)

    def _cells_at(self, positions: Ints, columns: Ints) -> pa.StringArray:
        return self.cells.take(np.add.outer(positions * self.width, columns).ravel())


def in_blocks(pieces: Iterable[Row | Stretch], width: int) -> Iterator[Block]:
    """All blocks but the last have the same number of rows, however the rows come."""
    size = room = 1 + min(BLOCK_ROWS, BLOCK_CELLS // width)
    held = list[Row | Stretch]()
    for piece in pieces:
        while isinstance(piece, Stretch) and len(piece) > room:
            yield Block.of([*held, piece[:room]])
            piece, held, room = piece[room:], [], size
        held.append(piece)
        if not (room := room - len(piece.lines)):
            yield Block.of(held)
            held, room = [], size
    if held:
        yield Block.of(held)
