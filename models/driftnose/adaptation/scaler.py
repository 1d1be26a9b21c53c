"""driftnose's scaling as a scikit-learn transformer."""

from typing import Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from driftnose.arrays import Floats
from driftnose.model import in_fitted_order
from driftnose.scaling import Scaling


class LogScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """A signed logarithm, then a robust standardisation. See `driftnose.scaling.Scaling`."""

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self.scaling_ = Scaling.fit(validate_data(self, X, dtype=float))
        return self

    def transform(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.scaling_(
            validate_data(self, in_fitted_order(self, X), dtype=float, reset=False)
        )
