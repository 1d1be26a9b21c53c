"""Pass a file's records on in blocks that are worth a request, and read while waiting for one."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from driftnose.files.records import Facts, Readings, Trace
from driftnose_service.core import limits

MOST_VALUES = 1_000_000  # in a joined block, whose commit keeps other writers waiting
METADATA_VALUES = 5  # what a field of metadata counts as, since it is sent as text with its name

T = TypeVar("T")


def joined(records: Iterable[Readings | Trace | Facts]) -> Iterator[Readings | Trace | Facts]:
    """Join consecutive blocks of readings. Each commit rewrites much of the index of keys."""
    blocks, rows, values = list[Readings](), 0, 0
    for record in records:
        if not isinstance(record, Readings):  # a part's records are all of one kind
            yield record
            continue
        size = record.values.size + METADATA_VALUES * sum(len(f.metadata) for f in record.facts)
        if blocks and (rows + len(record.facts) > limits.ITEMS or values + size > MOST_VALUES):
            yield _join(blocks)
            blocks, rows, values = [], 0, 0
        blocks.append(record)
        rows, values = rows + len(record.facts), values + size
    if blocks:
        yield _join(blocks)


def ahead(items: Iterator[T]) -> Iterator[T]:
    """The same items, none of which is None. A thread makes the next while one is in use."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item


def _join(blocks: list[Readings]) -> Readings:
    facts = [one for block in blocks for one in block.facts]
    return Readings(facts, np.concatenate([block.values for block in blocks]))
