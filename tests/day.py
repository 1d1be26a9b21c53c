"""A simulated day of a monitor at 1 Hz. Run `python -m tests.day URL SEED...` against a service."""

import sys
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import httpx
import numpy as np

from tests.api import Project
from tests.monitor import Monitor

RISE, FALL = 8, 20  # seconds
LEAK_PPM = 60
AGEING = 0.05  # years' worth, in the one day
MOST_LABELS = 20


@dataclass
class Day:
    """Clean air with ageing and humidity, exposures of two minutes, and at last a slow leak."""

    seed: int
    seconds: int = 86_400
    exposures: int = 20

    def __post_init__(self):
        self.nose, t = Monitor(self.seed), np.arange(self.seconds)
        rng, self.leak = self.nose.rng, int(0.85 * self.seconds)
        self.starts = np.linspace(0.04, 0.75, self.exposures) * self.seconds
        self.ppm, self.gas = LEAK_PPM * (t - self.leak).clip(0) / (self.seconds - self.leak), 0 * t
        for start in self.starts:
            since = (t - start).clip(0)
            shape = -np.expm1(-since.clip(0, 120) / RISE) * np.exp(-(since - 120).clip(0) / FALL)
            self.ppm += rng.uniform(40, 180) * shape * (shape > 1e-5)
            self.gas[(t >= start) & (t < self.leak)] = rng.integers(2)
        both = [self.nose.smell(self.ppm, gas, AGEING * t / self.seconds) for gas in (0, 1)]
        humidity = 8 * np.sin(2 * np.pi * t / self.seconds)[:, None]
        self.rows = np.where(self.gas[:, None], *both[::-1]) * np.exp(self.nose.wetness * humidity)

    def truth(self, second):
        return self.nose.gases[self.gas[second]] if self.ppm[second] > 1 else "air"

    def play(self, lab, now, chunk=600):
        """Calibrate, post the day, and answer what is asked. The model's guesses are scored."""
        lab.put("", background_class="air")
        began, labels, seconds, guesses = now - timedelta(seconds=self.seconds), 0, {}, {}
        lab.calibrate(
            *self.nose.calibration(), measured_at=(began - timedelta(hours=1)).isoformat()
        )
        for first in range(0, self.seconds, chunk):
            part = range(first, min(first + chunk, self.seconds))
            rows = [
                {"features": self.rows[t].tolist(), "measured_at": began.timestamp() + t}
                for t in part
            ]
            stored = lab.post("/readings", readings=rows)["readings"]
            seconds |= {reading["id"]: t for reading, t in zip(stored, part, strict=True)}
            episodes = lab.get("/episodes", limit=1000)["episodes"]
            guesses |= {one["id"]: one["label"] for one in episodes if not one["labelled"]}
            lab.refresh()
            for reading in lab.asked(kind="learn", limit=1) if labels < MOST_LABELS else ():
                lab.label([reading], self.truth(seconds[reading]))
                lab.refresh()
                labels += 1
        guessed = [one | {"label": guesses[one["id"]]} for one in episodes]
        return self.score(guessed, began) | {"labels": labels}

    def score(self, episodes, began):
        starts = np.array(
            [(datetime.fromisoformat(e["start"]) - began).total_seconds() for e in episodes]
        )
        right = 0
        for start in self.starts:
            own = np.flatnonzero((starts >= start - 30) & (starts < start + 400))
            right += len(own) == 1 and episodes[own[0]]["label"] == self.truth(int(start) + 100)
        leak = [n for n, episode in enumerate(episodes) if episode["end"] is None]
        raised = round(float(self.ppm[int(starts[leak[0]])]), 2) if leak else None
        return {"right": right, "false": len(episodes) - self.exposures - len(leak), "leak": raised}


if __name__ == "__main__":
    with httpx.Client(base_url=sys.argv[1], timeout=600) as http:
        for seed in map(int, sys.argv[2:]):
            print(seed, Day(seed).play(Project(http, f"day-{seed}"), datetime.now(UTC)), flush=True)
