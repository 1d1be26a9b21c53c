"""A sheet as a recording: its samples, its clock, and the stretches that belong together."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from driftnose.arrays import Floats, Ints
from driftnose.files.faults import Fault
from driftnose.files.names import SECONDS
from driftnose.files.parsing import Parser
from driftnose.files.records import Facts, PassedOver
from driftnose.files.times import past_midnight
from driftnose.readings import fold

MOST_VALUES = 20_000_000
SLOWEST_STEP = 20  # seconds; a longer step of whole numbers is as likely in milliseconds
CLOSE = 0.1  # two rates that differ by less than this share are the same
_folded = lru_cache(maxsize=1024)(fold)


@dataclass(frozen=True)
class Recording:
    samples: Floats  # (steps, channels)
    lines: Ints
    seconds: Floats | None  # each step's time, from any origin
    runs: dict[int, Facts]  # by its first step: each stretch of one label, sample and device


def read_recording(parser: Parser, channels: list[int], passed: PassedOver) -> Recording:
    layout, times = parser.layout, parser.times
    owners, notes = layout.having("label", "sample", "device"), layout.having("metadata", "amount")
    amounts, elapsed = layout.having("amount"), [] if times.elapsed is None else [times.elapsed]
    by_wall = not elapsed or not (times.unit or parser.options.time_unit)
    tables, lines, walls, runs = [], list[int](), [], dict[int, Facts]()
    owner, noted, tick = None, None, -np.inf
    for rows, values in parser.values([*channels, *elapsed], passed):
        owning = _row_by_row([list(map(_folded, rows.column(n))) for n in owners], len(rows))
        saying = _row_by_row([rows.column(n) for n in notes if elapsed], len(rows))
        steps = zip(owning, saying, values[:, -1].tolist(), strict=True)
        for position, (owned, said, now) in enumerate(steps):
            # A clock that starts again as a column such as `run` changes marks the next run.
            if owned != owner or (now < tick and said != noted):
                [runs[len(lines) + position]] = parser.facts(rows.row(position), amounts)
            owner, noted, tick = owned, said, now
        lines += rows.lines
        tables.append(values)
        if by_wall and (some := times.seconds(rows)) is not None:
            walls.append(some)
        if len(lines) * len(channels) > MOST_VALUES:
            raise Fault(
                f"a recording may hold {MOST_VALUES:,} values; split it, or give --as table"
            )
    if len(lines) < 2:
        raise Fault(f"{len(lines)} steps make no trace; see --time-runs and --as")

    table, seconds = np.concatenate(tables), None
    if walls and np.ptp(wall := np.concatenate(walls)) != 0:
        if np.isnan(wall).any():
            raise Fault("its time is missing", f"line {lines[np.isnan(wall).argmax()]}")
        seconds = past_midnight(wall) if times.date is None else wall
    if elapsed and (seconds is None or np.diff(seconds).max() >= SECONDS["d"]):
        seconds = table[:, -1] * SECONDS[_unit(parser, table[:, -1])]
    samples = table[:, : len(channels)]
    if seconds is not None and len(runs) == 1 and np.diff(seconds).max() <= 0 < np.ptp(seconds):
        [oldest] = parser.facts(rows.row(len(rows) - 1), amounts)  # the newest row came first
        return Recording(samples[::-1], np.array(lines[::-1]), seconds[::-1], {0: oldest})
    return Recording(samples, np.array(lines), seconds, runs)


def _row_by_row(columns: list[list[str]], rows: int) -> Iterable[tuple[str, ...]]:
    return zip(*columns, strict=True) if columns else [()] * rows


def _unit(parser: Parser, clock: Floats) -> str:
    step = np.median(np.diff(clock))
    unit = parser.options.time_unit or parser.times.unit or parser.project.answers.time_unit
    if unit or step < SLOWEST_STEP or (clock % 1).any():
        return unit or "s"
    if abs(step / 1000 - 1) < CLOSE:
        return "ms"
    raise Fault(f"its time grows by {step:g} a step; say with --time-unit whether that is s or ms")
