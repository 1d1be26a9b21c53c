"""Run trials over several seeds."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import product

import numpy as np

from driftnose.datasets.batches import Dataset
from driftnose.evaluation.methods import resolve
from driftnose.evaluation.protocols import PROTOCOLS, BatchOutcome, play
from driftnose.evaluation.remote import Address
from driftnose.evaluation.scores import Result, Trial

_AL_DC = ("al-dc-us+elm+none", "al-dc-qbc+elm+none", "al-dc-er+elm+none")
_PLAIN = ("us+elm+none", "qbc+elm+none", "er+elm+none")
_SETTINGS = ("setting-1", "setting-2")

# Tables 3 to 6 of the AL-DC paper, and tables 2 and 4 of the WDLFR paper.
PAPERS = [
    *(Trial(p, m, 20) for p, m in product(_SETTINGS, (*_AL_DC, "acr+elm+none", "random+elm+none"))),
    *(
        Trial(p, m, 0)
        for p, m in product(_SETTINGS, ("wdlfr-lambda-0", "wdlfr-published", "wdlfr"))
    ),
    *(Trial(p, m, 20) for p, m in product(("lei-1", "lei-2"), (*_AL_DC, *_PLAIN))),
]


def run(
    dataset: Dataset,
    trials: Sequence[Trial],
    seeds: Sequence[int] = (0, 1, 2),
    on_batch: Callable[[Trial], None] = lambda _: None,
    service: Address | None = None,
    amounts: bool = False,
) -> list[Result]:
    """Every name is checked before anything runs. `on_batch` is called after each batch.

    `amounts` gives and scores the amounts too, if the data set has any.
    """
    amounts = amounts and has_amounts(dataset)
    check(dataset, trials)
    factories = {trial.method: resolve(trial.method, service, amounts) for trial in trials}
    results = []
    for trial in trials:
        runs: dict[int, list[BatchOutcome]] = {seed: [] for seed in seeds}
        for seed, outcomes in runs.items():
            protocol, factory = PROTOCOLS[trial.protocol], factories[trial.method]
            with closing(play(dataset, protocol, factory, seed, trial.labels, amounts)) as played:
                for outcome in played:
                    # Views are large, and the report draws only the first seed's last one.
                    drawn = seed == seeds[0] and outcome.batch is dataset.batches[-1]
                    outcomes.append(outcome if drawn else replace(outcome, view=None))
                    on_batch(trial)
        results.append(Result(trial, runs, dataset.name, amounts))
    return results


def check(dataset: Dataset, trials: Sequence[Trial]) -> None:
    """Raises a ValueError if a trial's protocol cannot be played on the data set."""
    lone = [batch.name for batch in dataset.batches[1:] if len(np.unique(batch.groups)) < 2]
    for name in (trial.protocol for trial in trials):
        if name not in PROTOCOLS:
            raise ValueError(f"protocol {name!r} is not one of {', '.join(PROTOCOLS)}")
        if lone and PROTOCOLS[name].split in ("half", "paper"):
            raise ValueError(
                f"{dataset.name}: batch {lone[0]} is a single sample, which {name} cannot split in"
                " two; make the batches longer, or use setting-1 or a stream"
            )


def grid(protocols: Sequence[str], methods: Sequence[str], labels: Sequence[int]) -> list[Trial]:
    """Every combination. A stream ignores the number of labels, so it takes only the first."""
    streams = {name for name, protocol in PROTOCOLS.items() if protocol.split == "stream"}
    return [
        Trial(protocol, method, count)
        for protocol, method in product(protocols, methods)
        for count in (labels[:1] if protocol in streams else labels)
    ]


def has_amounts(dataset: Dataset) -> bool:
    return any(np.isfinite(batch.amounts).any() for batch in dataset.batches)
