"""WDLFR (Wasserstein distance learned feature representations), as a scikit-learn classifier."""

from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from driftnose.adaptation.frame import Frame
from driftnose.arrays import Bools, Floats, Ints
from driftnose.bundle import Bundle
from driftnose.model import Head, by_name, in_fitted_order
from driftnose.settings import TORCH_MISSING

Alignment = Literal["weighted", "marginal"]

# The paper's own form: one network, mini-batches of 32 drawn as they come, and no noise.
PUBLISHED: dict[str, Any] = {
    **{"alignment": "marginal", "members": 1, "batch_size": 32, "noise": 0.0, "class_noise": 0.0},
    **{"weight": 0.05, "steps": 1000, "critic_steps": 3, "further_steps": 0},
    **{"learning_rate": 1e-3, "critic_rate": 1e-3},
}


class WDLFR(ClassifierMixin, BaseEstimator):
    """Learns features on which a critic cannot tell the source from the target.

    Takes scaled features. Fitting needs torch; predicting needs numpy alone.

    weight         λ in the loss l_c + λ l_wd (equation 12); 0 switches all adaptation off
    alignment      "marginal" matches the whole distributions, as published. "weighted" works in
                   a `Frame`, reweights the source to the class shares that it estimates for the
                   target, adds to l_wd a term that keeps boundaries out of its clusters, and ends
                   by learning the guesses that `recluster` gives
    members        networks trained side by side, whose logits are averaged
    steps          n in algorithm 1, where `critic_steps` is k, `batch_size` is m,
                   `learning_rate` is β and `critic_rate` is α
    noise          deviation of the Gaussian noise added to the inputs
    class_noise    the same for noise along the directions in which a class's readings differ, in
                   units of that spread; it stands for concentrations that the source lacks
    further_steps  in place of `steps`, when a fit continues an earlier one; 0 never continues
    """

    def __init__(
        self,
        weight: float = 0.05,
        alignment: Alignment = "weighted",
        members: int = 3,
        steps: int = 400,
        critic_steps: int = 1,
        batch_size: int = 64,
        learning_rate: float = 2e-3,
        noise: float = 0.3,
        device: str = "cpu",
        random_state: int = 0,
        critic_rate: float = 6e-3,
        class_noise: float = 2.0,
        further_steps: int = 30,
    ) -> None:
        self.weight = weight
        self.alignment = alignment
        self.members = members
        self.steps = steps
        self.critic_steps = critic_steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.noise = noise
        self.device = device
        self.random_state = random_state
        self.critic_rate = critic_rate
        self.class_noise = class_noise
        self.further_steps = further_steps

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        target: ArrayLike | None = None,
        emphasis: ArrayLike = 1.0,
        earlier: ArrayLike = True,
        hidden_from: ArrayLike = -1,
        start: Bundle | None = None,
    ) -> Self:
        """Fit to labelled readings X (n, d) and unlabelled, drifted ones `target` (m, d).

        emphasis     (n,): how often to draw each labelled reading, relative to the others
        earlier      (n,): which were measured before the target's drift
        hidden_from  (n,): a member that must not see the reading, or −1. Its class for each such
                     row goes to `held_out_`
        start        the `state_` of a fit with the same classes and features, to continue from
        """
        try:
            from driftnose.adaptation import wdlfr_training
        except ModuleNotFoundError as error:
            raise ImportError(TORCH_MISSING) from error
        if self.alignment not in get_args(Alignment):
            raise ValueError(f"alignment must be 'weighted' or 'marginal', not {self.alignment!r}")
        z, names = validate_data(self, X, y, dtype=float)
        check_classification_targets(names)
        self.classes_, targets = np.unique(names, return_inverse=True)
        columns = getattr(self, "feature_names_in_", None)
        pool = z[:0] if target is None else np.asarray(by_name(target, columns), dtype=float)
        if pool.ndim != 2 or pool.shape[1] != z.shape[1] or not np.isfinite(pool).all():
            raise ValueError(f"target must be finite, and of shape (m, {z.shape[1]})")
        earlier = np.broadcast_to(np.asarray(earlier, dtype=bool), len(z))
        start = start if self.further_steps else None
        frame = Frame(**start["frame"]) if start else self._frame(z, targets, earlier, pool)
        draws, blind = self._draws(targets, emphasis, hidden_from)
        data = wdlfr_training.Data.framed(frame, z, targets, earlier, draws, pool)
        game = wdlfr_training.train(self, data, start and start["weights"])
        self.state_ = {"frame": vars(frame), "weights": game.save()}
        self.head_ = Head("network", frame.fold(game.network.export()))
        rows = np.flatnonzero(blind >= 0)
        logits = game.network.logits_by_member(frame(z[rows]))[blind[rows], np.arange(len(rows))]
        said = self.classes_[logits.argmax(1)]
        self.held_out_ = dict(zip(rows.tolist(), said.tolist(), strict=True))
        return self

    def _frame(self, z: Floats, targets: Ints, earlier: Bools, pool: Floats) -> Frame:
        if self.alignment == "marginal":
            return Frame.identity(z.shape[1])
        return Frame.fit(z, targets, earlier, pool if self.weight else pool[:0])

    def _draws(
        self, targets: Ints, emphasis: ArrayLike, hidden_from: ArrayLike
    ) -> tuple[Floats, Ints]:
        """The weights (members, n) of the draws, and for each row the member that is blind to it.

        A class's first reading is never hidden, nor is any reading from a lone member.
        """
        blind = np.full(len(targets), hidden_from if self.members > 1 else -1)
        blind[np.unique(targets, return_index=True)[1]] = -1
        draws = np.asarray(emphasis, dtype=float) * (blind != np.arange(self.members)[:, None])
        if self.alignment == "weighted":
            draws /= (draws @ np.eye(len(self.classes_))[targets])[:, targets]
        return draws, blind

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.head_(validate_data(self, in_fitted_order(self, X), dtype=float, reset=False))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(1)
        return self.classes_[best]
