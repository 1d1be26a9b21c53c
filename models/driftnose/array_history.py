"""One device's readings in memory. No call's cost grows with the readings that it leaves alone."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftnose.arrays import Floats, Ints, Names
from driftnose.readings import NO_LABEL, Readings

GROWTH = 1.5  # of the arrays when they are full, so that adding takes constant time on average


class ArrayHistory:
    """A `History` of readings whose ids are their row numbers."""

    def __init__(self, first: Readings) -> None:
        self._rows, self._count = first[:0], 0  # the rows after `_count` are spare
        self._measured, self._gauged = _Index(), _Index()
        self._labelled = defaultdict[str, _Index](_Index)
        self.extend(first)

    def __len__(self) -> int:
        return self._count

    @property
    def readings(self) -> Readings:
        """A view. Change its labels and amounts only through `label`, which keeps the indexes."""
        return self._rows[: self._count]

    @property
    def width(self) -> int:
        return self._rows.features.shape[1]

    @property
    def latest_time(self) -> float:
        return float(self._rows.times[self._measured.last(1)[0]])

    def extend(self, new: Readings) -> None:
        start, end = self._count, self._count + len(new)
        columns = zip(vars(self._rows).values(), vars(new).values(), strict=True)
        self._rows = Readings(*(_written(old, start, values) for old, values in columns))
        self._count = end
        self._measured.update(new.ids, True, self._rows.times)
        self._index_labels(new.ids, True)

    def label(self, rows: Ints, labels: Names, amounts: Floats) -> None:
        ids = np.unique(self.readings.ids[rows])
        self._index_labels(ids, False)
        self._rows = replace(self._rows, labels=_wide_enough(self._rows.labels, labels))
        self.readings.labels[rows], self.readings.amounts[rows] = labels, amounts
        self._index_labels(ids, True)

    def count_classes(self) -> int:
        return sum(bool(index.ids) for index in self._labelled.values())

    def last_arrived(self, count: int, after: int = -1) -> list[int]:
        return list(range(self._count - 1, after, -1)[:count])

    def last_measured(self, count: int) -> list[int]:
        return self._measured.last(count)

    def last_labelled(self, count: int) -> list[int]:
        return [i for index in self._labelled.values() for i in index.last(count)]

    def last_gauged(self, count: int) -> list[int]:
        return self._gauged.last(count)

    def borrowed(self, count: int) -> list[int]:
        return []

    def _index_labels(self, ids: Ints, listed: bool) -> None:
        rows, labels = self._rows, self._rows.labels[ids]
        for name in set(labels.tolist()) - {NO_LABEL}:
            self._labelled[name].update(ids[labels == name], listed, rows.times)
        self._gauged.update(ids[~np.isnan(rows.amounts[ids])], listed, rows.ids)


class _Index:
    """Ids in the order of (key, id)."""

    def __init__(self) -> None:
        self.ids: list[int] = []

    def last(self, count: int) -> list[int]:
        return self.ids[: -count - 1 : -1]

    def update(self, ids: Ints, listed: bool, keys: Floats | Ints) -> None:
        """Add `ids`, or take them out. Only the stretch that they span is sorted again."""
        if not len(ids):
            return

        def place(reading: int) -> tuple[float, int]:
            return keys[reading], reading

        first, last = _ordered(ids, keys)[[0, -1]]
        start = bisect_left(self.ids, place(first), key=place)
        end = bisect_right(self.ids, place(last), start, key=place)
        old = np.array(self.ids[start:end], dtype=int)
        new = np.concatenate([old, ids]) if listed else old[~np.isin(old, ids)]
        self.ids[start:end] = _ordered(new, keys).tolist()


def _ordered(ids: Ints, keys: Floats | Ints) -> Ints:
    return ids[np.lexsort((ids, keys[ids]))]


def _wide_enough(column: NDArray[Any], values: NDArray[Any]) -> NDArray[Any]:
    """The column, or a copy if its names are shorter than these."""
    return column.astype(np.promote_types(column.dtype, values.dtype), copy=False)


def _written(column: NDArray[Any], start: int, values: NDArray[Any]) -> NDArray[Any]:
    """The column with `values` from row `start` on, as a larger copy if they do not fit."""
    column, end = _wide_enough(column, values), start + len(values)
    if end > len(column):
        full, column = column, np.empty((int(GROWTH * end), *column.shape[1:]), column.dtype)
        column[:start] = full[:start]
    column[start:end] = values
    return column
