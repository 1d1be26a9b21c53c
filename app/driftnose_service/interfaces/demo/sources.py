"""The demo's readings, second by second."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from driftnose.arrays import Floats
from driftnose.datasets.batches import Dataset
from driftnose.features.recipe import Recipe
from driftnose.files.uci import GASES as UCI_GASES
from driftnose.simulation import GASES, SimulatedNose
from driftnose.simulation.nose import RATE_HZ

SENSORS, CALIBRATION = 8, 90
NOSES = {
    "simulated-1": (16, 1.0),
    "simulated-2": (3, 0.1),
    "simulated-3": (3, 0.2),
}  # (rate, ageing)
DAYS_A_SECOND, AGEING_SECONDS = 10, 40  # after which the sensors have settled
NEW_GAS_AT, DEATH_AT = 30, 75  # seconds
REPLAYED_A_SECOND = 100


@dataclass(frozen=True)
class DemoPost:
    device: str
    kind: str  # readings or traces
    items: list[dict[str, Any]]
    features: Floats
    truth: list[str]
    amounts: list[float | None]


@dataclass(frozen=True)
class Tick:
    """One second's posts. The first tick is the calibration; each tick's first post is scored."""

    posts: list[DemoPost]
    story: str


def simulated() -> Iterator[Tick]:
    noses = {
        name: SimulatedNose(SENSORS, seed=seed, ageing=NOSES[name][1])
        for seed, name in enumerate(NOSES, start=2)
    }
    first, *_, last = noses
    rng, vials = np.random.default_rng(0), count(1)
    for second in count():
        posts = []
        for name, nose in noses.items():
            gases = GASES if name == first and second >= NEW_GAS_AT else GASES[:-1]
            nose.age(DAYS_A_SECOND * (0 < second <= AGEING_SECONDS))
            exposures = [
                nose.sniff(str(gas))
                for gas in rng.choice(gases, NOSES[name][0] if second else CALIBRATION)
            ]
            items = [
                {
                    "samples": one.samples,
                    "rate_hz": RATE_HZ,
                    "sample": f"simulated vial {next(vials)}",
                    "metadata": {"Simulated lab result": one.gas, "ppm": round(one.ppm)},
                }
                for one in exposures
            ]
            features = np.array([Recipe()(one.samples, RATE_HZ).values for one in exposures])
            truth = [one.gas for one in exposures]
            posts.append(
                DemoPost(name, "traces", items, features, truth, [e.ppm for e in exposures])
            )
        if second == DEATH_AT:
            noses[last].poison(sensor=2, severity=1)
        yield Tick(posts, _story(second))


def _story(second: int) -> str:
    months = min(second, AGEING_SECONDS) * DAYS_A_SECOND // 30
    if second < NEW_GAS_AT:
        return (
            f"Simulated month {months}. The first nose ages fast, and a model that was frozen "
            "at calibration starts to guess. driftnose follows the drift by itself. "
            "Watch for now: in a moment a new gas will need your help."
        )
    story = (
        f"Simulated month {months}. The first nose now also meets {GASES[-1]}, a gas that was not "
        "in its calibration. Answer a few of its requests, and watch it recover."
    )
    return story + (" A sensor of the last nose has died, too." if second > DEATH_AT else "")


def replayed(data: Dataset) -> Iterator[Tick]:
    rng = np.random.default_rng(0)
    for batch in data.batches:
        order = rng.permutation(len(batch.labels))
        size = len(order) if batch is data.batches[0] else REPLAYED_A_SECOND
        for rows in np.split(order, range(size, len(order), size)):
            features = batch.features[rows]
            truth = [UCI_GASES.get(label, label) for label in batch.labels[rows].tolist()]
            items = [
                {
                    "features": values,
                    "metadata": {"Label in the data set": label, "batch": batch.name},
                }
                for values, label in zip(features, truth, strict=True)
            ]
            amounts = [None if np.isnan(a) else a for a in batch.amounts[rows].tolist()]
            story = (
                f"Batch {batch.name} of {len(data.batches)}. Both models were calibrated on the "
                "first. Answer the requests as they come, and compare."
            )
            yield Tick([DemoPost("replayed", "readings", items, features, truth, amounts)], story)
