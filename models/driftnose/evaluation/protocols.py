"""Which readings a method sees, and which are scored. A split depends on the seed alone."""

from collections.abc import Generator
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

import numpy as np

from driftnose.arrays import Bools, Floats, Ints, Names
from driftnose.datasets.batches import Batch, Dataset
from driftnose.evaluation.contestant import Factory
from driftnose.evaluation.expert import Expert, View

CHUNK = 50  # readings that a stream posts at a time
MOST_LABELS_A_CHUNK = 10


@dataclass(frozen=True)
class Protocol:
    about: str
    calibration: Literal["first", "previous", "once"]  # "once": one model for all batches
    split: Literal["whole", "half", "paper", "stream"]
    shuffled: bool = True
    at_once: bool = False  # a batch's labels are all picked before any is learned from
    delay: int = 0  # on a stream, the posts between a request and its answer


PROTOCOLS = {
    "setting-1": Protocol(
        "The first batch calibrates; each later one is pool and test set alike.", "first", "whole"
    ),
    "setting-2": Protocol(
        "Each batch calibrates for the next, which is pool and test set alike.", "previous", "whole"
    ),
    "held-out-1": Protocol(
        "As setting 1, but half is the pool and the unseen half is scored.", "first", "half"
    ),
    "held-out-2": Protocol(
        "As setting 2, but half is the pool and the unseen half is scored.", "previous", "half"
    ),
    "lei-1": Protocol(
        "As setting 1, but half is the pool and the whole batch is scored.", "first", "paper"
    ),
    "lei-2": Protocol(
        "As setting 2, but half is the pool and the whole batch is scored.", "previous", "paper"
    ),
    "chained": Protocol(
        "Half of every batch is posted in turn; the other half is scored.", "once", "half"
    ),
    "chained-at-once": Protocol(
        "As chained, but each batch's labels are given together.", "once", "half", at_once=True
    ),
    "stream": Protocol(
        "Readings are scored as they come, and labelled on request.", "once", "stream"
    ),
    "stream-late": Protocol(
        "As the stream, but each answer comes three posts late.", "once", "stream", delay=3
    ),
    "stream-ordered": Protocol(
        "As the stream, in the source's order: long runs of one gas.", "once", "stream", False
    ),
}


@dataclass(frozen=True)
class BatchOutcome:
    """What happened to one batch. The arrays have one row a reading, in the source's order."""

    batch: Batch
    posted: Bools
    scored: Bools
    picked: Ints  # the rows that were labelled, in that order; -1 for one of an earlier batch
    predictions: Names
    confidence: Floats  # of each prediction; NaN where the method gives none
    curve: list[float] = field(
        default_factory=list
    )  # accuracy after 0, 1, 2, ... labels, if given singly
    view: View | None = None
    estimates: Floats | None = None  # (n, 3): each amount and its interval, in a run with amounts


def play(
    dataset: Dataset,
    protocol: Protocol,
    factory: Factory,
    seed: int,
    labels: int,
    amounts: bool = False,
) -> Generator[BatchOutcome]:
    """One outcome for each batch after the first. `labels` is per batch; a stream ignores it.

    With `amounts`, a label comes with its amount, and the method is asked for estimates.
    """
    rng = np.random.default_rng(seed)
    parts = [(batch, _order(batch, rng, protocol.shuffled)) for batch in dataset.batches]
    expert = None
    with ExitStack() as in_use:
        for before, (batch, order) in pairwise(parts):
            if expert is None or protocol.calibration != "once":
                in_use.close()
                if hasattr(method := factory(seed), "close"):
                    in_use.callback(method.close)
                source = before if protocol.calibration == "previous" else parts[0]
                expert = Expert(method, *source, amounts)
            if protocol.split == "stream":
                yield _stream(expert, batch, order, protocol.delay)
            else:
                yield _pool(expert, batch, order, protocol, labels)


def _order(batch: Batch, rng: np.random.Generator, shuffled: bool) -> Ints:
    """Shuffled by group, since a file's order gives the labels away."""
    if not shuffled:
        return np.arange(len(batch.labels))
    groups = np.unique(batch.groups, return_inverse=True)[1]
    return np.argsort(np.argsort(rng.permutation(groups.max() + 1))[groups], kind="stable")


def _cuts(batch: Batch, order: Ints) -> Ints:
    """The places in `order` where one group ends and another starts."""
    return np.flatnonzero(np.diff(batch.groups[order])) + 1


def _pool(
    expert: Expert, batch: Batch, order: Ints, protocol: Protocol, labels: int
) -> BatchOutcome:
    end = len(order)
    if protocol.split != "whole":
        cuts = _cuts(batch, order)
        end = cuts[np.abs(cuts - len(order) // 2).argmin()]
    posted = np.isin(np.arange(len(order)), order[:end])
    scored = ~posted if protocol.split == "half" else np.ones_like(posted)
    rows, every = expert.post(batch, order[:end]), np.arange(len(order))
    given, curve = list[int](), []
    while True:
        predictions = expert.predict(batch, every)
        curve.append(float((predictions == batch.labels)[scored].mean()))
        count = labels - len(given) if protocol.at_once else 1
        if len(given) >= labels or not (asked := expert.requests(count, needed_only=False)):
            break
        given += expert.answer(asked)
    picked = np.array([rows.get(reading, -1) for reading in given], dtype=int)
    answers = predictions, expert.confidence(batch, every), [] if protocol.at_once else curve
    view, estimates = expert.view(rows), expert.estimates(batch, every) if expert.gauges else None
    return BatchOutcome(batch, posted, scored, picked, *answers, view, estimates)


def _stream(expert: Expert, batch: Batch, order: Ints, delay: int) -> BatchOutcome:
    cuts = _cuts(batch, order)
    after_chunks = np.unique(np.searchsorted(cuts, np.arange(CHUNK, len(order), CHUNK)))
    rows, given, said, sure, gauged = dict[int, int](), [], [], [], []
    for chunk in np.split(order, cuts[after_chunks[after_chunks < len(cuts)]]):
        said.append(expert.predict(batch, chunk))
        sure.append(expert.confidence(batch, chunk))
        gauged.append(expert.estimates(batch, chunk))
        rows |= expert.post(batch, chunk)
        if delay:
            given += expert.answer_late(MOST_LABELS_A_CHUNK, delay)
            continue
        for _ in range(MOST_LABELS_A_CHUNK):
            if not (asked := expert.requests(1, needed_only=True)):
                break
            given += expert.answer(asked)
    every, back = np.ones(len(order), dtype=bool), np.argsort(order)
    picked = np.array([rows.get(reading, -1) for reading in given], dtype=int)
    answers = np.concatenate(said)[back], np.concatenate(sure)[back]
    estimates = np.concatenate(gauged)[back] if expert.gauges else None
    return BatchOutcome(batch, every, every, picked, *answers, estimates=estimates)
