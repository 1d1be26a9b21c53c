"""Tell whether a sheet is a table of readings, a recording, a lab's results or a manifest."""

from itertools import pairwise
from typing import Literal

import numpy as np

from driftnose.files.blocks import Block
from driftnose.files.faults import Fault
from driftnose.files.names import SECONDS, column_key
from driftnose.files.options import TRACE_OPTIONS, Kind, Options, Project
from driftnose.files.parsing import Parser
from driftnose.files.patterns import counts
from driftnose.files.times import past_midnight

MOST_NOTES = 3  # columns of numbers in a sheet that holds no readings
MOST_USUAL_CHANNELS = 64
FEWEST_STEPS, FEWEST_SMOOTH_STEPS = 5, 16
SLOWEST_STEP = 5  # seconds; dated rows further apart are separate readings
SLOWEST_ELAPSED_STEP = 60
TIMED_ROWS = 200
# A column's step-to-step deviation over its whole deviation is 1.4 if its rows are independent.
SMOOTH, ROUGH = 0.5, 0.9
FLAT = 0.03  # of its level; readings of different things vary more


class KindInDoubt(Fault):
    def __init__(self, why: str) -> None:
        super().__init__(
            f"{why}; give --as traces if it is a recording, or --as table if each row is a reading"
        )


def wants_traces(options: Options, project: Project) -> bool:
    if options.kind:
        return options.kind == "traces"
    return bool(project.channels or (options.given & TRACE_OPTIONS and not project.columns))


def kind_of(parser: Parser) -> Kind | Literal["manifest"]:
    sheet, layout, options, project = parser.sheet, parser.layout, parser.options, parser.project
    sensors, numbers = len(layout.having("sensor")), len(layout.having("sensor", "context"))
    known = {column_key(name) for name in project.names}
    no_readings = sensors <= MOST_NOTES and known.isdisjoint(map(column_key, layout.names))
    if "file" in layout.roles and no_readings and options.kind != "table":
        return "manifest"
    paired = {"sample", "label"} <= set(layout.roles) or (
        not sheet.named and len(layout.names) == 2 and not sheet.numeric[0] and not sensors
    )
    unfit = not sensors or numbers < (project.dimension or 1)
    if options.kind == "results" or (paired and no_readings and unfit):
        return "results"
    if options.kind or wants_traces(options, project):
        return options.kind or "traces"
    if project.columns or project.dimension in (sensors, numbers) or "key" in layout.roles:
        return "table"
    return "traces" if sheet.is_log else _by_evidence(parser)


def step_numbers(parser: Parser) -> list[int]:
    """A column `sample` that counts 1, 2, 3 may number a recording's steps."""
    named = set(parser.layout.having("sample")) - parser.layout.given
    return [n for n in named if counts(parser.sheet.values[:, n])]


def _by_evidence(parser: Parser) -> Kind:
    sheet, layout, times = parser.sheet, parser.layout, parser.times
    rows, sensors = len(sheet.sample), layout.having("sensor")
    owners = [
        sheet.columns[n] for n in layout.having("label", "sample") if n not in step_numbers(parser)
    ]
    runs = 1 + max((sum(a != b for a, b in pairwise(c)) for c in owners), default=0)
    if not sensors or rows < FEWEST_STEPS * runs:
        return "table"

    step, elapsed = _step(parser), _elapsed_step(parser)
    if step is not None and step <= SLOWEST_STEP:
        return "traces"
    if elapsed is not None and elapsed <= SLOWEST_ELAPSED_STEP:
        if step is None or (sheet.values[0, times.elapsed] == 0 and _roughness(parser) < SMOOTH):
            return "traces"
        if times.unit and step > 2 * elapsed:  # the dates only say on which day it was recorded
            return "traces"
    if (
        times.date is not None
        or (owners and not sheet.is_serial)
        or len(sensors) > MOST_USUAL_CHANNELS
    ):
        return "table"
    if (roughness := _roughness(parser)) < SMOOTH:
        return "traces"
    scattered = roughness > ROUGH and not _is_flat(parser) and not sheet.is_serial
    if rows < FEWEST_SMOOTH_STEPS or scattered:
        return "table"
    raise KindInDoubt("it has no clock, and its rows may or may not follow on from each other")


def _step(parser: Parser) -> float | None:
    """The usual seconds from row to row, by the dates or the times of day."""
    seconds = parser.times.seconds(Block.of(parser.sheet.head[:TIMED_ROWS]))
    if seconds is None or len(seconds := seconds[~np.isnan(seconds)]) < 2:
        return None
    steps = np.abs(np.diff(past_midnight(seconds) if parser.times.date is None else seconds))
    if not steps.any():
        return None
    return float(np.median(steps) or np.median(steps[steps > 0]) * (steps > 0).mean())


def _elapsed_step(parser: Parser) -> float | None:
    """The usual seconds from row to row by the elapsed time, or 0 if its unit is not known."""
    times = parser.times
    if times.elapsed is None or times.unit in ("h", "d"):
        return None
    steps = np.diff(parser.sheet.values[:, times.elapsed])
    if (steps >= 0).mean() < 0.8 or not (steps > 0).any():
        return None
    return float(np.nanmedian(steps)) * SECONDS[times.unit] if times.unit else 0.0


def _roughness(parser: Parser) -> float:
    """Of the smoothest third of the sensors, since others may be stuck or all noise."""
    values = parser.sheet.values[:, parser.layout.having("sensor")]
    values = values[~np.isnan(values).any(1)]
    if len(values) < FEWEST_SMOOTH_STEPS or not len(varying := values.T[values.std(0) > 0]):
        return np.inf
    return float(np.quantile(np.diff(varying).std(1) / varying.std(1), 1 / 3))


def _is_flat(parser: Parser) -> bool:
    values = parser.sheet.values[:, parser.layout.having("sensor")]
    return bool(np.median(values.std(0) - FLAT * np.abs(values.mean(0))) <= 0)
