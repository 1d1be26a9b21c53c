"""How a device's readings have moved: on a map, and sensor by sensor."""

from dataclasses import replace

import numpy as np

from driftnose.charts import principal_plane
from driftnose.charts.plots import INK, MUTED, marker, named_axis, text
from driftnose_service.interfaces.console import words
from driftnose_service.interfaces.console.drawing import SHADES, UNITLESS, Figure, dots, figure
from driftnose_service.interfaces.console.history import History

MOST_STEPS = 10
DAY = 86_400  # seconds
EXCLUDED = {"color": INK, "symbol": "x-thin-open", "size": 11}


def drift_map(history: History, styles: dict[str, int]) -> Figure:
    count, readings = len(history.readings), history.readings
    points = principal_plane(history.scaled.reshape(count, -1))
    steps = np.arange(count) * min(MOST_STEPS, len(history.periods)) // count
    times = np.array([f"{reading.measured_at:%Y-%m-%d %H:%M:%S}" for reading in readings])
    groups = [
        *((name, history.names == name, marker(style)) for name, style in styles.items()),
        ("no answer", history.names == "", {"color": MUTED, "symbol": "circle-open"}),
        ("excluded", np.array([r.id in history.excluded for r in readings]), EXCLUDED),
    ]
    traces = [
        dots(name, points[own], style, text=times[own].tolist(), customdata=steps[own].tolist())
        for name, own, style in groups
        if own.any()
    ]
    caption = (
        "A sample of the readings on their two main axes, by label or first answer. "
        "Step through time to see each class move."
    )
    drawn = figure("Map", traces, 400, caption, xaxis=UNITLESS, yaxis=UNITLESS, showlegend=True)
    spans = (times[steps == step] for step in np.unique(steps))
    return replace(drawn, steps=[f"{span[0]} to {span[-1]}" for span in spans])


def sensor_history(history: History) -> Figure:
    names, first, last = map(words.sensor, history.sensors), history.times[0], history.times[-1]
    form = "%Y-%m-%d" if (last - first).total_seconds() > 3 * DAY else "%H:%M:%S"
    sensors, times = list(names), [format(moment, form) for moment in history.times]
    cells = {
        "type": "heatmap",
        "z": history.shifts.T.round(2).tolist(),
        "text": [[f"{text(name)}, {time}" for time in times] for name in sensors],
        "hovertemplate": "%{text}: %{z} deviations<extra></extra>",
        "colorscale": SHADES,
        "colorbar": {"thickness": 8, "outlinewidth": 0},
        "zmin": 0,
        "zmax": max(2.0, float(np.nan_to_num(history.shifts).max())),
        "ygap": 2,
    }
    return figure(
        "Each sensor's history",
        [cells],
        max(400, 14 * len(sensors) + 60),
        "How far each sensor lay from its first readings of the same class, in deviations. "
        "Those that moved most come first.",
        xaxis=named_axis(times, 3) | {"showgrid": False},
        yaxis=named_axis(sensors, len(sensors)) | {"autorange": "reversed", "showgrid": False},
    )
