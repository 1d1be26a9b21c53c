"""Small charts as inline SVG: no script, and coloured by the page's style sheet."""

from importlib.resources import files

from driftnose.charts.marks import Series, legend, lines, scatter
from driftnose.charts.projection import principal_plane

STYLE = files(__name__).joinpath("charts.css").read_text(encoding="utf-8")

__all__ = ["STYLE", "Series", "legend", "lines", "principal_plane", "scatter"]
