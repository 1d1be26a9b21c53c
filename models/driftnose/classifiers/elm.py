"""The kernel extreme learning machine."""

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from driftnose.arrays import Floats, Ints, rbf
from driftnose.classifiers.base import TEMPERATURE, Classifier
from driftnose.model import Head

# The paper's γ = 0.005 is for 128 features. Squared distances grow with the number of features,
# so the same kernel width on any rig is γ = 0.64 ÷ features.
GAMMA_TIMES_FEATURES = 0.64


class KernelELM(Classifier):
    """Scores k(x, X) (K + ridge I)⁻¹ T, for an RBF kernel and one-hot targets T."""

    def __init__(self, gamma: float | None = None, ridge: float = 0.01) -> None:
        self.gamma = gamma
        self.ridge = ridge

    def _fit(self, z: Floats, targets: Ints) -> Head:
        self.gamma_ = self.gamma or GAMMA_TIMES_FEATURES / z.shape[1]
        kernel = rbf(z, z, self.gamma_)
        kernel[np.diag_indices_from(kernel)] += self.ridge
        self.factor_ = cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)
        onehot = np.eye(len(self.classes_))[targets]
        self.dual_ = cho_solve((self.factor_, True), onehot, check_finite=False)
        arrays = {
            "centres": z.astype(np.float32),
            "gamma": np.array(self.gamma_),
            "weights": self.dual_ / TEMPERATURE,
            "bias": np.zeros(len(self.classes_)),
        }
        return Head("kernel", arrays)

    def influence(self, candidates: Floats, others: Floats) -> Floats:
        """Exact: one more label is a rank-one update of the inverse."""
        left, right = (
            self._whiten(rbf(self.training_, z, self.gamma_)) for z in (candidates, others)
        )
        covariance = rbf(candidates, others, self.gamma_) - left.T @ right
        return covariance / (1 - (left * left).sum(0) + self.ridge)[:, None]

    def held_out(self, rows: Ints) -> Ints:
        """Exact leave-one-out: row i's scores are T_i − dual_i ÷ (K + ridge I)⁻¹_ii."""
        units = np.zeros((len(self.targets_), len(rows)))
        units[rows, np.arange(len(rows))] = 1
        diagonal = (self._whiten(units) ** 2).sum(0)
        onehot = np.eye(len(self.classes_))[self.targets_[rows]]
        return (onehot - self.dual_[rows] / diagonal[:, None]).argmax(1)

    def _whiten(self, columns: Floats) -> Floats:
        return solve_triangular(self.factor_, columns, lower=True, check_finite=False)
