"""One device's loop in memory, for notebooks and benchmarks."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from driftnose.array_history import ArrayHistory
from driftnose.arrays import Bools, Floats, Ints, Names
from driftnose.history import shown_ids
from driftnose.learner import Learner, Step, usual_in
from driftnose.model import Model, as_features, by_name, column_names
from driftnose.monitoring.sensors import WINDOW
from driftnose.monitoring.steadiness import MOST_POSTPONED
from driftnose.readings import NO_LABEL, OWN, Readings
from driftnose.selection.requests import NO_LABEL_YET, Request
from driftnose.settings import Settings

TICK = 0.001  # seconds between calls of `add` that give no times, so that each is an occasion

_POOLS = ThreadpoolController()  # made once, since it searches the loaded libraries


class Loop:
    """Keeps what the service keeps in its database, and runs the same `Learner` over it.

    Ids are row numbers in the order of `add`. Learning happens when a result is next needed.
    If the first features are a DataFrame, later DataFrames are matched to it by column name.

    >>> loop = Loop(strategy="al-dc-us")
    >>> loop.add([[1.0, 9.0], [9.0, 1.0]], labels=["ethanol", "acetone"]).tolist()
    [0, 1]
    >>> loop.predict([[2.0, 8.0]]).tolist()
    ['ethanol']
    """

    def __init__(self, learner: Learner | None = None, /, **settings: Any) -> None:
        """Takes the fields of `driftnose.settings.Settings`, or a whole learner."""
        self.learner = learner or Learner(Settings(**settings))
        self.model: Model | None = None
        self.columns: list[str] | None = None
        self.step = Step(None, None, {})
        self._history: ArrayHistory | None = None
        self._behind = self._changed = self._corrected = self._must_fit = False

    @property
    def history(self) -> Readings:
        """Every reading, in the order added."""
        return self._stored().readings

    def add(
        self,
        features: ArrayLike,
        labels: ArrayLike | None = None,
        times: ArrayLike | None = None,
        samples: ArrayLike | None = None,
        amounts: ArrayLike | None = None,
    ) -> Ints:
        """Store readings (n, d) and return their ids.

        `times` are timestamps or seconds, and default to just after the latest so far.
        `samples` names the physical sample of each, so that its repeats are held out together.
        `amounts` say how much of its label each shows, and may be missing.
        """
        old = self._history
        values = as_features(by_name(features, self.columns), old.width if old else None)
        count, first = len(values), len(old) if old else 0
        seconds = _seconds(times, count)
        seconds[np.isnan(seconds)] = np.nanmax(
            seconds, initial=old.latest_time + TICK if old else 0
        )
        new = Readings(
            ids=np.arange(first, first + count),
            times=seconds,
            dated=np.ones(count, dtype=bool),
            features=values,
            labels=(names := _names("labels", labels, count)),
            amounts=_amounts(amounts, names),
            samples=_names("samples", samples, count),
            sources=np.full(count, OWN),
            askable=np.ones(count, dtype=bool),
            claimed=np.zeros(count, dtype=bool),
            confirmed=np.zeros(count, dtype=bool),
        )
        self.columns = self.columns or column_names(features)
        if old:
            old.extend(new)
        else:
            self._history = ArrayHistory(new)
        self._behind = self._changed = True
        self._must_fit |= bool(new.labelled.any())
        return new.ids

    def teach(self, ids: ArrayLike, labels: ArrayLike, amounts: ArrayLike | None = None) -> None:
        """Give or correct labels. None withdraws one. Without `amounts`, a class keeps its own."""
        rows = np.asarray(ids, dtype=int)
        given, old = _names("labels", labels, len(rows)), self.history.labels
        before, same = self.history.amounts[rows], old[rows] == given
        after = np.where(same, before, np.nan) if amounts is None else _amounts(amounts, given)
        changed = ((old[rows] != NO_LABEL) & ~same) | (~np.isnan(before) & (before != after))
        self._corrected |= bool(changed.any())
        self._stored().label(rows, given, after)
        self.history.claimed[rows] = False
        self.history.confirmed[rows] = same & np.isin(rows, self.step.health.suspects)
        self._behind = self._changed = self._must_fit = True

    def claim(self, ids: ArrayLike) -> None:
        """Say that these answers are on their way, so that their like is not asked for again."""
        self.history.claimed[np.asarray(ids, dtype=int)] = True
        self._behind = self._must_fit = True

    def ask(self, count: int = 1, *, needed_only: bool = False) -> Ints:
        """The ids of up to `count` readings to label, best first."""
        ids = [r.reading_id for r in self.refresh().requests if r.wanted or not needed_only]
        return np.array(ids[:count], dtype=int)

    def refresh(self) -> Step:
        """Learn from what was added, and serve the result if the gate lets it pass.

        A few readings that are like those before them wait for a later fit.
        """
        if self._behind and not self._must_fit and (steady := self._steady()):
            listed = {request.reading_id for request in self.step.requests}
            more = [
                Request(i, NO_LABEL_YET, False, name)
                for i, name in steady.items()
                if i not in listed
            ]
            self.step = replace(self.step, requests=[*self.step.requests, *more])
        elif self._behind:
            rival = None if self._corrected else self.model
            with _POOLS.limit(limits=1, user_api="blas"):  # numpy's and SciPy's threads would fight
                self.step = self.learner.step(self._evidence(), self.step.state, rival)
            if self._changed and (self.step.verdict is None or self.step.verdict.passed):
                self.model, self._corrected = self.step.model, False
            self._changed = self._must_fit = False
        self._behind = False
        return self.step

    def predict(self, features: ArrayLike) -> Names:
        return self._current().predict(by_name(features, self.columns))

    def predict_proba(self, features: ArrayLike) -> Floats:
        """Probabilities (n, classes), in the order of `model.classes`."""
        return self._current().predict_proba(by_name(features, self.columns))

    def predict_amount(self, features: ArrayLike) -> Floats:
        """The likeliest class's amount and its 90 % interval, as (n, 3); NaN if it has none."""
        return self._current().predict_amount(by_name(features, self.columns))

    def unfamiliar(self, features: ArrayLike) -> Bools:
        """Which readings are unlike every labelled one."""
        return self._current().unfamiliar(by_name(features, self.columns))

    def score(self, features: ArrayLike, labels: ArrayLike) -> float:
        """The share of right answers, among the readings that have a label."""
        answers = self.predict(features)
        truth = _names("labels", labels, len(answers))
        if not (known := truth != NO_LABEL).any():
            raise ValueError("no reading has a label to be scored against")
        return float((answers == truth)[known].mean())

    def embed(self, ids: ArrayLike) -> Floats:
        """Readings as the last step saw them, as (n, k); NaN for those that it was not shown."""
        if self._changed:  # steady readings have no place in the last step's space
            self._behind = self._must_fit = True
        wanted, step = self.history.ids[np.asarray(ids, dtype=int)], self.refresh()
        if step.ids is None or step.space is None:
            return np.full((*wanted.shape, 1), np.nan)
        order = np.argsort(step.ids)
        rows = order[np.searchsorted(step.ids[order], wanted).clip(max=len(order) - 1)]
        return np.where((step.ids[rows] == wanted)[..., None], step.space()[rows], np.nan)

    def _stored(self) -> ArrayHistory:
        if self._history is None:
            raise ValueError("the loop has no readings yet; call add first")
        return self._history

    def _current(self) -> Model:
        self.refresh()
        if self.model is None:
            raise ValueError("there is no model yet: no reading has a label")
        return self.model

    def _steady(self) -> dict[int, str]:
        """The model's answers to the readings since the last fit, by id, if they need no fit."""
        if not (self.model and (usual := usual_in(self.step.state))):
            return {}
        latest = self.history[usual.window :][: WINDOW + MOST_POSTPONED]
        if not usual.compare(self.model, latest.ids, latest.features).steady:
            return {}
        new = latest[latest.ids > usual.seen]
        return dict(zip(new.ids.tolist(), self.model.predict(new.features).tolist(), strict=True))

    def _evidence(self) -> Readings:
        stored = self._stored()
        needs = self.learner.method.needs(self.step.state).for_width(stored.width)
        return stored.readings[np.array(shown_ids(stored, needs))].in_order()


def _column(name: str, values: Any, count: int) -> np.ndarray[Any, Any]:
    column = np.asarray(values, dtype=object)
    if column.shape != (count,):
        raise ValueError(f"{name} has shape {column.shape}, but there are {count} readings")
    return column


def _names(name: str, values: Any, count: int) -> Names:
    """A column as text. A missing value becomes empty, and 1.0 is the same as 1."""
    if values is None:
        return np.full(count, NO_LABEL)
    given = _column(name, values, count)
    names = [int(v) if isinstance(v, float) and v.is_integer() else v for v in given]
    return np.array([NO_LABEL if _is_missing(v) else str(v) for v in names], dtype=str)


def _amounts(values: Any, labels: Names) -> Floats:
    if values is None:
        return np.full(len(labels), np.nan)
    given = _column("amounts", values, len(labels))
    amounts = np.array([np.nan if _is_missing(value) else float(value) for value in given])
    faults = {
        "is negative or not finite": (amounts < 0) | np.isinf(amounts),
        "has no label, to say of what": ~np.isnan(amounts) & (labels == NO_LABEL),
    }
    for cause, rows in faults.items():
        if rows.any():
            raise ValueError(f"amounts[{rows.argmax()}] {cause}")
    return amounts


def _seconds(times: Any, count: int) -> Floats:
    """NaN where a time is missing. A timestamp without a zone is taken to be in UTC."""

    def seconds(time: Any) -> float:
        if _is_missing(time):
            return np.nan
        if isinstance(time, str):
            time = datetime.fromisoformat(time)
        if isinstance(time, datetime):
            return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
        return float(time)

    if times is None:
        return np.full(count, np.nan)
    given = np.asarray(times)
    if given.dtype.kind == "M":
        given = given.astype("datetime64[us]")  # the finest that numpy turns into datetimes
    return np.array([seconds(time) for time in _column("times", given, count)])


def _is_missing(value: Any) -> bool:
    """None, NaN, or pandas' NaT or NA. Comparing the last gives neither true nor false."""
    return value is None or not isinstance(same := value == value, bool | np.bool_) or not same
