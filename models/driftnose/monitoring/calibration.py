"""How well a device's labels can be told apart, as found on labels that were held out."""

from dataclasses import dataclass, field

import numpy as np

from driftnose.arrays import Floats, thin

UNRELIABLE = 2 / 3  # mean recall; shuffled labels of two classes give a half
FEWEST_TESTED = 12  # labels, before a calibration can be called unreliable
WEAK_RECALL = 0.9
WEAK_AMOUNTS = 0.25  # a median relative error
ENOUGH_SAMPLES = 10  # of a class
WEAK_SENSOR = 0.1  # of the best sensor's importance
MOST_PAIRS = 40  # of a class's amounts that are kept with their estimates
MOST_NAMED = 5  # classes or sensors in one piece of advice


@dataclass(frozen=True)
class ClassScore:
    labels: int
    samples: int
    recall: float | None  # None if it has one sample, so that none could be held out


@dataclass(frozen=True)
class AmountScore:
    labels: int
    least: float
    most: float
    error: float | None  # the median relative error; None if no amount above 0 was held out
    held_out: list[tuple[float, float]] = field(default_factory=list)  # some (label, estimate)

    @classmethod
    def of(cls, amounts: Floats, estimates: Floats) -> "AmountScore":
        """An estimate is NaN where there is none."""
        least, most = float(amounts.min()), float(amounts.max())
        shown = thin(np.flatnonzero(np.isfinite(estimates)), MOST_PAIRS)
        pairs = [(float(amounts[n]), float(f"{estimates[n]:.4g}")) for n in shown]
        return cls(len(amounts), least, most, median_error(amounts, estimates), pairs)


def median_error(amounts: Floats, estimates: Floats) -> float | None:
    """The median of |estimate / amount − 1|, leaving out amounts of 0 and NaN."""
    tested = (amounts > 0) & ~np.isnan(estimates)
    errors = np.abs(estimates[tested] / amounts[tested] - 1)
    return round(float(np.median(errors)), 4) if len(errors) else None


@dataclass(frozen=True)
class Calibration:
    """Shares run from 0 to 1."""

    accuracy: float | None = None
    classes: dict[str, ClassScore] = field(default_factory=dict)
    confusion: dict[str, dict[str, int]] = field(default_factory=dict)  # by label, then by answer
    # By sensor, the share of its variance that the classes explain.
    importance: list[float] = field(default_factory=list)
    amounts: dict[str, AmountScore] = field(default_factory=dict)

    @property
    def unreliable(self) -> bool:
        """Every class counts alike, since always answering the commonest one can score high."""
        recalls = [score.recall for score in self.classes.values() if score.recall is not None]
        tested = sum(sum(answers.values()) for answers in self.confusion.values())
        return tested >= FEWEST_TESTED and sum(recalls) < UNRELIABLE * len(recalls)

    def advice(self, sensors: list[str]) -> list[str]:
        """What to do next, the most pressing first."""
        if not self.classes:
            return ["This device has no label of its own. Label a few samples of each class."]
        found = [*self._on_labels(), *self._on_confusions(), *self._on_amounts()]
        found += self._on_sensors(sensors)
        return found or ["The classes are well apart, and each has enough samples."]

    def _on_labels(self) -> list[str]:
        found = []
        if self.unreliable:
            found.append(
                "Held-out labels are often answered wrongly. Check that each label belongs to its "
                "reading. If they do, these sensors cannot tell these classes apart."
            )
        if len(self.classes) == 1 and not self.amounts:
            found.append("Only one class has labels, so every reading is taken for it.")
        counts = {name: score.samples for name, score in self.classes.items()}
        if lone := [name for name, count in counts.items() if count == 1]:
            found.append(
                f"There is only one sample of {_listed(lone)}, so none could be held out. "
                f"Record about {ENOUGH_SAMPLES} separate samples of each class."
            )
        few = sorted((count, name) for name, count in counts.items() if 1 < count < ENOUGH_SAMPLES)
        if few:
            names = _listed([f"{name} (now {count})" for count, name in few])
            found.append(f"Record more samples of {names}, up to about {ENOUGH_SAMPLES}.")
        return found

    def _on_confusions(self) -> list[str]:
        recalls = [(s.recall, name) for name, s in self.classes.items() if s.recall is not None]
        found = []
        for recall, name in sorted(recalls)[:MOST_NAMED]:
            if recall < WEAK_RECALL:
                answers = self.confusion[name]
                count, other = max((n, said) for said, n in answers.items() if said != name)
                found.append(
                    f"Of {sum(answers.values())} readings of {name}, {count} "
                    f"{'was' if count == 1 else 'were'} taken for {other}. Record more samples of "
                    "both, or merge the two if they need not be told apart."
                )
        return found

    def _on_amounts(self) -> list[str]:
        scores, found = self.amounts.items(), []
        if level := [name for name, score in scores if 0 < score.least == score.most]:
            found.append(
                f"Every label of {_listed(level)} has one amount. Record lower and higher ones."
            )
        if rough := [name for name, score in scores if (score.error or 0) > WEAK_AMOUNTS]:
            found.append(
                f"Held-out amounts of {_listed(rough)} are off by over {WEAK_AMOUNTS:.0%}. Check "
                "them, and record more levels across the range."
            )
        return found

    def _on_sensors(self, sensors: list[str]) -> list[str]:
        bar = WEAK_SENSOR * max(self.importance, default=0)
        weak = [name for name, share in zip(sensors, self.importance, strict=False) if share < bar]
        if self.unreliable or not weak:
            return []
        return [f"The classes hardly differ on {_listed(weak)}. Check that each responds."]


def _listed(names: list[str]) -> str:
    """
    >>> _listed(list("abcdefg"))
    'a, b, c, d, e and 2 more'
    """
    if len(names) > MOST_NAMED + 1:
        names = [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
