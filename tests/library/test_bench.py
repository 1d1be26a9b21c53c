import csv
import html
import json
import re
from dataclasses import replace
from importlib.metadata import version

import numpy as np
import pytest
from typer.testing import CliRunner

from driftnose.datasets.batches import Dataset
from driftnose.evaluation.bench import PAPERS, grid, run
from driftnose.evaluation.comparisons import ALL, compare
from driftnose.evaluation.figures import by_batch
from driftnose.evaluation.methods import resolve
from driftnose.evaluation.protocols import PROTOCOLS, BatchOutcome, play
from driftnose.evaluation.report import render
from driftnose.evaluation.scores import Answers, Result, Trial, interval
from driftnose.learner import Learner
from driftnose.loop import Loop
from driftnose.settings import Settings
from driftnose_service.interfaces.cli.main import app
from tests.pages import blocks
from tests.rigs import FLEET, batch, write_rig

DATA = Dataset("simulated", [batch(number) for number in range(3)])


def quick_wdlfr(seed):
    return Loop(Learner(Settings(adaptation="wdlfr", seed=seed), {"steps": 30, "further_steps": 5}))


class Spy:
    """A user's own method, which keeps what it is shown."""

    def __init__(self, seed):
        self.added, self.taught = [], []

    def add(self, features, labels=None):
        self.added.append((features, labels))

    def ask(self, count, needed_only):
        return [72 + len(self.taught)] if len(self.taught) < 2 else []

    def teach(self, ids, labels):
        self.taught += list(labels)

    def predict(self, features):
        return ["ethanol"] * len(features)


class Terse(Spy):
    def ask(self, count):
        return []


SPY = Spy(0)


@pytest.mark.parametrize("name", PROTOCOLS)
def test_each_protocol_shows_and_scores_what_it_says(name):
    protocol, spies = PROTOCOLS[name], []
    outcomes = list(play(DATA, protocol, lambda s: spies.append(Spy(s)) or spies[-1], 0, labels=5))
    assert len(spies) == (1 if protocol.calibration == "once" else 2)
    calibration = DATA.batches[1 if protocol.calibration == "previous" else 0]
    assert sorted(spies[-1].added[0][0][:, 0]) == sorted(calibration.features[:, 0])
    assert all(labels is None for spy in spies for _, labels in spy.added[1:])
    first = outcomes[0]
    assert spies[0].taught[: len(first.picked)] == first.batch.labels[first.picked].tolist()
    assert bool(len(first.picked)) != bool(protocol.delay)  # a batch is two posts
    sizes = {"whole": (72, 72), "half": (36, 36), "paper": (36, 72), "stream": (72, 72)}
    assert (first.posted.sum(), first.scored.sum()) == sizes[protocol.split]
    assert not set(first.batch.groups[first.posted]) & set(first.batch.groups[~first.posted])
    if protocol.split == "half":
        assert not (first.posted & first.scored).any()


@pytest.mark.parametrize("labels", [0, 3])
@pytest.mark.parametrize("factory", [resolve("auto"), resolve("al-dc-er+svm"), quick_wdlfr])
def test_changing_the_hidden_labels_changes_no_model(factory, labels):
    def last_model(data):
        loops = []
        keep = lambda seed: loops.append(factory(seed)) or loops[-1]  # noqa: E731
        return list(play(data, PROTOCOLS["chained"], keep, 0, labels)), loops[0].model.to_bytes()

    outcomes, model = last_model(DATA)
    scrambled = []
    for outcome in outcomes:
        hidden = np.roll(outcome.batch.labels, 1)
        hidden[outcome.picked] = outcome.batch.labels[outcome.picked]
        scrambled.append(replace(outcome.batch, labels=hidden))
    assert last_model(Dataset("scrambled", [DATA.batches[0], *scrambled]))[1] == model


def test_every_method_gets_the_same_splits():
    trials = [Trial("held-out-1", name, 2) for name in ("us", "sklearn.svm:SVC")]
    ours, theirs = run(DATA, trials, seeds=[0, 1])
    assert (ours.runs[0][1].posted == theirs.runs[0][1].posted).all()
    assert (ours.runs[0][1].posted != ours.runs[1][1].posted).any()


def test_scores_of_a_method_that_always_says_one_class():
    [result] = run(DATA, [Trial("setting-1", f"{__name__}:Spy", 0)], seeds=[0, 1])
    summary = result.summary()
    assert (summary["accuracy"], summary["macro_f1"]) == pytest.approx((100 / 3, 50 / 3))
    assert interval([1, 2, 3]) == pytest.approx(2.484, abs=1e-3)


def test_each_device_is_shown_and_asked_about_its_own_readings():
    class Keeper(Spy):
        def use(self, device):
            self.device = device

        def add(self, features, labels=None):
            self.added += [(self.device, row[0]) for row in features]

        def ask(self, count, needed_only):
            ids = (i for i, (device, _) in enumerate(self.added) if device == self.device)
            return [i for i in ids if i >= 72 and i not in self.taught][:count]

        def teach(self, ids, labels):
            self.taught += ids.tolist()

        def predict(self, features):
            return [self.device] * len(features)

    mixed, keeper = replace(batch(1), devices=np.tile(["a", "b"], 36)), Keeper(0)
    data = Dataset("fleet", [batch(0, "a"), mixed])
    [outcome] = play(data, PROTOCOLS["setting-1"], lambda _: keeper, 0, labels=4)
    assert set(keeper.added[72:]) == set(zip(mixed.devices, mixed.features[:, 0], strict=True))
    assert (outcome.predictions == mixed.devices).all()
    assert "".join(mixed.devices[outcome.picked]) in ("abab", "baba")


def test_margin_sampling_recovers_where_the_frozen_model_stays_wrong():
    trials = [Trial(p, m, 6) for p in ("chained", "stream") for m in ("frozen", "margin")]
    data = Dataset("far", [batch(0), batch(3), batch(4)])
    frozen, margin, _, paced = (result.summary() for result in run(data, trials, seeds=[0]))
    assert (frozen["labels"], margin["labels"], paced["labels"]) == (0, 12, 144 // 50)
    assert margin["accuracy"] > frozen["accuracy"] + 20


def test_a_calibration_of_one_class_is_played_by_the_baselines():
    first = replace(batch(0), labels=np.full(72, "ethanol"))
    data = Dataset("one", [first, replace(batch(0), labels=np.full(72, "toluene"))])
    trials = [Trial("chained", name, 4) for name in ("frozen", "margin", "sklearn.svm:SVC")]
    frozen, *learning = run(data, trials, seeds=[0])
    assert set(frozen.answers.said) == {"ethanol"}
    assert [result.summary()["labels"] for result in learning] == [4, 4]


def test_a_batch_that_cannot_be_split_is_named_before_anything_runs(tmp_path, monkeypatch):
    write_rig(tmp_path / "a.csv", DATA)
    lone = replace(batch(1), groups=np.zeros(72, dtype=int))
    write_rig(tmp_path / "b.csv", Dataset("b", [batch(0), lone]))
    monkeypatch.delattr("driftnose.evaluation.bench.play")
    result = CliRunner().invoke(app, ["bench", str(tmp_path), "--out", str(tmp_path / "out")])
    assert "b.csv: batch 1 is a single sample" in result.output


def test_a_stream_runs_once_for_all_numbers_of_labels():
    trials = grid(["chained", "stream"], ["auto"], [5, 10])
    assert [(t.protocol, t.labels) for t in trials] == [
        ("chained", 5),
        ("chained", 10),
        ("stream", 5),
    ]


def test_figures_by_class_and_of_confidence():
    answers = Answers(np.array([*"aaab"]), np.array([*"aacb"]), np.array([0.95, 0.95, 0.95, 0.55]))
    assert answers.confusion().tolist() == [[2, 0, 1], [0, 1, 0], [0, 0, 0]]
    np.testing.assert_allclose(answers.by_class()[:, 1], [200 / 3, 100, np.nan])
    assert answers.calibration_error() == pytest.approx((3 * (95 - 200 / 3) + 45) / 4)
    assert replace(answers, confidence=np.full(4, np.nan)).calibration_error() is None


@pytest.mark.parametrize("seeds", [1, 5])
def test_paired_tests_count_batches_and_not_seeds(seeds):
    def result(method, mistakes):
        every, part = np.ones(72, dtype=bool), DATA.batches[0]
        said = [np.where(np.arange(72) < n, "wrong", part.labels) for n in mistakes]
        outcomes = [BatchOutcome(part, every, every, [], own, None) for own in said]
        return Result(Trial("chained", method, 0), dict.fromkeys(range(seeds), outcomes), "rig")

    poor, good = range(1, 8), [0] * 7
    tie, lead, _ = compare([result("poor", poor), result("good", good), result("same", good)])
    assert (lead.better, lead.worse, lead.wins, lead.pairs) == ("good", "poor", 7, 7)
    assert (lead.lead, lead.p, lead.adjusted_p) == pytest.approx((400 / 72, 2 / 2**7, 3 / 2**7))
    assert (tie.wins, tie.losses, tie.p) == (0, 0, 1)


def test_error_bars_stay_within_what_an_accuracy_can_be():
    every, part = np.ones(72, dtype=bool), DATA.batches[0]
    said = part.labels, np.full(72, "ethanol")
    runs = {
        seed: [BatchOutcome(part, every, every, [], own, None)] for seed, own in enumerate(said)
    }
    bars = by_batch({"any": Result(Trial("chained", "any", 0), runs)}, ["1"]).data[0].error_y
    assert (*bars.array, *bars.arrayminus) == pytest.approx((100 / 3, 200 / 3))


def test_a_method_has_one_row_though_it_took_labels_on_one_data_set_only():
    [asking] = run(DATA, [Trial("chained", "margin", 2)], [0])
    runs = {0: [replace(outcome, picked=outcome.picked[:0]) for outcome in asking.runs[0]]}
    results = [asking, replace(asking, runs=runs, dataset="other")]
    page = render([DATA, replace(DATA, name="other")], results, "")
    assert page[: page.index("</table>")].count("<th>margin") == 1


def test_the_papers_trials_all_resolve():
    assert all(callable(resolve(trial.method)) and trial.protocol in PROTOCOLS for trial in PAPERS)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("best", "neither module:Class nor one of"),
        ("us+er", "two values of strategy"),
        ("wdlfr+svm", "trains its own classifier"),
        ("nowhere:Thing", "cannot be loaded"),
        ("pathlib:Path", "neither fit and predict"),
        (f"{__name__}:Terse", r"must allow the call ask\(count, needed_only="),
        (f"{__name__}:SPY", "name its class"),
        ("sklearn.pipeline:Pipeline", r"must allow the call Pipeline\(\): .*steps"),
    ],
)
def test_bad_methods_are_explained(name, cause):
    with pytest.raises(ValueError, match=cause):
        resolve(name)


def test_the_command_on_a_users_table(tmp_path):
    hostile = {"ethanol": "=<b>x</b>"}
    lines = ["Date;Gas;Vial;" + ";".join(f"s{n}" for n in range(8))]
    for day, part in zip(("13.01.2026", "14.02.2026", "15.03.2026"), DATA.batches, strict=True):
        for row, label, vial in zip(part.features, part.labels, part.groups, strict=True):
            values = [f"{value:.4f}".replace(".", ",") for value in row]
            lines.append(";".join([day, hostile.get(label, label), f"v{vial}", *values]))
    (tmp_path / "nose.csv").write_text("\n".join(lines))
    options = "--group-column vial --labels 3 --seeds 2 --protocol chained --protocol stream"
    arguments = ["bench", str(tmp_path / "nose.csv"), *options.split(), "--out", str(tmp_path)]
    result = CliRunner().invoke(app, arguments)
    assert result.exit_code == 0, result.output

    predictions = list(csv.DictReader((tmp_path / "predictions.csv").read_text().splitlines()))
    assert len(predictions) == 2 * 2 * 2 * 144
    assert {row["label"] for row in predictions} == {"acetone", "'=<b>x</b>", "toluene"}
    score = next(csv.DictReader((tmp_path / "scores.csv").read_text().splitlines()))
    hits = [row["label"] == row["prediction"] for row in predictions[:72] if row["scored"] == "1"]
    assert float(score["accuracy"]) == pytest.approx(100 * np.mean(hits))
    report = (tmp_path / "report.html").read_text()
    page = report[: report.index("<script>")]
    plots = [json.loads(html.unescape(plot)) for plot in re.findall('data-plot="(.*?)"', page)]
    titles = [plot["layout"]["title"]["text"] for plot in plots]
    assert sum(title.endswith("after adaptation") for title in titles) == 2
    assert sum(title.startswith("Confusion") for title in titles) == 4
    assert "<b>x</b>" not in page + str(plots)
    assert not re.search(r"src=|href=|url\(|>nan", page)
    assert "--protocol chained --protocol stream --labels 3 --seeds 2" in page
    assert f"driftnose {version('driftnose')}" in page


def test_the_command_on_a_folder_of_rigs(tmp_path):
    for name in ("a", "b"):
        write_rig(tmp_path / f"{name}.csv", FLEET)
    options = f"--method frozen --method margin --labels 4 --seeds 1 --out {tmp_path}/out"
    assert CliRunner().invoke(app, ["bench", str(tmp_path), *options.split()]).exit_code == 0

    def table(name):
        return list(csv.DictReader((tmp_path / f"out/{name}.csv").read_text().splitlines()))

    assert [(row["dataset"], row["labels"]) for row in table("summary")] == [
        (name, labels) for name in ("a.csv", "b.csv") for labels in ("0.0", "8.0")
    ]
    assert {row["dataset"] for row in table("comparisons")} == {"a.csv", "b.csv", ALL}
    assert {row["device"] for row in table("predictions")} == {"north", "south"}
    twice = CliRunner().invoke(app, ["bench", str(tmp_path), str(tmp_path / "a.csv")])
    assert "two data sets are named a.csv" in twice.output


def test_the_notebook_page_runs(uci_files, monkeypatch, tmp_path, capsys):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/uci-drift").symlink_to(uci_files[1].parent.resolve())
    monkeypatch.chdir(tmp_path)
    exec("".join(blocks("docs/library.md", "python")), {})
    before, after = map(float, capsys.readouterr().out.split()[:2])
    assert before < 0.7 < 0.95 < after
