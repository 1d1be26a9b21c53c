"""Plotly figures in the project's look, for pages that load nothing from another host."""

import html
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from markupsafe import Markup
from plotly import graph_objects
from pydantic_core import to_json

# Okabe and Ito's palette, which colour-blind readers can tell apart. The numbers of colours and of
# symbols share no factor, so 200 series all differ.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#c2649a", "#c98a00", "#3aa0dc", "#4a4a4a", "#8a6d3b")
SYMBOLS = (
    *("circle", "square", "triangle-up", "diamond", "triangle-down", "cross", "x", "star"),
    *("hourglass", "bowtie", "triangle-left", "triangle-right", "pentagon", "hexagram"),
    *("triangle-ne", "triangle-se", "triangle-sw", "triangle-nw", "diamond-tall", "diamond-wide"),
    *("star-square", "star-diamond", "star-triangle-up", "star-triangle-down", "hexagon"),
)
INK, MUTED, RULE, PAPER = "#1b2329", "#56626c", "#d9dee2", "#ffffff"
# What a page with a dark theme draws in place of each colour.
_LIGHTER = ("#3d9be0", "#f07f33", "#2cc197", "#dd8fbb", "#f0d642", "#9ad6f7", "#c4c4c4", "#c2a06a")
DARK = dict(zip(COLOURS, _LIGHTER, strict=True))
DARK |= {INK: "#e4e9ed", MUTED: "#9ba8b2", RULE: "#323d45", PAPER: "#1a2127"}
PLOTLY = files("plotly") / "package_data" / "plotly.min.js"
LONGEST_TICK = 18  # characters

_AXIS = {"gridcolor": RULE, "zeroline": False, "automargin": True, "title": {"standoff": 8}}
THEME = {
    "font": {"family": "Helvetica, Arial, sans-serif", "size": 12, "color": INK},
    "title": {"font": {"size": 14}, "x": 0, "xref": "paper"},
    "paper_bgcolor": PAPER,
    "plot_bgcolor": PAPER,
    "margin": {"l": 10, "r": 10, "t": 50, "b": 10},
    "legend": {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom"},
    "hoverlabel": {"namelength": -1},
    "xaxis": _AXIS,
    "yaxis": _AXIS,
}


def text(value: str) -> str:
    """Every name that a user chose must pass through here, since Plotly obeys tags in text.

    >>> text("<b>CO</b> & air")
    '&lt;b&gt;CO&lt;/b&gt; &amp; air'
    """
    return html.escape(value, quote=False)


def marker(number: int, hollow: bool = False) -> dict[str, Any]:
    """The colour and symbol of a class or a method, by its number."""
    symbol = SYMBOLS[number % len(SYMBOLS)] + "-open" * hollow
    return {"color": COLOURS[number % len(COLOURS)], "symbol": symbol}


def named_axis(names: Sequence[str], most: int = 30) -> dict[str, Any]:
    """An axis with these names at 0, 1, 2, ..., of which it shows at most `most`."""
    places = list(range(0, len(names), -(-len(names) // most)))
    short = [
        name if len(name) <= LONGEST_TICK else name[: LONGEST_TICK - 1] + "…" for name in names
    ]
    return {"tickvals": places, "ticktext": [text(short[place]) for place in places]}


def figure(
    title: str, traces: Sequence[dict[str, Any]], height: int = 380, **layout: Any
) -> "graph_objects.Figure":
    layout |= {"title": {"text": text(title)}, "height": height, "template": {"layout": THEME}}
    return graph_objects.Figure(traces, layout)


def chart(title: str, traces: Sequence[dict[str, Any]], height: int, **layout: Any) -> Markup:
    """A figure for a served page. It skips Plotly's checks, which take longer than a page may."""
    layout = {"height": height, "template": {"layout": THEME}, "margin": {"t": 24}} | layout
    plot = to_json({"data": traces, "layout": layout}, inf_nan_mode="null").decode()
    place = Markup('<div class="plot" role="figure" aria-label="{}" data-plot="{}"></div>')
    return place.format(title, plot)


def embedded(plot: "graph_objects.Figure") -> Markup:
    """A place in a page, which `scripts` fills once it comes into view."""
    place = Markup(
        '<div class="plot" style="height: {}px" role="figure" aria-label="{}" data-plot="{}"></div>'
    )
    return place.format(plot.layout.height, html.unescape(plot.layout.title.text), plot.to_json())


def scripts() -> Markup:
    """Plotly itself, and a script that draws each embedded figure with a button to save it."""
    drawing = files("driftnose.charts").joinpath("plots.js").read_text(encoding="utf-8")
    return Markup(f"<script>{PLOTLY.read_text('utf-8')}</script><script>{drawing}</script>")
