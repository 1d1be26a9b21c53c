"""The linear support vector machine."""

import numpy as np
from sklearn.svm import LinearSVC

from driftnose.arrays import Floats, Ints
from driftnose.classifiers.base import TEMPERATURE, Classifier
from driftnose.model import Head


class LinearSVM(Classifier):
    """One class against the rest, with the squared hinge loss and the paper's C = 0.2."""

    def __init__(self, C: float = 0.2) -> None:
        self.C = C

    def _fit(self, z: Floats, targets: Ints) -> Head:
        planes = np.zeros((z.shape[1] + 1, 1))  # the last row is the intercept
        if len(self.classes_) > 1:
            svm = LinearSVC(C=self.C, dual=False).fit(z, targets)
            planes = np.vstack([svm.coef_.T, svm.intercept_])
        if len(self.classes_) == 2:
            planes = np.hstack([-planes, planes])
        signs = 2 * np.eye(len(self.classes_))[targets] - 1
        self.support_ = np.flatnonzero((signs * (_with_one(z) @ planes) < 1).any(1))
        # The margins at −1 and 1 become scores of 0 and 1.
        arrays = {"weights": planes[:-1] / 2, "bias": (planes[-1] + 1) / 2}
        return Head("linear", {name: array / TEMPERATURE for name, array in arrays.items()})

    def influence(self, candidates: Floats, others: Floats) -> Floats:
        """Approximate: while its support vectors stay the same, this SVM is a ridge fit to them."""
        support, new = _with_one(self.training_[self.support_]), _with_one(candidates)
        curvature = support.T @ support + np.eye(support.shape[1]) / (2 * self.C)
        moves = np.linalg.solve(curvature, new.T).T
        return moves @ _with_one(others).T / (1 + (moves * new).sum(1))[:, None]


def _with_one(z: Floats) -> Floats:
    return np.column_stack([z, np.ones(len(z))])
