"""A chart's axes: from data to drawing coordinates."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from markupsafe import Markup

Range = tuple[float, float]
WIDTH, RIGHT, TOP = 480, 14, 10


def extent(values: Iterable[float], margin: float = 0.0) -> Range:
    """A range that holds the finite values and is never empty."""
    finite = [value for value in values if math.isfinite(value)] or [0.0]
    low, high = min(finite), max(finite)
    pad = (high - low) * margin if high > low else abs(low) * 0.1 or 1.0
    return low - pad, high + pad


def round_ticks(span: Range, most: int = 5) -> dict[float, str]:
    """Multiples of 1, 2 or 5 times a power of ten.

    >>> list(round_ticks((0, 47)).values())
    ['0', '10', '20', '30', '40']
    """
    rough = span[1] / most - span[0] / most
    if not 1e-300 < rough < 1e300:
        return {}
    power = 10 ** math.floor(math.log10(rough))
    step = next(m * power for m in (1, 2, 5, 10) if m * power >= rough)
    counts = range(math.ceil(span[0] / step), math.floor(span[1] / step) + 1)
    return {count * step: f"{count * step:.6g}" for count in counts}


@dataclass(frozen=True)
class Frame:
    xs: Range
    ys: Range
    height: int
    left: int = 46
    bottom: int = 40

    def x(self, value: float) -> float:
        return round(self.left + _share(value, self.xs) * (WIDTH - self.left - RIGHT), 1)

    def y(self, value: float) -> float:
        return round(TOP + (1 - _share(value, self.ys)) * (self.height - TOP - self.bottom), 1)

    def axes(self, x_ticks: Mapping[float, str], x_label: str, y_label: str) -> list[Markup]:
        floor = self.height - self.bottom
        text = Markup('<text x="{}" y="{}" text-anchor="{}">{}</text>')
        rule = Markup('<path class="grid" d="M{} {}H{}"/>')
        parts = [rule.format(self.left, floor, WIDTH - RIGHT)]
        for value, name in round_ticks(self.ys).items():
            parts.append(rule.format(self.left, self.y(value), WIDTH - RIGHT))
            parts.append(text.format(self.left - 6, self.y(value) + 4, "end", name))
        for value, name in x_ticks.items():
            at_edge = self.x(value) + 4 * len(name) > WIDTH
            parts.append(
                text.format(self.x(value), floor + 16, "end" if at_edge else "middle", name)
            )
        parts.append(text.format((self.left + WIDTH) / 2, self.height - 5, "middle", x_label))
        turned = Markup(
            '<text transform="translate(11 {}) rotate(-90)" text-anchor="middle">{}</text>'
        )
        return [*parts, turned.format((TOP + floor) / 2, y_label)]

    def svg(self, title: str, parts: Iterable[Markup]) -> Markup:
        whole = Markup('<svg class="chart" viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>')
        return whole.format(WIDTH, self.height, title, Markup().join(parts))


def _share(value: float, span: Range) -> float:
    width = span[1] / 2 - span[0] / 2  # halves, so that no difference overflows
    return min(1.0, max(0.0, (value / 2 - span[0] / 2) / width)) if 0 < width < math.inf else 0.5
