"""Compute the benchmark's scores from its outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.stats import t as student
from sklearn.metrics import confusion_matrix, f1_score, precision_recall_fscore_support

from driftnose.arrays import Floats, Ints, Names
from driftnose.evaluation.protocols import PROTOCOLS, BatchOutcome
from driftnose.monitoring.calibration import median_error

LEI_ALPHA = 0.5
BINS = 10  # of confidence, equally wide


@dataclass(frozen=True)
class Trial:
    protocol: str
    method: str
    labels: int  # per batch


def accuracy(outcome: BatchOutcome) -> float:
    return 100 * float((outcome.predictions == outcome.batch.labels)[outcome.scored].mean())


def macro_f1(outcome: BatchOutcome) -> float:
    """Over the classes that the scored readings really have."""
    truth, said = outcome.batch.labels[outcome.scored], outcome.predictions[outcome.scored]
    return 100 * f1_score(truth, said, labels=np.unique(truth), average="macro", zero_division=0)


def amount_error(outcome: BatchOutcome) -> float:
    """The median relative error, whatever class was named; NaN if there is nothing to score.

    An amount that got no estimate counts as estimated at 0, so leaving out hard ones cannot pay.
    """
    if outcome.estimates is None:
        return np.nan
    said = np.nan_to_num(outcome.estimates[outcome.scored, 0])
    error = median_error(outcome.batch.amounts[outcome.scored], said)
    return np.nan if error is None else 100 * error


def amounts_covered(*outcomes: BatchOutcome) -> float:
    """The share of all scored amounts that lie in their intervals; NaN if none has an interval."""
    parts = [
        np.c_[o.batch.amounts, o.estimates][o.scored & ~np.isnan(o.batch.amounts)]
        for o in outcomes
        if o.estimates is not None
    ]
    truth, _, low, high = np.concatenate([np.empty((0, 4)), *parts]).T
    return np.nan if np.isnan(low).all() else 100 * float(((low <= truth) & (truth <= high)).mean())


def known_mean(values: Floats) -> Floats:
    """Over the first axis, leaving out NaN; NaN where nothing is left."""
    return np.ma.masked_invalid(values).mean(0, keepdims=True).filled(np.nan)[0]


def labelling_efficiency(curve: Floats) -> Floats:
    """LEI = α A + (1 − α) ΔA (AL-DC, equation 14) for labels 1, 2, ...; A is before the label.

    At the paper's α = 0.5 this is half of the accuracy after the label.

    >>> labelling_efficiency(np.array([60.0, 80.0, 90.0])).tolist()
    [40.0, 45.0]
    """
    return LEI_ALPHA * curve[:-1] + (1 - LEI_ALPHA) * np.diff(curve)


def interval(values: Sequence[float]) -> float | None:
    """Half the width of Student's 95 % interval of the mean; None for a single value."""
    if len(values) < 2:
        return None
    return student.ppf(0.975, len(values) - 1) * np.std(values, ddof=1) / len(values) ** 0.5


@dataclass(frozen=True)
class Answers:
    """Scored answers as parallel arrays. All figures are in %."""

    truth: Names
    said: Names
    confidence: Floats  # from 0 to 1, or NaN

    @cached_property
    def classes(self) -> list[str]:
        return np.union1d(self.truth, self.said).tolist()

    def confusion(self) -> Ints:
        """Counts as (true class, answer), both in the order of `classes`."""
        return confusion_matrix(self.truth, self.said, labels=self.classes)

    def by_class(self) -> Floats:
        """Precision, recall and F1 as (classes, 3); NaN where one is not defined."""
        scores = precision_recall_fscore_support(
            self.truth, self.said, labels=self.classes, zero_division=np.nan
        )
        return 100 * np.column_stack(scores[:3])

    def reliability(self) -> Floats:
        """For each bin of confidence that has answers: its mean, their accuracy and their count."""
        given = np.isfinite(self.confidence)
        sure, right = self.confidence[given], (self.truth == self.said)[given]
        bins = np.minimum(BINS * sure, BINS - 1).astype(int)
        rows = (bins == number for number in np.unique(bins))
        table = [(100 * sure[own].mean(), 100 * right[own].mean(), own.sum()) for own in rows]
        return np.reshape(table, (-1, 3))

    def calibration_error(self) -> float | None:
        """The mean gap between a bin's confidence and its accuracy, weighted by its count."""
        sure, right, counts = self.reliability().T
        return float(np.average(np.abs(sure - right), weights=counts)) if len(counts) else None


@dataclass(frozen=True)
class Result:
    """A trial's outcomes by seed. All figures are in %."""

    trial: Trial
    runs: dict[int, list[BatchOutcome]]
    dataset: str = ""
    amounts: bool = False  # whether they were given and scored

    @cached_property
    def answers(self) -> Answers:
        """Those of all seeds and batches together."""
        parts = [
            (o.batch.labels[o.scored], o.predictions[o.scored], o.confidence[o.scored])
            for run in self.runs.values()
            for o in run
        ]
        return Answers(*map(np.concatenate, zip(*parts, strict=True)))

    def by_batch(self) -> Floats:
        """Accuracy as (seeds, batches)."""
        return np.array([[accuracy(outcome) for outcome in run] for run in self.runs.values()])

    def amount_errors(self) -> Floats:
        """The median relative error as (seeds, batches)."""
        return np.array([[amount_error(outcome) for outcome in run] for run in self.runs.values()])

    def amount_summary(self) -> dict[str, float | None]:
        """The error is the mean of the batches' medians, and the interval is over seeds."""
        by_seed = [v for v in known_mean(self.amount_errors().T).tolist() if not np.isnan(v)]
        covered = amounts_covered(*(outcome for run in self.runs.values() for outcome in run))
        return {
            "amount_error": float(np.mean(by_seed)) if by_seed else None,
            "amount_interval": interval(by_seed),
            "amounts_covered": None if np.isnan(covered) else covered,
        }

    def by_seed(self) -> list[float]:
        """The mean over batches, as in the papers; for a stream, over readings."""
        first = next(iter(self.runs.values()))
        is_stream = PROTOCOLS[self.trial.protocol].split == "stream"
        weights = [len(outcome.scored) for outcome in first] if is_stream else None
        return np.average(self.by_batch(), axis=1, weights=weights).tolist()

    def curve(self) -> Floats:
        """Mean accuracy after 0, 1, 2, ... labels a batch; empty for a stream."""
        curves = [outcome.curve for run in self.runs.values() for outcome in run if outcome.curve]
        if not curves:
            return np.empty(0)
        length = max(map(len, curves))
        return 100 * np.mean([own + own[-1:] * (length - len(own)) for own in curves], axis=0)

    def summary(self) -> dict[str, str | float | None]:
        runs = self.runs.values()
        return {
            "protocol": self.trial.protocol,
            "method": self.trial.method,
            "labels": float(np.mean([sum(len(o.picked) for o in run) for run in runs])),
            "accuracy": float(np.mean(self.by_seed())),
            "interval": interval(self.by_seed()),
            "macro_f1": float(np.mean([macro_f1(outcome) for run in runs for outcome in run])),
            "calibration_error": self.answers.calibration_error(),
            "dataset": self.dataset,
        }
