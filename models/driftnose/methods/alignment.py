"""WDLFR on a live device: trained in full after a drift, and continued in between."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from scipy.constants import golden_ratio

from driftnose.adaptation.rescale import common_scaling
from driftnose.adaptation.variety import shows_most_classes
from driftnose.adaptation.wdlfr import WDLFR
from driftnose.arrays import Bools, Floats, Ints
from driftnose.bundle import Bundle
from driftnose.methods.base import Fit, Task
from driftnose.methods.papers import PoolMethod, Retraining, survey_of
from driftnose.model import Model
from driftnose.monitoring.gate import recent_rows
from driftnose.monitoring.pool import PoolBounds
from driftnose.readings import Readings
from driftnose.scaling import Scaling

FEWEST_TO_ALIGN = 30  # unlabelled readings; fewer say little about a distribution
EXPERT_SHARE = 0.25  # of WDLFR's labelled draws go to the pool's labels, where those are fewer


@dataclass(frozen=True)
class Checkpoint:
    """A trained WDLFR, and what it was trained on."""

    network: Bundle  # its `state_`
    scaling: Bundle
    pool_start: int  # the id of the pool's first reading
    classes: list[str]
    ids: Ints  # of the labelled readings
    targets: Ints  # their class numbers
    narrow: bool = False  # its full training left out a pool that showed too few classes

    def holds_for(self, readings: Readings, bounds: PoolBounds) -> bool:
        """False after a drift, a change of classes or features, or a label that was taken back."""
        now = bounds.start[1], readings.classes.tolist(), readings.features.shape[1]
        if now != (self.pool_start, self.classes, len(self.scaling["knee"])):
            return False
        _, rows, saved = np.intersect1d(readings.ids, self.ids, return_indices=True)
        unchanged = readings.labels[rows] == readings.classes[self.targets[saved]]
        return bool(unchanged.all() and readings.labelled.sum() >= len(self.ids))


@dataclass(frozen=True)
class Alignment(PoolMethod):
    """WDLFR, from all labels to the pool's unlabelled readings."""

    network: Mapping[str, Any] = field(default_factory=dict)  # arguments of WDLFR

    def fit(self, task: Task) -> Fit:
        readings, known = task.readings, task.readings.labelled
        if len(readings.classes) < 2:
            return Retraining().fit(task)
        bounds = PoolBounds.load(task.state).advance(readings)
        pool, network = bounds.members(readings), WDLFR(**self.network, random_state=task.seed)
        last = _checkpoint(task, bounds) if network.further_steps else None
        scaling = Scaling(**last.scaling) if last else common_scaling(readings)
        target = pool & ~known
        enough = bool(target.sum() >= FEWEST_TO_ALIGN)
        narrow = enough and network.alignment == "weighted" and _is_narrow(readings, pool, scaling)
        if last and last.narrow and enough and not narrow:
            last, scaling = None, common_scaling(readings)
        if last:
            network.random_state += int(known.sum() + pool.sum())  # for other mini-batches
            new_labels = max(1, int(known.sum()) - len(last.ids))
            network.further_steps = min(new_labels * network.further_steps, network.steps)
        z, ids = scaling(readings.features), readings.ids[known]
        tested = np.isin(ids, readings.ids[recent_rows(readings, pool)])
        network.fit(
            z[known],
            readings.labels[known],
            target=z[target] if enough and not narrow else None,
            emphasis=_emphasis(pool[known]),
            earlier=~pool[known] & bounds.is_first_drift,
            hidden_from=np.where(tested, _blind_member(ids, network.members), -1),
            start=last.network if last else None,
        )
        classes = network.classes_.tolist()
        held_out = {int(ids[row]): name for row, name in network.held_out_.items()}
        model = Model(tuple(classes), scaling, network.head_, held_out)
        targets = np.searchsorted(classes, readings.labels[known]).astype(np.int16)
        saved = Checkpoint(
            network.state_,
            vars(scaling),
            bounds.start[1],
            classes,
            ids,
            targets,
            last.narrow if last else narrow,
        )
        features = network.head_.hidden(z.astype(np.float32))
        return Fit(
            model,
            space=partial(_normalised, features),
            pool=pool,
            state={**bounds.save(), "wdlfr": vars(saved)},
            survey=survey_of(readings, model, pool),
            report={"method": "wdlfr", "training": "continued" if last else "full"},
        )


def _checkpoint(task: Task, bounds: PoolBounds) -> Checkpoint | None:
    """The last one, if training can continue from it."""
    if task.sensors_changed or "wdlfr" not in task.state:
        return None
    last = Checkpoint(**task.state["wdlfr"])
    return last if last.holds_for(task.readings, bounds) else None


def _is_narrow(readings: Readings, pool: Bools, scaling: Scaling) -> bool:
    """Aligning a pool that lacks most classes would spread its few over all of them."""
    if (
        2 * len(readings[pool].classes) > len(readings.classes)
        and not pool[readings.labelled].all()
    ):
        return False
    known, z = readings.labelled, scaling(readings.features)
    targets = np.searchsorted(readings.classes, readings.labels[known])
    return not shows_most_classes(z[known], targets, z[pool & ~known])


def _blind_member(ids: Ints, members: int) -> Ints:
    """By id, so that it stays the same from one continuation to the next.

    The golden ratio keeps it out of step with gases that are measured in turn.
    """
    return ((ids - ids.min()) * golden_ratio % 1 * members).astype(int)


def _emphasis(in_pool: Bools) -> Floats:
    boost = EXPERT_SHARE / (1 - EXPERT_SHARE) * (~in_pool).sum() / max(1, in_pool.sum())
    return np.where(in_pool, max(1, boost), 1)


def _normalised(features: Floats) -> Floats:
    return (features - features.mean(0)) / max(features.var(0).mean() ** 0.5, 1e-9)
