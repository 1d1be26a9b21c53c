"""What the console's charts have in common."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np
from markupsafe import Markup

from driftnose.arrays import Floats
from driftnose.charts.plots import COLOURS, PAPER, chart, text

Trace = dict[str, Any]

MOST_POINTS = 200  # of a line
MOST_FEATURES = 256  # that a map is made from
UNITLESS = {"showticklabels": False, "showgrid": False}
SHADES = [[0, PAPER], [1, COLOURS[0]]]


@dataclass(frozen=True)
class Figure:
    title: str
    chart: Markup
    caption: str = ""
    steps: Sequence[str] = ()  # the periods that its points are numbered by, in `customdata`


def figure(
    title: str, traces: Sequence[Trace], height: int, caption: str = "", **layout: Any
) -> Figure:
    return Figure(title, chart(title, traces, height, **layout), caption)


def titled(title: str, **axis: Any) -> dict[str, Any]:
    return {"title": {"text": text(title)}, **axis}


def dots(name: str, points: Floats, style: dict[str, Any], **more: Any) -> Trace:
    """Points (n, 2) on a map."""
    x, y = np.round(points, 3).T.tolist()
    look = {"mode": "markers", "marker": style, "hoverinfo": "name+text"}
    return {"name": text(name), "x": x, "y": y, **look, **more}


def dates(moments: Iterable[datetime]) -> list[str]:
    """In UTC, and without a zone, which Plotly does not know."""
    return [f"{at.astimezone(UTC).replace(tzinfo=None).isoformat(' ')}" for at in moments]
