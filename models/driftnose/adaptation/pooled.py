"""The papers' ways of learning, which split a history into a training set and a pool."""

from dataclasses import asdict

import numpy as np

from driftnose.adaptation.rescale import common_scaling, rescale
from driftnose.adaptation.wdlfr import WDLFR
from driftnose.arrays import Bools
from driftnose.bundle import Bundle
from driftnose.classifiers import CLASSIFIERS
from driftnose.fit import Fit, Task
from driftnose.model import Model
from driftnose.monitoring.gate import trial_rows
from driftnose.monitoring.pool import PoolBounds

FEWEST_TO_ALIGN = 30  # unlabelled readings; fewer say little about a distribution
EXPERT_SHARE = 0.25  # of WDLFR's labelled draws go to the pool's labels, where those are fewer


def retrain(task: Task) -> Fit:
    """An SVM or an ELM on all labels, as in AL-DC."""
    readings, (pool, state) = task.readings, _pool(task)
    scaling, z = rescale(readings, pool)
    name = "elm" if task.settings.classifier == "auto" else task.settings.classifier
    if not len(known := np.flatnonzero(readings.labelled)):
        return Fit(None, z, pool, state)
    classifier = CLASSIFIERS[name]().fit(z[known], readings.labels[known])
    tried = trial_rows(readings)
    said = classifier.classes_[classifier.held_out(np.searchsorted(known, tried))]
    trials = dict(zip(readings.ids[tried].tolist(), said.tolist(), strict=True))
    model = Model(tuple(classifier.classes_.tolist()), scaling, classifier.head_, trials)
    return Fit(model, z, pool, state, classifier, report={"method": name})


def align(task: Task) -> Fit:
    """WDLFR from all labels to the pool's unlabelled readings."""
    readings, (pool, state) = task.readings, _pool(task)
    if len(readings.classes) < 2:
        return retrain(task)
    scaling, known = common_scaling(readings), np.flatnonzero(readings.labelled)
    z, target = scaling(readings.features), pool & ~readings.labelled
    recent = pool[known]
    boost = EXPERT_SHARE / (1 - EXPERT_SHARE) * (~recent).sum() / max(1, recent.sum())
    network = WDLFR(**task.network, random_state=task.settings.seed).fit(
        z[known],
        readings.labels[known],
        target=z[target] if target.sum() >= FEWEST_TO_ALIGN else None,
        emphasis=np.where(recent, max(1, boost), 1),
        trials=np.searchsorted(known, trial_rows(readings)),
    )
    trials = {int(readings.ids[known[row]]): name for row, name in network.held_out_.items()}
    model = Model(tuple(network.classes_.tolist()), scaling, network.head_, trials)
    features = network.head_.hidden(z)
    space = (features - features.mean(0)) / max(features.var(0).mean() ** 0.5, 1e-9)
    return Fit(model, space, pool, state, report={"method": "wdlfr"})


def _pool(task: Task) -> tuple[Bools, Bundle]:
    bounds = PoolBounds(**task.state.get("pool", {})).advance(task.readings)
    return bounds.members(task.readings), {"pool": asdict(bounds)}
