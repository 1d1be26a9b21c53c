"""What the strategies, the gate and the service need from a classifier."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from driftnose.arrays import Floats, Ints
from driftnose.model import Head, in_fitted_order

# Neither learner gives probabilities. Scores aim at 0 or 1, and softmax(score / 0.1) makes a lead
# of a quarter worth odds of about 12 to 1.
TEMPERATURE = 0.1
FOLDS = 3


class Classifier(ClassifierMixin, BaseEstimator, ABC):
    """Scores each class, aiming at 1 for the true one and 0 for the others."""

    @abstractmethod
    def _fit(self, z: Floats, targets: Ints) -> Head:
        """Fit to z (n, d) and class numbers (n,); the head's logits are scores ÷ TEMPERATURE."""

    @abstractmethod
    def influence(self, candidates: Floats, others: Floats) -> Floats:
        """The share of a candidate's error by which its label would move each other's scores.

        Returns (candidates, others). This lets expected error look ahead without a refit.
        """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        z, names = validate_data(self, X, y, dtype=float)
        check_classification_targets(names)
        self.classes_, self.targets_ = np.unique(names, return_inverse=True)
        self.training_ = z
        self.head_ = self._fit(z, self.targets_)
        return self

    def scores(self, z: Floats) -> Floats:
        """Scores (n, classes)."""
        arrays = self.head_.arrays
        return TEMPERATURE * (self.head_.hidden(z) @ arrays["weights"] + arrays["bias"])

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.head_(validate_data(self, in_fitted_order(self, X), dtype=float, reset=False))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(1)
        return self.classes_[best]

    def held_out(self, rows: Ints) -> Ints:
        """The class number that each of these training rows gets from a fit without its label."""
        answers = self.targets_[rows].copy()
        for fold in range(min(FOLDS, len(rows)) if len(self.targets_) > 1 else 0):
            hidden = rows[fold::FOLDS]
            rest = np.setdiff1d(np.arange(len(self.targets_)), hidden)
            refit = clone(self).fit(self.training_[rest], self.targets_[rest])
            answers[fold::FOLDS] = refit.predict(self.training_[hidden])
        return answers
