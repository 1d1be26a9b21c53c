"""The benchmark's scores of amounts."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from driftnose.datasets.batches import Dataset
from driftnose.evaluation.bench import run
from driftnose.evaluation.protocols import PROTOCOLS, BatchOutcome, play
from driftnose.evaluation.scores import Result, Trial
from driftnose_service.interfaces.cli.main import app
from tests.rigs import FLEET, MEASURED, batch, measured, write_rig


class Plain:
    """A user's method that knows no amounts."""

    def add(self, features, labels=None):
        pass

    def ask(self, count, needed_only):
        return []

    def teach(self, ids, labels):
        pass

    def predict(self, features):
        return ["ethanol"] * len(features)


class Echo(Plain):
    """Keeps the amounts that it is given, and takes the first feature for the amount."""

    def __init__(self):
        self.added, self.taught = [], []

    def add(self, features, labels=None, amounts=None):
        self.added.append(amounts)

    def ask(self, count, needed_only):
        return [] if self.taught else [73]

    def teach(self, ids, labels, amounts=None):
        self.taught.append(amounts)

    def predict_amount(self, features):
        return features[:, 0]


class Deaf(Plain):
    predict_amount = Echo.predict_amount


@pytest.mark.parametrize("protocol", ["chained", "stream"])
def test_a_method_gets_only_the_amounts_of_its_labels(protocol):
    echo, data = Echo(), Dataset("two", MEASURED.batches[:2])
    [outcome] = play(data, PROTOCOLS[protocol], lambda _: echo, 0, 1, amounts=True)
    np.testing.assert_equal(np.sort(echo.added[0]), np.sort(data.batches[0].amounts))
    assert all(amounts is None for amounts in echo.added[1:])
    np.testing.assert_equal(echo.taught, [outcome.batch.amounts[outcome.picked]])
    np.testing.assert_equal(outcome.estimates[:, 0], outcome.batch.features[:, 0])
    assert np.isnan(outcome.estimates[:, 1:]).all()


def test_amounts_are_withheld_unless_they_are_asked_for():
    echo = Echo()
    first, _ = play(MEASURED, PROTOCOLS["chained"], lambda _: echo, 0, 1)
    assert all(amounts is None for amounts in [*echo.added, *echo.taught])
    assert first.estimates is None


def test_the_error_is_the_mean_of_the_batches_medians():
    def outcome(amounts, values):
        part, every = replace(batch(0), amounts=np.array(amounts)), np.ones(len(amounts), bool)
        scored = np.arange(len(amounts)) > 0
        estimates = np.array(values)[:, None] + [0, -2, 2]
        return BatchOutcome(part, every, scored, [], None, None, estimates=estimates)

    outcomes = [
        outcome([1, 10, 10, 10, 0, np.nan], [99, 11, 13, 50, 1, 5]),
        outcome([1, 10], [1, np.nan]),
        outcome([1, np.nan], [1, 1]),
    ]
    summary = Result(Trial("chained", "any", 0), {0: outcomes}, amounts=True).amount_summary()
    assert summary["amount_error"] == pytest.approx((30 + 100) / 2)
    assert summary["amounts_covered"] == pytest.approx(100 * 2 / 5)


def test_the_frozen_regression_holds_until_the_gain_falls():
    data = Dataset("fading", [measured(0), measured(0), measured(2)])
    [result] = run(data, [Trial("setting-1", "frozen", 0)], [0], amounts=True)
    steady, faded = result.amount_errors()[0]
    assert steady < 8 < 40 < faded
    assert 40 < result.amount_summary()["amounts_covered"] < 55


def test_a_method_that_estimates_amounts_must_take_them():
    trials = [Trial("chained", f"{__name__}:Deaf", 0)]
    run(MEASURED, trials, [0])
    with pytest.raises(ValueError, match=r"add\(features, labels, amounts="):
        run(MEASURED, trials, [0], amounts=True)


def test_the_command_reports_amounts_where_there_are_any(tmp_path):
    def table(name):
        return list(csv.DictReader((tmp_path / f"{name}.csv").read_text().splitlines()))

    def bench(*rigs):
        options = f"--amounts --method auto --method {__name__}:Plain --labels 2 --seeds 1"
        paths = [str(tmp_path / rig) for rig in rigs]
        return CliRunner().invoke(app, ["bench", *paths, *options.split(), "--out", str(tmp_path)])

    write_rig(tmp_path / "with.csv", MEASURED)
    write_rig(tmp_path / "without.csv", FLEET)
    assert "no data set has one" in bench("without.csv").output
    shown = bench("with.csv", "without.csv").output
    errors = [row["amount_error"] for row in table("summary")]
    assert list(map(bool, errors)) == [True, False, False, False]
    report = (tmp_path / "report.html").read_text()
    assert f"{float(errors[0]):.2f}" in shown
    assert f"<b>{float(errors[0]):.2f}</b>" in report
    assert report.count("<h3>Amounts</h3>") == 1
    rows = [row for row in table("predictions")[:72] if row["scored"] == "1" and row["amount"]]
    median = np.median([abs(float(row["estimate"]) / float(row["amount"]) - 1) for row in rows])
    assert float(table("scores")[0]["amount_error"]) == pytest.approx(100 * median, abs=0.01)
