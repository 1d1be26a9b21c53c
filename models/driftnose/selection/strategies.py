"""The strategies of the AL-DC paper."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from driftnose.arrays import Bools, Floats, squared_distances, standardise
from driftnose.selection.clusters import Flags, cluster, mean_worth
from driftnose.selection.committee import committee
from driftnose.selection.expected_error import error_reduction
from driftnose.selection.margin import margin
from driftnose.selection.problem import Measure, Problem
from driftnose.selection.requests import Pick
from driftnose.selection.spread import Spread

TURN_SHARE = 0.9  # of the best value of all, which a cluster's best must reach to be wanted


@dataclass(frozen=True)
class Answer:
    """An earlier pick of this pool that has been labelled since."""

    tag: str
    row: int  # of the classifier's training set


class Strategy(Protocol):
    def __call__(
        self, problem: Problem, answers: Sequence[Answer], claimed: Bools, count: int
    ) -> list[Pick]:
        """Up to `count` unclaimed candidates, best first. `answers` are oldest first."""


@dataclass(frozen=True)
class Plain:
    """The most informative candidates, wherever they lie."""

    measure: Measure
    reason: str

    def __call__(
        self, problem: Problem, answers: Sequence[Answer], claimed: Bools, count: int
    ) -> list[Pick]:
        spread = _spread(problem, self.measure(problem), claimed)
        picks = []
        for _ in range(min(count, spread.free.sum())):
            spread.take(row := spread.best())
            picks.append(Pick(row, self.reason, useful=not spread.copies[row]))
        return picks


@dataclass(frozen=True)
class DynamicClustering:
    """AL-DC (algorithm 1): the clusters take turns, and each gives its most informative reading.

    A flag goes down when a request is answered or claimed, not when it is listed. For the
    clustering, the training set and the pool are each standardised by themselves: otherwise drift
    carries the whole pool past most class means, and their clusters start empty.

    The order is always the paper's. But once a pool has had one round of answers, the pick of a
    cluster that has little to teach is merely listed, so that a live device spends no label on it.
    """

    measure: Measure
    reason: str

    def __call__(
        self, problem: Problem, answers: Sequence[Answer], claimed: Bools, count: int
    ) -> list[Pick]:
        classifier, values = problem.classifier, self.measure(problem)
        names = classifier.classes_.tolist()
        training = standardise(classifier.training_)
        means = np.array([training[classifier.targets_ == k].mean(0) for k in range(len(names))])
        members = cluster(standardise(problem.candidates), means)
        flags = Flags()
        for name in [*(answer.tag for answer in answers), *(names[k] for k in members[claimed])]:
            flags.spend(name)

        best = values[~claimed].max(initial=-np.inf)
        telling = ~claimed & (values >= best - (1 - TURN_SHARE) * abs(best))
        wanted = np.isin(members, members[telling]) | (len(answers) < len(names))
        spread, picks = _spread(problem, values, claimed), []
        for _ in range(min(count, spread.free.sum())):
            fresh = spread.free & ~spread.copies
            worth = mean_worth(values, names, members, fresh if fresh.any() else spread.free)
            flags.spend(name := flags.next_cluster(worth))
            spread.take(row := spread.best(members == names.index(name)))  # equation 10
            reason = f"{self.reason} It stands for the cluster that began at {name}."
            picks.append(Pick(row, reason, useful=wanted[row] and not spread.copies[row], tag=name))
        return picks


def adaptive_confidence(
    problem: Problem, answers: Sequence[Answer], claimed: Bools, count: int
) -> list[Pick]:
    """AL-ACR (section 2.3): ask at a boundary while labels change the output, else at a centre.

    The output is the class given to the reading last labelled, before and after. A centre is a
    reading on which the committee agrees most. The paper wants centres from "all domains", so one
    counts for less near an earlier answer; otherwise all would come from the easiest class.
    """
    answered = problem.classifier.training_[[answer.row for answer in answers]]

    def centrality(problem: Problem) -> Floats:
        spread = Spread(problem.candidates, -committee(problem))
        spread.avoid(squared_distances(answered, problem.candidates))
        return spread.merit

    unchanged = answers and answers[-1].tag == problem.classifier.predict(answered[-1:])[0]
    strategy = Plain(centrality, TYPICAL) if unchanged else Plain(committee, DISPUTED)
    said = problem.classifier.predict(problem.candidates).tolist()
    return [
        replace(pick, tag=said[pick.row]) for pick in strategy(problem, answers, claimed, count)
    ]


def at_random(
    problem: Problem, answers: Sequence[Answer], claimed: Bools, count: int
) -> list[Pick]:
    """The baseline: a uniform draw, deliberately not spread out."""
    rows = problem.rng.permutation(np.flatnonzero(~claimed))[:count]
    return [Pick(row, "It was drawn at random.") for row in rows.tolist()]


def _spread(problem: Problem, values: Floats, claimed: Bools) -> Spread:
    spread = Spread(problem.candidates, values)
    for row in np.flatnonzero(claimed).tolist():
        spread.take(row)
    return spread


UNSURE = "The model is torn between two classes here."
DISPUTED = "Two models, each trained on half of the labels, disagree here."
TYPICAL = "It is typical of its class as that is today."
INSTRUCTIVE = "Its label is expected to remove the most error from recent readings."

STRATEGIES: dict[str, Strategy] = {
    "al-dc-us": DynamicClustering(margin, UNSURE),
    "al-dc-qbc": DynamicClustering(committee, DISPUTED),
    "al-dc-er": DynamicClustering(error_reduction, INSTRUCTIVE),
    "us": Plain(margin, UNSURE),
    "qbc": Plain(committee, DISPUTED),
    "er": Plain(error_reduction, INSTRUCTIVE),
    "acr": adaptive_confidence,
    "random": at_random,
}
