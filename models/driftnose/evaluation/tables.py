"""The benchmark's CSV files."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, fields
from itertools import chain
from pathlib import Path

import numpy as np

from driftnose.arrays import Floats
from driftnose.evaluation.comparisons import Comparison, compare
from driftnose.evaluation.scores import (
    Result,
    accuracy,
    amount_error,
    amounts_covered,
    labelling_efficiency,
    macro_f1,
)
from driftnose.spreadsheet import write_csv

Rows = Iterator[Sequence[object]]


def write_tables(folder: Path, results: Sequence[Result]) -> None:
    """A run with amounts adds their columns at the end of each table that has any."""
    amounts = any(result.amounts for result in results)
    summaries = [r.summary() | (r.amount_summary() if amounts else {}) for r in results]
    write_csv(folder / "summary.csv", list(summaries[0]), (row.values() for row in summaries))
    header = [column.name for column in fields(Comparison)]
    write_csv(folder / "comparisons.csv", header, map(astuple, compare(results)))
    for name, (columns, rows_of) in BY_TRIAL.items():
        rows = ((*astuple(r.trial), *row, r.dataset) for r in results for row in rows_of(r))
        header = ["protocol", "method", "labels_a_batch", *columns.split(), "dataset"]
        if amounts and name in OF_AMOUNTS:
            columns, more_of = OF_AMOUNTS[name]
            header += columns.split()
            more = (cells for result in results for cells in more_of(result))
            rows = ((*row, *cells) for row, cells in zip(rows, more, strict=True))
        write_csv(folder / f"{name}.csv", header, rows)


def _scores(result: Result) -> Rows:
    for seed, outcomes in result.runs.items():
        for outcome in outcomes:
            yield (
                seed,
                outcome.batch.name,
                len(outcome.picked),
                accuracy(outcome),
                macro_f1(outcome),
            )


def _curves(result: Result) -> Rows:
    curve = result.curve()
    efficiency = [None, *labelling_efficiency(curve).tolist()]
    for labels, score in enumerate(curve.tolist()):
        yield labels, score, efficiency[labels]


def _classes(result: Result) -> Rows:
    answers = result.answers
    counts = answers.confusion().sum(1).tolist()
    for name, count, scores in zip(answers.classes, counts, answers.by_class(), strict=True):
        yield name, count, *_cells(scores)


def _predictions(result: Result) -> Rows:
    for seed, outcomes in result.runs.items():
        for outcome in outcomes:
            batch = outcome.batch
            picks = {row: number for number, row in enumerate(outcome.picked.tolist(), start=1)}
            for row in zip(
                batch.lines.tolist(),
                outcome.posted.astype(int).tolist(),
                outcome.scored.astype(int).tolist(),
                map(picks.get, range(len(batch.lines))),
                batch.labels.tolist(),
                outcome.predictions.tolist(),
                _cells(outcome.confidence),
                batch.devices.tolist(),
                strict=True,
            ):
                yield seed, batch.name, *row


def _amount_scores(result: Result) -> Rows:
    for outcome in chain(*result.runs.values()):
        yield _cells(np.array([amount_error(outcome), amounts_covered(outcome)]))


def _estimates(result: Result) -> Rows:
    """Not rounded, since an amount may be of any size."""
    for outcome in chain(*result.runs.values()):
        truth, said = outcome.batch.amounts, outcome.estimates
        for row in np.c_[truth, np.full((len(truth), 3), np.nan) if said is None else said]:
            yield [None if np.isnan(value) else value for value in row.tolist()]


def _cells(values: Floats) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.round(6).tolist()]


BY_TRIAL: dict[str, tuple[str, Callable[[Result], Rows]]] = {
    "scores": ("seed batch labels accuracy macro_f1", _scores),
    "curves": ("labels accuracy lei", _curves),
    "classes": ("class answers precision recall f1", _classes),
    "predictions": (
        "seed batch line posted scored pick label prediction confidence device",
        _predictions,
    ),
}
OF_AMOUNTS: dict[str, tuple[str, Callable[[Result], Rows]]] = {
    "scores": ("amount_error amounts_covered", _amount_scores),
    "predictions": ("amount estimate low high", _estimates),
}
