"""Charts that compare one reading with some classes and with the pool."""

import numpy as np

from driftnose.arrays import Floats, thin
from driftnose.charts import principal_plane
from driftnose.charts.plots import INK, MUTED, marker, named_axis, text
from driftnose.scaling import Scaling
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.service import Scope
from driftnose_service.interfaces.console import samples
from driftnose_service.interfaces.console.drawing import (
    MOST_FEATURES,
    MOST_POINTS,
    UNITLESS,
    Figure,
    Trace,
    dates,
    dots,
    figure,
    titled,
)
from driftnose_service.storage.columns import from_blob
from driftnose_service.storage.tables import DeviceTable, ReadingTable, TraceTable

POOL, EXAMPLES, AROUND = 300, 8, 150  # readings
MOST_MAPPED = 12  # classes
MOST_TICKS, MOST_MARKED, HEIGHT = 8, 32, 300
THIS = "this reading"
RING = {"color": INK, "symbol": "circle-open-dot", "size": 16, "line": {"width": 2}}


def figures_of(scope: Scope, reading: ReadingTable, beside: list[str]) -> list[Figure]:
    """The charts show labels but no predictions, so they are safe for audits."""
    device, classes = scope.session.get_one(DeviceTable, reading.device_id), ClassNames(scope)
    styles, examples = samples.styles_of(classes), {}
    names = list(dict.fromkeys([*beside, *(row.name for row in classes.in_use())]))
    for row in filter(None, map(classes.find, names[:MOST_MAPPED])):
        labelled = samples.latest_labelled(classes, device, row, EXAMPLES)
        if others := [other for other in labelled if other is not reading]:
            examples[row.name] = others
    pool = [other for other in samples.latest(scope, device, POOL) if other is not reading]
    groups = [[reading], pool, *examples.values()]
    features = samples.features_of(scope, [one for group in groups for one in group])
    z, edges = Scaling.fit(features)(features), np.cumsum([len(group) for group in groups])[:-1]

    own, _, *typical = np.split(_by_sensor(scope, z), edges)
    profiles = {name: np.median(rows, 0) for name, rows in zip(examples, typical, strict=True)}
    plane = principal_plane(z[:, thin(np.arange(z.shape[1]), MOST_FEATURES)])
    at, recent, *known = np.split(plane, edges)
    marks = [
        dots("recent readings", recent, {"color": MUTED, "size": 4, "opacity": 0.35}),
        *(dots(name, p, marker(styles[name])) for name, p in zip(examples, known, strict=True)),
        dots(THIS, at, RING),
    ]
    beside = [name for name in beside if name in examples]
    return [
        *([_episode(scope, reading)] if reading.episode_id else []),
        *_trace(scope, reading, {name: examples[name][0] for name in beside}, styles),
        _fingerprint(scope, own[0], {name: profiles[name] for name in beside}, styles),
        figure("Among the pool", marks, HEIGHT, xaxis=UNITLESS, yaxis=UNITLESS),
    ]


def _by_sensor(scope: Scope, z: Floats) -> Floats:
    """Each sensor's first feature, which for a trace is the size of its response."""
    return z[:, :: z.shape[1] // len(scope.settings.sensors or z.T)]


def _curve(name: str, x: Floats, y: Floats, style: int | None = None) -> Trace:
    """A class's curve in its style, or else the reading's own in bold."""
    look = {"color": INK} if style is None else marker(style)
    return {
        "name": text(name),
        "x": x.tolist(),
        "y": y.round(3).tolist(),
        "mode": "lines+markers",
        "marker": look | {"maxdisplayed": 0 if len(x) <= MOST_MARKED else MOST_TICKS},
        "line": {"color": look["color"], "width": 3 if style is None else 1.5},
    }


def _fingerprint(
    scope: Scope, own: Floats, others: dict[str, Floats], styles: dict[str, int]
) -> Figure:
    settings, shown = scope.settings, thin(np.arange(len(own)), MOST_POINTS)
    names = settings.sensors or settings.columns or [str(n + 1) for n in range(len(own))]
    x = shown.astype(float)
    curves = [_curve(name, x, values[shown], styles[name]) for name, values in others.items()]
    return figure(
        "Fingerprint",
        [*curves, _curve(THIS, x, own[shown])],
        HEIGHT,
        xaxis=named_axis(names, MOST_TICKS),
        yaxis=titled("deviations"),
    )


def _episode(scope: Scope, reading: ReadingTable) -> Figure:
    nearby = samples.around(scope, reading, AROUND)
    features = _by_sensor(scope, samples.features_of(scope, nearby))
    z = Scaling.fit(features)(features)
    change, times = (
        np.abs(z - z[0]).mean(1).round(3),
        np.array(dates(r.measured_at for r in nearby)),
    )

    def part(name: str, rows: list[bool], look: dict[str, object]) -> Trace:
        x, y = times[rows].tolist(), change[rows].tolist()
        return {"name": name, "x": x, "y": y, "mode": "markers", "marker": look}

    inside = [other.episode_id == reading.episode_id for other in nearby]
    parts = [
        part("before and after", [not one for one in inside], {"color": MUTED, "size": 3}),
        part("this episode", inside, {"color": INK, "size": 5}),
        part(THIS, [other is reading for other in nearby], RING),
    ]
    return figure("Its episode", parts, HEIGHT, yaxis=titled("change, in deviations"))


def _trace(
    scope: Scope, reading: ReadingTable, others: dict[str, ReadingTable], styles: dict[str, int]
) -> list[Figure]:
    if not (own := scope.session.get(TraceTable, reading.id)):
        return []
    traces = {name: scope.session.get(TraceTable, other.id) for name, other in others.items()}
    curves = [_curve(name, *_response(scope, t), styles[name]) for name, t in traces.items() if t]
    curves.append(_curve(THIS, *_response(scope, own)))
    unit = " s" if own.about["rate_hz"] or own.about["times"] else " s at 100 Hz"
    title, axis = "Trace, as the mean of the sensors", titled("% of its peak")
    return [figure(title, curves, HEIGHT, xaxis={"ticksuffix": unit}, yaxis=axis)]


def _response(scope: Scope, trace: TraceTable) -> tuple[Floats, Floats]:
    values = from_blob(trace.samples, trace.channels)
    steps = thin(np.arange(len(values)), MOST_POINTS)
    sensing = [c.unit != "context" for c in scope.settings.channels or ()] or slice(None)
    values = values[steps][:, sensing].clip(-1e100, 1e100)
    change = np.abs(values - values[0])
    mean = (change / np.maximum(np.abs(values).mean(0), 1e-100)).mean(1)
    times = trace.about["times"]
    seconds = (
        np.array(times)[steps] - times[0] if times else steps / (trace.about["rate_hz"] or 100)
    )
    return seconds, 100 * mean / max(mean.max(), 1e-100)
