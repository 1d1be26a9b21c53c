"""What the demo's noses smell, second by second."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from driftnose.arrays import Floats
from driftnose.datasets.batches import Dataset
from driftnose.datasets.uci import GASES as UCI_GASES
from driftnose.features.recipe import Recipe
from driftnose.simulation import GASES, SimulatedNose
from driftnose.simulation.nose import RATE_HZ

NOSES, SENSORS = 3, 8
CALIBRATION, A_SECOND = 60, 8  # readings of each nose
DAYS_A_SECOND, AGEING_SECONDS = 12, 75  # after which the sensors have settled
NEW_GAS_AT, DEATH_AT = 35, 100  # seconds
REPLAYED_A_SECOND = 100


@dataclass(frozen=True)
class Post:
    device: str
    kind: str  # readings or traces
    items: list[dict[str, Any]]
    features: Floats
    truth: list[str]


@dataclass(frozen=True)
class Second:
    """The first one is the calibration."""

    posts: list[Post]
    story: str


def simulated() -> Iterator[Second]:
    noses = {f"simulated-{n}": SimulatedNose(SENSORS, seed=n) for n in range(1, NOSES + 1)}
    rng, vials = np.random.default_rng(0), count(1)
    for second in count():
        gases, posts = GASES if second >= NEW_GAS_AT else GASES[:-1], []
        for name, nose in noses.items():
            nose.age(DAYS_A_SECOND * (0 < second <= AGEING_SECONDS))
            exposures = [
                nose.sniff(str(gas))
                for gas in rng.choice(gases, A_SECOND if second else CALIBRATION)
            ]
            items = [
                {
                    "samples": one.samples,
                    "rate_hz": RATE_HZ,
                    "sample": f"simulated vial {next(vials)}",
                    "metadata": {"Simulated lab result": one.gas, **one.metadata},
                }
                for one in exposures
            ]
            features = np.array([Recipe()(one.samples, RATE_HZ).values for one in exposures])
            posts.append(Post(name, "traces", items, features, [one.gas for one in exposures]))
        if second == DEATH_AT:
            noses[f"simulated-{NOSES}"].poison(sensor=2, severity=1)
        yield Second(posts, _story(second))


def _story(second: int) -> str:
    months = min(second, AGEING_SECONDS) * DAYS_A_SECOND // 30
    if second < NEW_GAS_AT:
        return (
            f"Simulated month {months}. The sensors are ageing, and a model that was frozen at "
            "calibration starts to guess. driftnose follows the drift by itself."
        )
    story = (
        f"Simulated month {months}. The noses now also meet {GASES[-1]}, which nobody has named. "
        "driftnose asks about it: answer a few requests, and watch it recover."
    )
    return story + (f" A sensor of simulated-{NOSES} has died, too." if second > DEATH_AT else "")


def replayed(data: Dataset) -> Iterator[Second]:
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
            story = (
                f"Batch {batch.name} of {len(data.batches)}. Both models were calibrated on the "
                "first. Answer the requests as they come, and compare."
            )
            yield Second([Post("replayed", "readings", items, features, truth)], story)
