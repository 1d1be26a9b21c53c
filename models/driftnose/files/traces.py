"""A recording as one trace, or as several."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np

from driftnose.arrays import Floats
from driftnose.features.channels import Channel
from driftnose.features.cutting import find_exposures
from driftnose.files.faults import Fault, counted, listed
from driftnose.files.keys import fingerprint
from driftnose.files.kinds import SLOWEST_STEP, KindInDoubt, wants_traces
from driftnose.files.names import numbered_sensors
from driftnose.files.options import TRACE_OPTIONS
from driftnose.files.parsing import Parser
from driftnose.files.recordings import CLOSE, Recording, read_recording
from driftnose.files.records import Part, PassedOver, Trace

LONGEST_SNIFF = 1200  # seconds; a longer dated log may as well be a monitor's readings
Cut = tuple[slice, int]  # a trace's steps, and the step that gives its label


def read_traces(parser: Parser, began: datetime | None) -> Part:
    """`began` is when the recording started, for a sheet that does not say."""
    layout, options, project, passed = parser.layout, parser.options, parser.project, PassedOver()
    columns, channels = _channels(parser)
    sensing = np.array([channel.unit != "context" for channel in channels])
    names = np.array([channel.name for channel in channels])
    notes = [f"{counted(sensing.sum(), 'sensor')}: {listed(names[sensing].tolist())}"]
    notes += [] if sensing.all() else [f"context: {listed(names[~sensing].tolist())}"]
    notes += layout.describe("label", "amount", "time", "sample", "device")
    others = layout.having("sensor", "context", "metadata", "key", "file")
    if unused := [layout.names[n] for n in others if n not in columns and layout.names[n]]:
        notes.append(f"not used: {listed(unused)}")

    def records() -> Iterator[Trace]:
        parser.numbers.optional = np.array(columns)[~sensing].tolist()
        recording = read_recording(parser, columns, passed)
        samples, seconds = _filled(recording.samples, names.tolist(), notes), recording.seconds
        rate = _rate(parser, seconds)
        clock = np.arange(len(samples)) / rate if rate else seconds
        if len(stuck := names[np.ptp(samples, axis=0) == 0]):
            notes.append(f"constant: {listed(stuck.tolist())}")
        notes.append(counted(len(samples), "step"))
        notes.append("it states no rate" if clock is None else f"{np.ptp(clock):g} s long")
        starts = list(recording.runs)
        for steps, telling in _cuts(parser, recording, samples[:, sensing], clock):
            start = starts[np.searchsorted(starts, telling, side="right") - 1]
            facts = replace(recording.runs[start], line=int(recording.lines[steps.start]))
            if moment := facts.measured_at or began:
                origin = start if facts.measured_at else 0
                offset = (
                    0 if clock is None else np.clip(clock[steps.start] - clock[origin], -1e9, 1e9)
                )
                facts.measured_at = parser.times.zoned(moment) + timedelta(seconds=float(offset))
            facts.key = fingerprint(samples[steps])
            yield Trace(facts, samples[steps], _times(recording, steps), rate)

    part = Part("traces", records(), notes, passed, columns=names.tolist())
    part.options = TRACE_OPTIONS - ({"time_unit"} if parser.times.elapsed is None else set())
    if not (project.channels or project.sensors or project.dimension):
        part.settings["channels"] = [{"name": c.name, "unit": c.unit} for c in channels]
    if options.extractor not in (None, project.extractor):
        if project.dimension:
            raise Fault("the project has another extractor; change that in its settings")
        part.settings["extractor"] = options.extractor
    return part


def _channels(parser: Parser) -> tuple[list[int], list[Channel]]:
    """The columns to send, and what each is."""
    layout, project = parser.layout, parser.project
    columns = layout.having("sensor", "context")
    known = project.channels or [Channel(name) for name in project.sensors or ()]
    numbered = numbered_sensors(len(known))
    if parser.sheet.named and known and (project.channels or project.sensors != numbered):
        return layout.positions([channel.name for channel in known]), known
    if known and len(known) != len(columns):
        raise Fault(f"it has {len(columns)} channels, and the project's traces have {len(known)}")
    if "sensor" not in layout.roles:
        raise Fault(f"it has no gas sensor's channel among {listed(layout.names)}")
    own = zip(layout.named(columns), numbered_sensors(len(columns)), columns, strict=True)
    return columns, known or [
        Channel(
            number if name == f"column {n + 1}" else name,
            "context" if layout.roles[n] == "context" else "raw",
        )
        for name, number, n in own
    ]


def _filled(samples: Floats, names: list[str], notes: list[str]) -> Floats:
    """Only the median of a context channel is used, so that is what fills its gaps."""
    gaps = np.isnan(samples)
    for n in np.flatnonzero(gaps.any(0)):
        if gaps[:, n].all():
            raise Fault(f"{names[n]} has no value at all")
        samples[gaps[:, n], n] = np.nanmedian(samples[:, n])
        notes.append(f"{names[n]} has {counted(gaps[:, n].sum(), 'gap')}, filled with its median")
    return samples


def _rate(parser: Parser, seconds: Floats | None) -> float | None:
    """The rate of a recording without a clock."""
    asked, stated = parser.options.rate_hz, parser.sheet.rate_hz
    if seconds is not None:
        stated = 1 / float(np.median(np.diff(seconds)) or np.ptp(seconds) / len(seconds) or 1)
    if asked and stated and abs(asked / stated - 1) > CLOSE:
        raise Fault(f"--rate-hz cannot take effect: its own clock runs at {stated:.3g} Hz")
    return (stated or asked or parser.project.answers.rate_hz) if seconds is None else None


def _times(recording: Recording, steps: slice) -> Floats | None:
    if steps.stop - steps.start < 2:
        cause = "one step makes no trace; give --as table if each row is a reading"
        raise Fault(cause, f"line {recording.lines[steps.start]}")
    if recording.seconds is None:
        return None
    seconds = recording.seconds[steps]
    if (backwards := np.diff(seconds) < 0).any():
        line = recording.lines[steps][backwards.argmax() + 1]
        raise Fault("the time goes backwards", f"line {line}")
    return (seconds - seconds[0]).round(6)


def _cuts(parser: Parser, recording: Recording, sensors: Floats, clock: Floats | None) -> list[Cut]:
    options, project = parser.options, parser.project
    runs = [slice(*pair) for pair in pairwise([*recording.runs, len(sensors)])]
    guessed = not wants_traces(options, project) and parser.times.date is not None
    if guessed and clock is not None and np.median(np.diff(clock)) <= SLOWEST_STEP:
        longest = max(np.ptp(clock[run]) for run in runs)
        if longest > LONGEST_SNIFF:
            raise KindInDoubt(f"it is a dated log of {longest / 60:.0f} minutes")
    cut = options.cut
    if options.window_seconds:
        if clock is None:
            raise Fault("--window-seconds needs a time column or --rate-hz")
        runs = [window for run in runs for window in _windows(run, clock, options.window_seconds)]
    elif cut is None and len(runs) == 1:
        plain = sum(piece.plain for piece in find_exposures(sensors))
        if plain > 1 and (cut := project.answers.cut) is None:
            cause = f"it seems to hold {plain} exposures; give --cut for a trace each, or --no-cut"
            raise Fault(cause)
    if not cut:
        return [(run, run.start) for run in runs]
    return [(piece.rows, piece.peak) for piece in find_exposures(sensors)]


def _windows(run: slice, clock: Floats, seconds: float) -> list[slice]:
    """Cut into windows. A short remainder is joined to the last window."""
    numbers = (clock[run] - clock[run.start]).round(6) // seconds
    starts = run.start + np.flatnonzero(np.diff(numbers, prepend=-1))
    if len(starts) > 1 and clock[run.stop - 1] - clock[starts[-1]] < seconds / 2:
        starts = starts[:-1]
    return [slice(*pair) for pair in pairwise([*starts.tolist(), run.stop])]
