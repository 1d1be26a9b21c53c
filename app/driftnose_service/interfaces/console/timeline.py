"""All that happened to a device, on one axis of the time of measurement."""

from collections import defaultdict
from datetime import datetime
from textwrap import shorten, wrap

import numpy as np
from sqlalchemy import select

from driftnose.charts.plots import COLOURS, marker, named_axis, text
from driftnose.monitoring.accuracy import rate
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.service import Scope
from driftnose_service.features.queue import audits
from driftnose_service.interfaces.console import samples, words
from driftnose_service.interfaces.console.drawing import Figure, Trace, dates, figure, titled
from driftnose_service.interfaces.console.history import MOVED, History
from driftnose_service.storage.tables import (
    DeviceTable,
    EpisodeTable,
    EventTable,
    LabelTable,
    ReadingTable,
    VersionTable,
)

Mark = tuple[datetime, str]  # when, and what to say of it

MOST_MARKS, AUDIT_WINDOW = 200, 30
LANES = {  # the kinds of event in each
    "Drift": ("drift",),
    "Faults": ("fault", "recovery", "replacement"),
    "Changes": ("contradiction", "rollback", "pin", "exclusion"),
}
SELF_DATED = ("drift", "replacement")  # the other kinds are dated by the service's clock


def timeline(scope: Scope, device: DeviceTable, history: History) -> Figure:
    lanes = {name: _events(scope, device, history, kinds) for name, kinds in LANES.items()}
    lanes["Drift"] += _excursions(history)
    lanes["Labels"] = _labels(scope, device, history)
    lanes["Versions"] = _versions(scope, device, history)
    if scope.settings.background_class:
        lanes["Episodes"] = _episodes(scope, device)
    lanes["Audits"], accuracy = _audits(scope, device)
    drift = _line("drift", history.times, history.shifts.mean(1).tolist(), 0, "y2")
    traces = [_lane(n, name, marks) for n, (name, marks) in enumerate(lanes.items())]
    return figure(
        "Timeline",
        [*traces, drift, _confidence(history), accuracy],
        500,
        "By time of measurement, in UTC. Drift is how far the readings lie from the first of their "
        f"class. Confidence is not accuracy, which comes from the last {AUDIT_WINDOW} audits. "
        "Point at a mark to read it, and drag to zoom.",
        xaxis={"type": "date", "anchor": "y3"},
        yaxis=named_axis(list(lanes))
        | {"domain": [0.62, 1], "range": [len(lanes) - 0.5, -0.5], "fixedrange": True},
        yaxis2=titled("deviations", domain=[0.32, 0.56], rangemode="tozero", fixedrange=True),
        yaxis3={
            "domain": [0, 0.26],
            "range": [-0.1, 1.08],
            "tickformat": ".0%",
            "fixedrange": True,
        },
    )


def _lane(number: int, name: str, marks: list[Mark]) -> Trace:
    said = (wrap(shorten(what, 300), 44) for _, what in marks)
    return {
        "name": name,
        "x": dates(at for at, _ in marks),
        "y": [number] * len(marks),
        "text": ["<br>".join(map(text, lines)) for lines in said],
        "mode": "markers",
        "marker": marker(number) | {"size": 8},
        "hoverinfo": "x+text",
        "showlegend": False,
    }


def _line(name: str, times: list[datetime], values: list[float], style: int, axis: str) -> Trace:
    """Values of one moment, as from a file without times, are drawn as their mean."""
    by_time = defaultdict(list)
    for time, value in zip(dates(times), values, strict=True):
        if not np.isnan(value):
            by_time[time].append(value)
    means = [round(float(np.mean(group)), 3) for group in by_time.values()]
    look = {"mode": "lines+markers", "marker": marker(style) | {"size": 5}}
    line = {"color": COLOURS[style], "width": 1.5}
    return {"name": name, "x": [*by_time], "y": means, "yaxis": axis, "line": line, **look}


def _events(
    scope: Scope, device: DeviceTable, history: History, kinds: tuple[str, ...]
) -> list[Mark]:
    query = select(EventTable).filter_by(device_id=device.id).where(EventTable.kind.in_(kinds))
    return [
        (e.at if e.kind in SELF_DATED else history.measured_by(e.at), words.sensor(e.message))
        for e in scope.session.scalars(query.order_by(EventTable.id.desc()).limit(MOST_MARKS))
    ]


def _excursions(history: History) -> list[Mark]:
    """Each time that the sensors as a whole go far from where they began."""
    far = history.shifts.mean(1) >= MOVED
    starts = np.flatnonzero(far & ~np.r_[False, far[:-1]]).tolist()
    return [
        (history.times[n], "The readings lie far from the first of their class.") for n in starts
    ]


def _labels(scope: Scope, device: DeviceTable, history: History) -> list[Mark]:
    """The latest answers to requests, and the labels among the sample."""
    asked = select(LabelTable.reading_id).filter_by(device_id=device.id)
    asked = asked.where(LabelTable.asked_at.is_not(None)).order_by(LabelTable.asked_at.desc())
    readings = {*samples.by_id(scope, asked.limit(MOST_MARKS)), *history.readings}
    classes = ClassNames(scope)
    return sorted(
        {(r.measured_at, f"Labelled {classes.name(r.class_id)}") for r in readings if r.class_id}
    )


def _versions(scope: Scope, device: DeviceTable, history: History) -> list[Mark]:
    """Each at the last reading that its refresh could see."""
    seen = (
        select(ReadingTable.measured_at)
        .where(ReadingTable.device_id == device.id, ReadingTable.id <= VersionTable.last_reading)
        .order_by(ReadingTable.id.desc())
        .limit(1)
    )
    query = select(VersionTable, seen.scalar_subquery()).filter_by(device_id=device.id)
    found = scope.session.execute(query.order_by(VersionTable.id.desc()).limit(MOST_MARKS))
    return [
        (
            at or history.measured_by(version.created_at),
            f"Version {version.id}: {version.card['reason']}" + " (refused)" * (not version.passed),
        )
        for version, at in found
    ]


def _episodes(scope: Scope, device: DeviceTable) -> list[Mark]:
    query = select(EpisodeTable).filter_by(device_id=device.id).order_by(EpisodeTable.id.desc())
    return [
        (episode.start, f"Episode {episode.id}, of {words.counted(episode.readings, 'reading')}")
        for episode in scope.session.scalars(query.limit(MOST_MARKS))
    ]


def _audits(scope: Scope, device: DeviceTable) -> tuple[list[Mark], Trace]:
    found = sorted(audits.answered(scope, device, MOST_MARKS), key=lambda one: one[0].measured_at)
    marks = [
        (row.measured_at, f"Right: {label}" if label == said else f"{label} was taken for {said}")
        for row, label, said in found
    ]
    hits = [label == said for _, label, said in found]
    rates = (rate(hits[max(0, n - AUDIT_WINDOW) : n]) for n in range(1, len(hits) + 1))
    shares = [one.estimate for one in rates if one]
    return marks, _line("audited accuracy", [at for at, _ in marks], shares, 1, "y3")


def _confidence(history: History) -> Trace:
    said = [reading.prediction for reading in history.readings]
    periods = ([one["confidence"] for n in rows if (one := said[n])] for rows in history.periods)
    means = [float(np.mean(period)) if period else np.nan for period in periods]
    return _line("confidence on arrival", history.times, means, 2, "y3")
