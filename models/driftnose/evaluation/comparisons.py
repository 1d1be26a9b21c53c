"""Paired tests between methods.

Seeds only reshuffle the same readings, so they are averaged first and never count as evidence.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.stats import false_discovery_control, wilcoxon

from driftnose.evaluation.scores import Result, interval

ALL = ""  # in place of a data set's name, for a comparison over all of them
Scores = dict[str, list[float]]  # each method's accuracies, in pairs by position


@dataclass(frozen=True)
class Comparison:
    """Two methods with the same splits and labels. `better` has the higher mean."""

    dataset: str
    protocol: str
    labels_a_batch: int
    better: str
    worse: str
    pairs: int  # batches, or data sets
    wins: int
    losses: int
    lead: float  # the mean difference, in points
    interval: float | None  # half the width of its 95 % interval
    p: float  # of Wilcoxon's two-sided signed-rank test
    adjusted_p: float  # by Benjamini and Hochberg, among the pairs of these methods


def compare(results: Sequence[Result]) -> list[Comparison]:
    """Over the batches of each data set, and over the data sets if there are several."""
    groups: dict[tuple[str, str, int], Scores] = defaultdict(lambda: defaultdict(list))
    several = len({result.dataset for result in results}) > 1
    for result in results:
        trial = result.trial
        batches = result.by_batch().mean(0).tolist()
        groups[result.dataset, trial.protocol, trial.labels][trial.method] = batches
        if several:
            mean = float(np.mean(result.by_seed()))
            groups[ALL, trial.protocol, trial.labels][trial.method].append(mean)
    return [row for group, scores in groups.items() for row in _among(group, scores)]


def _among(group: tuple[str, str, int], scores: Scores) -> list[Comparison]:
    ranked = sorted(scores, key=lambda method: -np.mean(scores[method]))
    # Rounded, so that equal scores count as a tie whatever the order of their sums.
    leads = {(a, b): np.subtract(scores[a], scores[b]).round(9) for a, b in combinations(ranked, 2)}
    p = [
        float(wilcoxon(lead).pvalue) if np.count_nonzero(lead) > 1 else 1.0
        for lead in leads.values()
    ]
    return [
        Comparison(
            *group,
            *methods,
            pairs=len(lead),
            wins=int((lead > 0).sum()),
            losses=int((lead < 0).sum()),
            lead=float(lead.mean()),
            interval=interval(lead.tolist()),
            p=plain,
            adjusted_p=float(adjusted),
        )
        for (methods, lead), plain, adjusted in zip(
            leads.items(), p, false_discovery_control(p), strict=True
        )
    ]
