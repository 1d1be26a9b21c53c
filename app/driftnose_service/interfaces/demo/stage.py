"""Post the demo's readings through the API, and score the answers beside a frozen model's."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup

from driftnose.charts.plots import chart, marker
from driftnose.client import Client
from driftnose.loop import Loop
from driftnose_service.interfaces.demo.sources import Tick

SHOWN, SMOOTHED = 240, 4  # seconds
MODELS = ("driftnose", "frozen at calibration")
DASHES = ({"dash": "solid"}, {"dash": "dot"})


@dataclass(frozen=True)
class Scene:
    story: str
    device: str | None  # the one that is scored
    latest: dict[str, float]
    chart: Markup


class Stage:
    """The true labels go to the service only with the calibration, and as metadata to be shown."""

    project = "demo"

    def __init__(self, url: str, seconds: Iterator[Tick], title: str, badge: str) -> None:
        self.title, self.badge, self._seconds = title, badge, seconds
        self._client = Client(self.project, url=url, attempts=1, timeout=30)
        self._frozen = Loop()
        self._scored: str | None = None
        self._scores: deque[tuple[float, ...]] = deque(maxlen=SHOWN)
        self._story = "The noses are being calibrated. This page fills in by itself in a moment."

    def play(self) -> None:
        """One second of the demo."""
        if (second := next(self._seconds, None)) is None:
            self._story = "The replay has ended."
        elif self._scored:
            self._score(second)
            self._story = second.story
        else:
            self._calibrate(second)

    def scene(self) -> Scene:
        scores = np.array(list(self._scores)).reshape(-1, 3)
        smooth = [scores[max(0, n - SMOOTHED) : n, 1:].mean(0) for n in range(1, len(scores) + 1)]
        line = {"x": scores[:, 0].tolist(), "mode": "lines"}
        traces = [
            line | {"name": name, "y": [row[n] for row in smooth], "line": marker(n) | DASHES[n]}
            for n, name in enumerate(MODELS)
        ]
        plot = chart(
            "Accuracy of both models",
            traces,
            240,
            xaxis={"ticksuffix": " s"},
            yaxis={"title": {"text": "answered right"}, "tickformat": ".0%", "range": [0, 1.03]},
        )
        latest = dict(zip(MODELS, smooth[-1].tolist(), strict=True)) if smooth else {}
        return Scene(self._story, self._scored, latest, plot)

    def _calibrate(self, second: Tick) -> None:
        self._client.configure(amount_unit="ppm" if any(second.posts[0].amounts) else None)
        for post in second.posts:
            self._post(
                post.device,
                post.kind,
                [
                    {**item, "label": label, "amount": amount}
                    for item, label, amount in zip(
                        post.items, post.truth, post.amounts, strict=True
                    )
                ],
            )
            self._client.refresh()
        self._frozen.add(second.posts[0].features, second.posts[0].truth)
        self._scored = second.posts[0].device

    def _score(self, second: Tick) -> None:
        scored, *others = second.posts
        answers = (
            self._post(scored.device, scored.kind, scored.items),
            self._frozen.predict(scored.features),
        )
        shares = (np.mean(np.array(said) == scored.truth) for said in answers)
        self._scores.append((self._scores[-1][0] + 1 if self._scores else 1, *shares))
        for post in others:
            self._post(post.device, post.kind, post.items)

    def _post(self, device: str, kind: str, items: list[dict[str, Any]]) -> list[str | None]:
        self._client.device = device
        answers = (stored["prediction"] for stored in self._client.post_many(kind, items))
        return [answer["label"] if answer else None for answer in answers]
