"""Plotly figures in the project's look, for the console and the benchmark's report."""

from driftnose.charts.projection import principal_plane

__all__ = ["principal_plane"]
