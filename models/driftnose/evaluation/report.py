"""The benchmark's report: one HTML file that needs no other."""

import platform
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import distributions

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.graph_objects import Figure

from driftnose.charts import plots
from driftnose.datasets.batches import Dataset
from driftnose.evaluation import figures
from driftnose.evaluation.comparisons import ALL, compare
from driftnose.evaluation.protocols import PROTOCOLS, Protocol
from driftnose.evaluation.scores import Result, Trial, known_mean, labelling_efficiency

CITED = ("driftnose", "numpy", "scipy", "scikit-learn", "torch")


@dataclass(frozen=True)
class Section:
    """The results of one protocol on one data set."""

    dataset: Dataset
    name: str  # of the protocol
    results: dict[str, Result]  # by title

    @property
    def protocol(self) -> Protocol:
        return PROTOCOLS[self.name]

    @property
    def batches(self) -> list[str]:
        return [batch.name for batch in self.dataset.batches[1:]]

    @property
    def classes(self) -> list[str]:
        return np.unique(np.concatenate([batch.labels for batch in self.dataset.batches])).tolist()

    def overview(self) -> list[Figure]:
        drawn = (
            figures.by_batch(self.results, self.batches),
            figures.amounts_by_batch(self.results, self.batches),
            figures.by_labels(self.results),
            figures.by_class(self.results, self.classes),
            figures.reliability(self.results),
        )
        return [figure for figure in drawn if figure is not None]

    def maps(self, result: Result) -> list[Figure]:
        last = next(iter(result.runs.values()))[-1]
        return figures.maps(last, last.view, self.classes) if last.view else []


def render(datasets: Sequence[Dataset], results: Sequence[Result], command: str) -> str:
    """`results` holds the same trials for each data set, and `command` is what ran them."""
    by_name = {dataset.name: dataset for dataset in datasets}
    titles = {result.trial: _title(result.trial, results) for result in results}
    sections: dict[tuple[str, str], Section] = {}
    for result in results:
        key = result.dataset, result.trial.protocol
        section = sections.setdefault(key, Section(by_name[key[0]], key[1], {}))
        section.results[titles[result.trial]] = result
    loader = PackageLoader("driftnose.evaluation")
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    templates.filters |= {
        "plot": plots.embedded,
        "efficiency": labelling_efficiency,
        "known_mean": known_mean,
    }
    return templates.get_template("report.html").render(
        datasets=datasets,
        sections=sections.values(),
        across=_across(results, titles),
        comparisons=compare(results),
        ALL=ALL,
        protocols=PROTOCOLS,
        confusion=figures.confusion,
        seeds=list(results[0].runs),
        command=command,
        versions=_versions(),
        scripts=plots.scripts(),
    )


def _title(trial: Trial, results: Sequence[Result]) -> str:
    """The same for all data sets, so that they share a row."""
    runs = (run for result in results if result.trial == trial for run in result.runs.values())
    budget = f" ({trial.labels} label{'s' * (trial.labels != 1)})"
    takes_labels = any(len(outcome.picked) for run in runs for outcome in run)
    return trial.method + budget * (takes_labels and PROTOCOLS[trial.protocol].split != "stream")


def _across(
    results: Sequence[Result], titles: dict[Trial, str]
) -> dict[tuple[str, str], dict[str, float]]:
    """Accuracy as {(protocol, title): {data set: mean}}."""
    table: dict[tuple[str, str], dict[str, float]] = {}
    for result in results:
        row = table.setdefault((result.trial.protocol, titles[result.trial]), {})
        row[result.dataset] = float(np.mean(result.by_seed()))
    return table


def _versions() -> dict[str, str]:
    installed = {name: found.version for name in CITED for found in distributions(name=name)}
    return installed | {"Python": platform.python_version()}
