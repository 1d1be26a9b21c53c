"""The calibration report as a page."""

from typing import Any

from driftnose.charts.plots import COLOURS, INK, MUTED, marker, named_axis, text
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.lookups import get_device
from driftnose_service.core.service import Scope
from driftnose_service.features.devices import calibration
from driftnose_service.features.devices.schemas import CalibrationOut
from driftnose_service.interfaces.console import samples, words
from driftnose_service.interfaces.console.drawing import SHADES, Figure, Trace, figure, titled
from driftnose_service.interfaces.console.progress import progress_of

MOST_SHOWN = 24  # classes or sensors in a chart


def of(scope: Scope, name: str) -> dict[str, Any]:
    report, unit = calibration.show(scope, name), scope.settings.amount_unit
    styles = samples.styles_of(ClassNames(scope))
    figures = [_confusions(report), _sensors(report), _amounts(report, styles, unit)]
    return {
        "device": name,
        "report": report,
        "unit": unit,
        "figures": list(filter(None, figures)),
        "progress": progress_of(get_device(scope, name)),
    }


def _confusions(report: CalibrationOut) -> Figure | None:
    """Of many classes, those with the lowest recall."""
    if report.accuracy is None:
        return None
    tested = {name: one.recall for name, one in report.classes.items() if one.recall is not None}
    labels = sorted(sorted(tested, key=tested.__getitem__)[:MOST_SHOWN])
    rows = [report.confusion[label] for label in labels]
    answers = [*labels, *sorted({said for row in rows for said in row} - {*labels})[:MOST_SHOWN]]
    cells = {
        "type": "heatmap",
        "z": [[row.get(said, 0) / sum(row.values()) for said in answers] for row in rows],
        "text": [[str(row.get(said, "")) for said in answers] for row in rows],
        "hovertext": [[text(f"{label} taken for {said}") for said in answers] for label in labels],
        "texttemplate": "%{text}",
        "textfont": {"color": INK},  # which stays legible, since the deepest shades are not used
        "hovertemplate": "%{hovertext}: %{z:.0%}<extra></extra>",
        **{"colorscale": SHADES, "showscale": False, "zmin": 0, "zmax": 1.6, "xgap": 2, "ygap": 2},
    }
    return figure(
        "Confusions",
        [cells],
        max(340, 20 * len(labels) + 120),
        "How each class's held-out readings were answered. All off the diagonal are mistakes.",
        xaxis=titled("answer", **named_axis(answers, len(answers)), showgrid=False, tickangle=-45),
        yaxis=titled("label", **named_axis(labels), autorange="reversed", showgrid=False),
    )


def _sensors(report: CalibrationOut) -> Figure | None:
    if not report.sensors or len(report.classes) < 2:
        return None
    best = sorted(report.sensors.items(), key=lambda pair: -pair[1])[:MOST_SHOWN]
    names, shares = [words.sensor(name) for name, _ in best], [share for _, share in best]
    bars = {"type": "bar", "orientation": "h", "x": shares, "marker": {"color": COLOURS[0]}}
    return figure(
        "Sensors",
        [bars | {"hovertext": list(map(text, names)), "hoverinfo": "x+text"}],
        max(340, 16 * len(names) + 60),
        "The share of each sensor's variance that the classes explain, best first.",
        xaxis={"tickformat": ".0%", "range": [0, 1]},
        yaxis=named_axis(names) | {"autorange": "reversed"},
    )


def _amounts(report: CalibrationOut, styles: dict[str, int], unit: str | None) -> Figure | None:
    traces: list[Trace] = [
        {
            "name": text(name),
            "x": [label for label, _ in score.held_out],
            "y": [estimate for _, estimate in score.held_out],
            "mode": "markers",
            "marker": marker(styles.get(name, 0)),
        }
        for name, score in report.amounts.items()
        if score.held_out
    ]
    if not traces:
        return None
    ends = [0, max(max(trace["x"]) for trace in traces)]
    exact = {"x": ends, "y": ends, "mode": "lines", "line": {"color": MUTED, "width": 1}}
    in_unit = f" in {unit}" if unit else ""
    return figure(
        "Amounts against their labels",
        [exact | {"name": "exact", "hoverinfo": "skip"}, *traces],
        380,
        "Some labelled amounts, each estimated by a model that had not seen its sample.",
        xaxis=titled(f"label{in_unit}"),
        yaxis=titled(f"estimate{in_unit}"),
    )
