"""Other libraries' methods, on driftnose's splits and features.

    python -m venv .venv-peers && .venv-peers/bin/pip install . -r benchmarks/peers.txt
    .venv-peers/bin/python -m benchmarks.peers data/uci-drift

Each peer runs under every setting in its grid, on the first seed. Its best is then run on all
seeds, so the choice is made on the test data, in the peer's favour.
"""

import sys
import warnings
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import Badge, UncertaintySampling
from skada import CORALAdapter, EntropicOTMappingAdapter
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from driftnose.datasets.batches import Dataset, read_folder
from driftnose.evaluation.contestant import Factory
from driftnose.evaluation.methods import resolve
from driftnose.evaluation.protocols import PROTOCOLS, play
from driftnose.evaluation.scores import Result, Trial
from driftnose.scaling import Scaling

SEEDS = (0, 1, 2)


class Frozen:
    """Logistic regression on the calibration, never updated. The others build on it."""

    def __init__(self, seed, C, rescale=False):
        self.seed, self.C, self.rescale = seed, C, rescale
        self.model = None

    def classifier(self):
        return LogisticRegression(C=self.C, max_iter=500)

    def add(self, features, labels=None):
        if labels is not None:
            self.scaling = Scaling.fit(features)
            self.classes, self.y = np.unique(labels, return_inverse=True)
            self.source = self.scaling(features)
            self.model = self.classifier().fit(self.source, self.y)
            return
        if self.rescale:
            self.scaling = Scaling.fit(features)
        self.pool = self.scaling(features)
        self.adapt()

    def adapt(self):
        pass

    def ask(self, count, needed_only):
        return []

    def predict(self, features):
        return self.classes[self.model.predict(self.scaling(features)).astype(int)]


class Mapped(Frozen):
    """skada moves the calibration onto the pool."""

    def __init__(self, seed, C, rescale, adapter, **options):
        super().__init__(seed, C, rescale)
        self.adapter = adapter(**options)

    def adapt(self):
        x = np.r_[self.source, self.pool]
        domain = np.r_[np.ones(len(self.source), int), np.full(len(self.pool), -2)]
        moved = self.adapter.fit_transform(x, sample_domain=domain)
        self.model = self.classifier().fit(moved[: len(self.source)], self.y)


class Active(Frozen):
    """scikit-activeml picks, and new labels weigh `weight` times as much as the calibration's."""

    def __init__(self, seed, C, weight, strategy, **options):
        super().__init__(seed, C, rescale=True)
        self.weight, self.strategy = weight, strategy(random_state=seed, **options)

    def adapt(self):
        self.x = np.r_[self.source, self.pool]
        self.known = np.r_[self.y, np.full(len(self.pool), np.nan)]
        self.weights = np.r_[np.full(len(self.source), 1 / self.weight), np.ones(len(self.pool))]
        self.refit()

    def refit(self):
        self.model = SklearnClassifier(self.classifier(), classes=np.arange(len(self.classes)))
        self.model.fit(self.x, self.known, sample_weight=self.weights)

    def ask(self, count, needed_only):
        return self.strategy.query(self.x, self.known, self.model, fit_clf=False, batch_size=count)

    def teach(self, ids, labels):
        self.known[ids] = np.searchsorted(self.classes, labels)
        self.refit()


BOTH = (False, True)
LABEL_FREE = {
    "never updated": (Frozen, {"C": (0.01, 0.1, 1, 10, 100)}),
    "only rescaled": (partial(Frozen, rescale=True), {"C": (0.01, 0.1, 1, 10, 100)}),
    "skada CORAL": (
        partial(Mapped, adapter=CORALAdapter),
        {"C": (0.1, 10), "rescale": BOTH, "reg": ("auto", 0.1, 0.5, 0.9)},
    ),
    "skada optimal transport": (
        partial(Mapped, adapter=EntropicOTMappingAdapter, norm="max"),
        {"C": (0.1, 10), "rescale": BOTH, "reg_e": (0.003, 0.03)},
    ),
}
WEIGHTS = {"C": (10,), "weight": (10, 300)}
ACTIVE = {
    "scikit-activeml margin": (
        partial(Active, strategy=UncertaintySampling, method="margin_sampling"),
        WEIGHTS,
    ),
    "scikit-activeml BADGE": (partial(Active, strategy=Badge), WEIGHTS),
}


def measure(data: Dataset, trial: Trial, factory: Factory, seeds) -> Result:
    protocol = PROTOCOLS[trial.protocol]
    return Result(trial, {s: list(play(data, protocol, factory, s, trial.labels)) for s in seeds})


def best_of(data: Dataset, trial: Trial, peer, grid) -> tuple[Factory, dict]:
    choices = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    scores = [measure(data, trial, partial(peer, **c), SEEDS[:1]).by_seed()[0] for c in choices]
    best = choices[int(np.argmax(scores))]
    return partial(peer, **best), best


def main(folder: str) -> None:
    data = read_folder(Path(folder))
    for peers, labels, ours in ((LABEL_FREE, 0, ["auto"]), (ACTIVE, 20, ["al-dc-er+elm", "auto"])):
        for name in [*peers, *ours]:
            trial = Trial("held-out-1", name, labels)
            factory, best = (
                best_of(data, trial, *peers[name]) if name in peers else (resolve(name), "")
            )
            curve = measure(data, trial, factory, SEEDS).curve()
            figures = (f"{n} labels {curve[n]:.1f}" for n in ((6, 10, 20) if labels else (0,)))
            print(f"{name}: {', '.join(figures)} {best}", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main(sys.argv[1])
