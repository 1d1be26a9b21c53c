"""The report's figures. Each carries its title and legend, so that it can be saved by itself."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from plotly.graph_objects import Figure

from driftnose.arrays import Bools, Floats, Ints, Names, thin
from driftnose.charts import principal_plane
from driftnose.charts.plots import COLOURS, INK, MUTED, PAPER, figure, marker, named_axis, text
from driftnose.evaluation.expert import View
from driftnose.evaluation.protocols import BatchOutcome
from driftnose.evaluation.scores import Answers, Result, interval, known_mean
from driftnose.scaling import Scaling

Results = Mapping[str, Result]  # of one data set and protocol, by title
MOST_DRAWN = 500  # readings of the calibration, and of the pool
MOST_NUMBERED = 12  # classes; a larger confusion matrix shows its numbers on hovering
ACCURACY = {"title": "accuracy (%)"}


def by_batch(results: Results, batches: list[str]) -> Figure:
    traces = []
    for number, (title, result) in enumerate(results.items()):
        scores = result.by_batch()
        means, halves = scores.mean(0), [interval(own) or 0 for own in scores.T.tolist()]
        up, down = (np.minimum(halves, room).tolist() for room in (100 - means, means))
        bars = {"array": up, "arrayminus": down, "thickness": 1, "width": 2 * (len(scores) > 1)}
        traces.append(_line(number, title, np.arange(len(batches)), means, error_y=bars))
    xaxis = {"title": "batch", **named_axis(batches, most=16)}
    return _lines("Accuracy by batch", traces, xaxis=xaxis, yaxis=ACCURACY | {"maxallowed": 102})


def amounts_by_batch(results: Results, batches: list[str]) -> Figure | None:
    traces = [
        _line(number, title, np.arange(len(batches)), errors)
        for number, (title, result) in enumerate(results.items())
        if np.isfinite(errors := known_mean(result.amount_errors())).any()
    ]
    xaxis = {"title": "batch", **named_axis(batches, most=16)}
    yaxis = {"title": "median relative error (%)", "rangemode": "tozero"}
    return _lines("Error of amounts by batch", traces, xaxis=xaxis, yaxis=yaxis) if traces else None


def by_labels(results: Results) -> Figure | None:
    traces = [
        _line(number, title, np.arange(len(curve)), curve)
        for number, (title, result) in enumerate(results.items())
        if len(curve := result.curve()) > 1
    ]
    most = max((len(trace["x"]) for trace in traces), default=0)
    xaxis = {"title": "labels a batch", "dtick": 1 + most // 11}
    return _lines("Accuracy against labels", traces, xaxis=xaxis, yaxis=ACCURACY) if most else None


def by_class(results: Results, classes: list[str]) -> Figure:
    traces = []
    for number, (title, result) in enumerate(results.items()):
        recall = dict(zip(result.answers.classes, result.answers.by_class()[:, 1], strict=True))
        places = np.arange(len(classes)) + 0.6 * ((number + 0.5) / len(results) - 0.5)
        heights = np.array([recall.get(name, np.nan) for name in classes])
        traces.append(_line(number, title, places, heights, mode="markers", hoverinfo="y+name"))
    xaxis = {"title": "class", "showgrid": False, **named_axis(classes)}
    return _lines("Recall by class", traces, xaxis=xaxis, yaxis={"title": "recall (%)"})


def reliability(results: Results) -> Figure | None:
    """A method's points lie on the diagonal if it is right as often as it claims to be."""
    traces = []
    for number, (title, result) in enumerate(results.items()):
        sure, right, counts = result.answers.reliability().T
        if len(counts):
            traces.append(
                _line(number, title, sure, right, text=[f"{n:.0f} answers" for n in counts])
            )
            traces[-1]["marker"]["size"] = (4 + 12 * np.sqrt(counts / counts.sum())).tolist()
    diagonal = {"type": "line", "x0": 0, "y0": 0, "x1": 100, "y1": 100, "layer": "below"}
    layout = {
        "xaxis": {"title": "confidence (%); larger marks hold more answers", "range": [0, 104]},
        "yaxis": ACCURACY | {"range": [-4, 104]},
        "shapes": [diagonal | {"line": {"color": MUTED, "width": 1, "dash": "dot"}}],
    }
    return _lines("Calibration of confidence", traces, **layout) if traces else None


def confusion(title: str, answers: Answers) -> Figure:
    counts, axis = answers.confusion(), named_axis(answers.classes) | {"showgrid": False}
    heatmap = {
        "type": "heatmap",
        "z": (100 * counts / np.maximum(counts.sum(1, keepdims=True), 1)).round(2).tolist(),
        "customdata": counts.tolist(),
        "texttemplate": "%{z:.1f}" if len(counts) <= MOST_NUMBERED else "",
        "hovertemplate": "%{z:.1f} %, %{customdata} answers<extra></extra>",
        "colorscale": [PAPER, COLOURS[0]],
        "zmin": 0,
        "zmax": 100,
        "showscale": False,
    }
    xaxis = axis | {"title": "answer (% of the true class)"}
    yaxis = axis | {"title": "true class", "autorange": "reversed"}
    return figure(f"Confusion of {title}", [heatmap], xaxis=xaxis, yaxis=yaxis)


def maps(outcome: BatchOutcome, view: View, classes: list[str]) -> list[Figure]:
    """A batch beside the calibration, merely scaled and then in the method's own space."""
    scaling = Scaling.fit(view.calibration.features)
    spaces = {
        "before": scaling(np.r_[view.calibration.features, outcome.batch.features[outcome.posted]]),
        "after": np.r_[view.calibration_space, view.pool_space],
    }
    truth = np.r_[view.calibration.labels, outcome.batch.labels[outcome.posted]]
    old = np.arange(len(truth)) < len(view.calibration.labels)
    picked = np.r_[~old[old], np.isin(np.flatnonzero(outcome.posted), outcome.picked)]
    return [
        _map(f"Batch {outcome.batch.name} {when} adaptation", points, truth, old, picked, classes)
        for when, points in spaces.items()
    ]


def _map(
    title: str, points: Floats, truth: Names, old: Bools, picked: Bools, classes: list[str]
) -> Figure:
    """On the principal plane, by true class: the calibration hollow, and the picks ringed."""
    seen, plane = np.isfinite(points).all(1), np.zeros((len(points), 2))
    if seen.any():
        plane[seen] = principal_plane(points[seen]).round(3)
    drawn = picked & seen
    for part in (old, ~old):
        drawn[thin(np.flatnonzero(part & seen), MOST_DRAWN)] = True

    def dots(name: str, rows: Bools, look: dict[str, Any], listed: bool) -> dict[str, Any]:
        x, y = plane[rows & drawn].T.tolist()
        named = {"name": text(name), "legendgroup": text(name), "showlegend": listed}
        return {"x": x, "y": y, "mode": "markers", "marker": look, "hoverinfo": "name", **named}

    traces = [
        dots(name, (truth == name) & (old == hollow), marker(n, hollow) | {"size": 5}, not hollow)
        for hollow in (True, False)
        for n, name in enumerate(classes)
    ]
    ring = {"symbol": "circle-open", "size": 13, "color": INK, "line": {"width": 1.5}}
    axis = {"showticklabels": False, "showgrid": False, "showline": True, "linecolor": MUTED}
    return figure(
        title,
        [*traces, dots("picked", picked, ring, True)],
        xaxis=axis | {"title": "first principal component; the calibration is hollow"},
        yaxis=axis | {"title": "second principal component"},
    )


def _line(number: int, title: str, x: Floats | Ints, y: Floats, **more: Any) -> dict[str, Any]:
    look = marker(number)
    return {
        "name": text(title),
        "x": np.round(x, 2).tolist(),
        "y": y.round(2).tolist(),
        "mode": "lines+markers",
        "marker": look | {"size": 7},
        "line": {"color": look["color"], "width": 1.6},
        **more,
    }


def _lines(title: str, traces: list[dict[str, Any]], **layout: Any) -> Figure:
    return figure(title, traces, height=360 + 10 * len(traces), showlegend=True, **layout)
