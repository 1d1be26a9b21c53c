"""Line and scatter charts. Series differ in shape as well as in colour."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from driftnose.charts.frame import Frame, Range, extent, round_ticks

COLOURS = 8  # in charts.css
SHAPES = (  # paths around the origin: circle, square, triangle, diamond, and the triangle turned
    "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    "m-2.6-2.6h5.2v5.2h-5.2z",
    "m0-3.6l3.4 6h-6.8z",
    "m0-3.7l3.7 3.7l-3.7 3.7l-3.7-3.7z",
    "m0 3.6l3.4-6h-6.8z",
)
RING = "m-7 0a7 7 0 1 0 14 0a7 7 0 1 0-14 0"
MOST_MARKED = 30  # points; a longer line has no marks


@dataclass(frozen=True)
class Series:
    name: str
    x: Sequence[float]
    y: Sequence[float]
    style: int = 0  # picks the colour and the shape
    look: str = ""  # faint, hollow, bold or ring
    band: tuple[Sequence[float], Sequence[float]] | None = None  # lower and upper values

    @classmethod
    def of(cls, name: str, points: ArrayLike, style: int = 0, look: str = "") -> "Series":
        """From points (n, 2)."""
        x, y = np.reshape(points, (-1, 2)).T.tolist()
        return cls(name, x, y, style, look)

    @property
    def classes(self) -> str:
        return f"c{self.style % COLOURS} {self.look}".strip()

    @property
    def shape(self) -> str:
        return RING if self.look == "ring" else SHAPES[self.style % len(SHAPES)]


def lines(
    title: str,
    series: Sequence[Series],
    x_label: str = "",
    y_label: str = "",
    x_ticks: Mapping[float, str] | None = None,
    ys: Range | None = None,
    height: int = 260,
) -> Markup:
    frame = Frame(
        extent((x for one in series for x in one.x), 0.02),
        ys or extent((y for one in series for y in one.y), 0.06),
        height,
    )
    parts = frame.axes(round_ticks(frame.xs) if x_ticks is None else x_ticks, x_label, y_label)
    path = Markup('<path class="{} {}" d="M{}"/>')
    for one in (one for one in series if len(one.x)):
        if one.band:
            outline = _points(frame, [*one.x, *one.x[::-1]], [*one.band[0], *one.band[1][::-1]])
            parts.append(path.format("band", one.classes, "L".join(outline)))
        parts.append(path.format("line", one.classes, "L".join(_points(frame, one.x, one.y))))
        if len(one.x) <= MOST_MARKED:
            parts.append(_marks(frame, one))
    return frame.svg(title, parts)


def scatter(
    title: str, series: Sequence[Series], height: int = 340, trails: Sequence[Series] = ()
) -> Markup:
    """A map whose axes have no unit, and so no ticks. Later series lie on top, then the trails."""
    xs = extent((x for one in series for x in one.x), 0.04)
    frame = Frame(xs, extent((y for one in series for y in one.y), 0.04), height, 14, 10)
    parts = [_marks(frame, one) for one in series if len(one.x)]
    for one in (one for one in trails if len(one.x) > 1):
        points = _points(frame, one.x, one.y)
        trail = Markup('<path class="line trail {}" d="M{}"/><path class="mark bold" d="M{}{}"/>')
        parts.append(trail.format(one.classes, "L".join(points), points[-1], one.shape))
    return frame.svg(title, parts)


def legend(series: Sequence[Series]) -> Markup:
    """One entry for each name, in the look of the last series that has it."""
    item = Markup(
        '<li><svg viewBox="-8 -8 16 16" aria-hidden="true"><path class="mark {}" d="M0 0{}"/></svg>'
        "{}</li>"
    )
    named = {one.name: one for one in series if one.name}
    items = (item.format(one.classes, one.shape, name) for name, one in named.items())
    return Markup('<ul class="legend">{}</ul>').format(Markup().join(items))


def _points(frame: Frame, xs: Sequence[float], ys: Sequence[float]) -> list[str]:
    return [f"{frame.x(x)} {frame.y(y)}" for x, y in zip(xs, ys, strict=True)]


def _marks(frame: Frame, one: Series) -> Markup:
    drawn = "".join(f"M{point}{one.shape}" for point in _points(frame, one.x, one.y))
    return Markup('<path class="mark {}" d="{}"/>').format(one.classes, drawn)
