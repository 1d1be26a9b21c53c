"""Weighted multinomial logistic regression that can continue from earlier weights.

scikit-learn's takes hundreds of iterations on sensors this strongly correlated. Whitening the
problem first gives the same optimum in tens, and an unchanged problem is done in one.
"""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize

from driftnose.arrays import Floats
from driftnose.gaussians import inverse_root, scatter

MOST_ITERATIONS = 40
TYPICAL_CURVATURE = 0.02  # p (1 − p) of a fitted reading; it only affects the speed


def fit_logistic(
    z: Floats, onehot: Floats, weights: Floats, penalty: float, start: Floats | None = None
) -> Floats:
    """Minimise Σ weight × log loss + penalty × ‖W‖² / 2 for z (n, d) and targets (n, classes).

    Returns (d + 1, classes), with the bias in the last row. `start` has that shape too.
    """
    x = np.column_stack([z, np.ones(len(z), z.dtype)])
    penalties = np.r_[np.full(z.shape[1], penalty), 1e-3]
    curvature = weights.sum() * (
        TYPICAL_CURVATURE * scatter(x, weights) + 1e-5 * np.eye(x.shape[1])
    )
    basis = inverse_root(curvature + np.diag(penalties))
    inputs = np.matmul(basis.T, x.T, dtype=np.float32)
    regulariser, weights = (basis.T * penalties) @ basis, weights.astype(np.float32)
    wanted = np.ascontiguousarray(onehot.T * weights, dtype=np.float32)

    def loss(flat: Floats) -> tuple[float, Floats]:
        v = flat.reshape(len(wanted), -1)
        logits = v.astype(np.float32) @ inputs
        logits -= logits.max(0)
        odds = np.exp(np.maximum(logits, -50))
        totals, pull = odds.sum(0), v @ regulariser
        value = float(weights @ np.log(totals)) - float(np.vdot(wanted, logits))
        gradient = (odds * (weights / totals) - wanted) @ inputs.T + pull
        return value + np.vdot(pull, v) / 2, gradient.ravel()

    first = np.zeros((len(basis), len(wanted))) if start is None else solve_triangular(basis, start)
    options = {"maxiter": MOST_ITERATIONS, "ftol": 1e-4}
    found = minimize(loss, first.T.ravel(), jac=True, method="L-BFGS-B", options=options)
    return basis @ found.x.reshape(len(wanted), -1).T
