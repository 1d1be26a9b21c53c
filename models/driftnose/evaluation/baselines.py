"""Plain methods that any way of following drift must beat."""

from functools import cached_property
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline

from driftnose.adaptation.scaler import LogScaler
from driftnose.arrays import Floats, Ints, Names, margins

NEW_LABEL_WEIGHT = 10  # against 1 for a label of the calibration
READINGS_A_LABEL = 50  # the pace of margin sampling on a stream
KNEE = 0.08  # of a class's median amount; errors are relative above it
HIGHEST = 50.0  # of asinh(amount / knee), so that a wild reading cannot overflow
PENALTIES = np.logspace(-1, 3, 9)  # of the ridge regression


class Refitted:
    """A scikit-learn classifier as a method: refitted to all labels, which it picks at random."""

    def __init__(self, classifier: Any, seed: int) -> None:
        self.classifier, self.rng = classifier, np.random.default_rng(seed)
        self.rows: list[Floats] = []
        self.labels: dict[int, str] = {}
        self.claimed: set[int] = set()
        self.latest, self.calibrated, self.fitted_to = range(0), 0, 0

    def add(self, features: Floats, labels: Names | None = None) -> None:
        self.latest = range(len(self.rows), len(self.rows) + len(features))
        self.rows.extend(features)
        if labels is not None:
            self.teach(np.array(self.latest), labels)
            self.calibrated = len(self.rows)

    def ask(self, count: int, *, needed_only: bool) -> Ints:
        return self.rng.permutation(self._free())[: 0 if needed_only else count]

    def claim(self, ids: Ints) -> None:
        self.claimed.update(ids.tolist())

    def teach(self, ids: Ints, labels: Names) -> None:
        self.labels.update(zip(ids.tolist(), labels.tolist(), strict=True))
        self.claimed.difference_update(self.labels)

    def predict(self, features: Floats) -> Names:
        if len(classes := set(self.labels.values())) == 1:  # which most classifiers refuse to fit
            return np.full(len(features), classes.pop())
        return np.asarray(self._fitted().predict(features), dtype=str)

    def predict_proba(self, features: Floats) -> Floats:
        if not hasattr(self.classifier, "predict_proba"):
            return np.full((len(features), 1), np.nan)
        if len(set(self.labels.values())) == 1:
            return np.ones((len(features), 1))
        return self._fitted().predict_proba(features)

    def _free(self) -> Ints:
        return np.setdiff1d(np.array(self.latest), [*self.labels, *self.claimed]).astype(int)

    def _fitted(self) -> Any:
        if self.fitted_to != len(self.labels):
            self._fit(np.array([self.rows[i] for i in self.labels]), list(self.labels.values()))
            self.fitted_to = len(self.labels)
        return self.classifier

    def _fit(self, features: Floats, labels: list[str]) -> None:
        self.classifier.fit(features, labels)


class MarginSampling(Refitted):
    """A logistic regression that asks about the latest readings on which it is most torn.

    It has no rule for when a label is needed, so it takes one for every READINGS_A_LABEL readings.
    """

    def __init__(self, seed: int) -> None:
        regression = LogisticRegression(C=10, max_iter=500)
        super().__init__(make_pipeline(LogScaler(), regression), seed)

    def ask(self, count: int, *, needed_only: bool) -> Ints:
        if needed_only:
            earned = (len(self.rows) - self.calibrated) // READINGS_A_LABEL
            count = min(count, self.calibrated + earned - len(self.labels) - len(self.claimed))
        if count <= 0 or not len(free := self._free()):
            return np.empty(0, dtype=int)
        torn = margins(self.predict_proba(np.array([self.rows[i] for i in free])))
        return free[np.argsort(torn, kind="stable")[:count]]

    def _fit(self, features: Floats, labels: list[str]) -> None:
        scaler, regression = self.classifier
        weights = np.where(np.arange(len(labels)) < self.calibrated, 1, NEW_LABEL_WEIGHT)
        regression.fit(scaler.fit(features[: self.calibrated]).transform(features), labels, weights)


class Frozen(MarginSampling):
    """The same regression, left as the calibration made it, and a `RidgeGauge` for each class."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.amounts: list[float] = []  # by id

    def add(
        self, features: Floats, labels: Names | None = None, amounts: Floats | None = None
    ) -> None:
        super().add(features, labels)
        self.amounts += [np.nan] * len(features) if amounts is None else amounts.tolist()

    def ask(self, count: int, *, needed_only: bool) -> Ints:
        return np.empty(0, dtype=int)

    def predict_amount(self, features: Floats) -> Floats:
        said, estimates = self.predict(features), np.full((len(features), 3), np.nan)
        for name in self._gauges.keys() & set(said):
            estimates[said == name] = self._gauges[name](
                self._scaler.transform(features[said == name])
            )
        return estimates

    @cached_property
    def _scaler(self) -> LogScaler:
        return LogScaler().fit(np.array(self.rows[: self.calibrated]))

    @cached_property
    def _gauges(self) -> dict[str, "RidgeGauge"]:
        z = self._scaler.transform(np.array(self.rows[: self.calibrated]))
        names, amounts = (
            np.array([*self.labels.values()]),
            np.array(self.amounts[: self.calibrated]),
        )
        rows = {name: (names == name) & ~np.isnan(amounts) for name in self.labels.values()}
        return {name: RidgeGauge(z[own], amounts[own]) for name, own in rows.items() if own.any()}


class RidgeGauge:
    """A ridge regression from one class's scaled features to asinh(amount / knee).

    Leaving out one reading at a time chooses the penalty, and its errors give the 90 % interval.
    """

    def __init__(self, z: Floats, amounts: Floats) -> None:
        self.knee = KNEE * np.median(amounts[amounts > 0]) if amounts.any() else 1.0
        y = np.arcsinh(amounts / self.knee)
        self.weights, self.offset, self.reach = np.zeros(z.shape[1]), y.mean(), 0.0
        if len(y) > 1:
            ridge = RidgeCV(PENALTIES, store_cv_results=True).fit(z, y)
            squares = ridge.cv_results_[:, np.abs(PENALTIES - ridge.alpha_).argmin()]
            self.weights, self.offset = ridge.coef_, ridge.intercept_
            self.reach = float(np.quantile(squares, 0.9)) ** 0.5

    def __call__(self, z: Floats) -> Floats:
        y = (z @ self.weights + self.offset)[:, None] + self.reach * np.array([0, -1, 1])
        return self.knee * np.sinh(y.clip(0, HIGHEST))
