import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_info, threadpool_limits

from driftnose.adaptation.scaler import LogScaler
from driftnose.bundle import pack
from driftnose.classifiers import KernelELM
from driftnose.learner import Learner
from driftnose.loop import Loop
from driftnose.selection.strategies import STRATEGIES
from tests.simulated import GASES, gases, rotated

PAPER = {"strategy": "al-dc-er", "classifier": "elm", "adaptation": "none"}
SETUPS = [{}, PAPER, {"strategy": "al-dc-qbc", "classifier": "svm"}, {"strategy": "al-dc-us"}]
every_setup = pytest.mark.parametrize("setup", SETUPS, ids=lambda s: "+".join(s.values()) or "auto")


def answer(loop, ids, truth, count):
    for _ in range(count):
        asked = loop.ask()
        loop.teach(asked, truth[asked - ids[0]])


def accuracy(loop, features, labels):
    return (loop.predict(features) == labels).mean()


@pytest.mark.parametrize("classifier", ["auto", "elm", "svm"])
@pytest.mark.parametrize("strategy", ["auto", *STRATEGIES])
def test_labels_bring_accuracy_back_after_drift(strategy, classifier):
    loop = Loop(strategy=strategy, classifier=classifier)
    loop.add(*gases(15))
    features, labels = gases(25, drift=2.5, seed=1)
    before = accuracy(loop, features, labels)
    assert before < 0.7
    answer(loop, loop.add(features), labels, 14)
    # Plain margin sampling can overlook a whole cluster: that is the AL-DC paper's point.
    expected = before + 0.3 if strategy == "us" else 0.95
    assert accuracy(loop, *gases(25, drift=2.5, seed=2)) > expected


@every_setup
def test_without_labels_the_first_requests_cover_every_gas(setup):
    loop, (features, labels) = Loop(**setup), gases(30)
    loop.add(features)
    assert set(labels[loop.ask(3, needed_only=True)]) == set(GASES)
    with pytest.raises(ValueError, match="no reading has a label"):
        loop.predict(features)


@every_setup
def test_with_one_class_it_asks_about_the_others(setup):
    loop, (features, labels) = Loop(**setup), gases(30)
    loop.add(features, [name if name == "ethanol" else None for name in labels])
    assert set(labels[loop.ask(2, needed_only=True)]) == {"acetone", "toluene"}
    assert set(loop.predict(features)) == {"ethanol"}


@every_setup
def test_one_label_a_class_and_a_pool_smaller_than_the_class_count(setup):
    loop = Loop(**setup)
    loop.add(*gases(1))
    ids = loop.add(gases(1, seed=1)[0][:2])
    assert sorted(loop.ask(10)) == ids.tolist()
    assert accuracy(loop, *gases(10, seed=2)) == 1


@every_setup
def test_identical_readings_are_asked_about_once(setup):
    loop = Loop(**setup)
    loop.add(np.ones((40, 4)))
    assert len(loop.ask(10, needed_only=True)) == 1
    loop.teach([0, 1], ["air", "smoke"])
    assert len(loop.ask(10, needed_only=True)) <= 1
    np.testing.assert_allclose(loop.predict_proba(np.ones((1, 4))), [[0.5, 0.5]], atol=0.05)


@every_setup
@pytest.mark.parametrize("constant", [0.0, 7.0])
def test_a_constant_feature_does_no_harm(setup, constant):
    loop, (features, labels) = Loop(**setup), gases(20)
    features[:, 2] = constant
    loop.add(features[:15], labels[:15])
    loop.add(features[15:])
    assert accuracy(loop, features, labels) == 1


@every_setup
@pytest.mark.parametrize("label", [None, "ethanol"])
@pytest.mark.parametrize("value", [1e300, -1e12])
def test_one_absurd_reading_does_not_spoil_the_model(setup, label, value):
    loop = Loop(**setup)
    loop.add(*gases(10))
    loop.add(np.full((1, 8), value), [label])
    loop.add(gases(10, seed=1)[0])
    assert accuracy(loop, *gases(30, seed=2)) == 1


@every_setup
def test_a_class_can_come_midway(setup):
    loop = Loop(**setup)
    loop.add(*gases(15))
    loop.refresh()
    features, labels = gases(15, names=("ammonia", *GASES), seed=1)
    answer(loop, loop.add(features), labels, 8)
    assert accuracy(loop, features, labels) == 1
    assert loop.model.classes == ("acetone", "ammonia", "ethanol", "toluene")


@every_setup
def test_the_same_history_gives_the_same_step_and_leaves_its_input_alone(setup):
    def run():
        loop, (features, labels) = Loop(**setup), rotated(20)
        loop.add(*gases(10))
        answer(loop, loop.add(features), labels, 3)
        step = loop.refresh()
        assert (features == rotated(20)[0]).all()
        return step.model.to_bytes(), pack(step.state), step.requests

    assert run() == run()


def test_data_frames_are_taken_by_column_name():
    frame = pd.DataFrame({"a": [1.0, 9.0, 1.2, 8.0, 5.0], "b": [9.0, 1.0, 8.5, 1.1, 5.0]})
    labels = pd.Series([1, 2, 1, 2, pd.NA], dtype="Int64")
    times = pd.Series([*pd.date_range("2026-02-03", periods=4, tz="Europe/Berlin"), pd.NaT])
    loop, swapped = Loop(), frame[["b", "a"]]
    loop.add(frame, labels, times)
    loop.add(swapped, times=times.dt.tz_convert(None))
    assert loop.history.labels[:5].tolist() == ["1", "2", "1", "2", ""]
    assert loop.history.times[[0, 4, 5]].tolist() == [times[n].timestamp() for n in (0, 3, 0)]
    assert loop.history.features[5:].tolist() == frame.to_numpy().tolist()
    assert (loop.score(swapped, labels), loop.score(swapped.to_numpy(), labels)) == (1, 0)
    assert loop.unfamiliar(pd.DataFrame({"b": [9.0, 1e9], "a": [1.0, 1e9]})).tolist() == [
        False,
        True,
    ]
    with pytest.raises(ValueError, match="lack the columns b"):
        loop.predict(frame.rename(columns={"b": "c"}))

    pipeline = make_pipeline(LogScaler(), KernelELM()).set_output(transform="pandas")
    for estimator in (pipeline, KernelELM()):
        assert estimator.fit(frame[:4], list("xyxy")).predict(swapped[:4]).tolist() == list("xyxy")


def test_the_indexes_of_the_history_agree_with_a_scan_of_it():
    loop, rng = Loop(), np.random.default_rng(0)
    for turn in range(60):
        names = rng.choice([None, "a", "b" * (1 + turn // 20)], 6)
        amounts = np.where(names.astype(bool) & (rng.random(6) < 0.5), 1.0, np.nan)
        loop.add(np.full((3, 2), turn), names[:3], rng.integers(0, 9, 3), amounts=amounts[:3])
        loop.teach(rng.integers(-3, len(loop.history), 3), names[3:], amounts[3:])
        stored, rows = loop._stored(), loop.history
        latest = rows[np.lexsort((rows.ids, rows.times))[::-1]]
        labelled = [i for name in rows.classes for i in latest.ids[latest.labels == name][:4]]
        assert stored.last_measured(50) == latest.ids[:50].tolist()
        assert sorted(stored.last_labelled(4)) == sorted(labelled)
        assert stored.last_gauged(9) == rows.ids[~np.isnan(rows.amounts)][::-1][:9].tolist()
        assert stored.count_classes() == len(rows.classes)
    assert rows.features[:, 0].tolist() == np.repeat(range(60), 3).tolist()
    assert "bbb" in rows.classes


def test_a_masked_value_is_missing():
    with pytest.raises(ValueError, match=r"features\[0\]\[1\] is nan"):
        Loop().add(np.ma.masked_equal([[50, -999]], -999))


def test_a_fit_runs_on_one_thread_and_gives_the_others_back(monkeypatch):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    seen, step, loop = [], Learner.step, Loop()
    monkeypatch.setattr(Learner, "step", lambda *given: seen.append(threads()) or step(*given))
    loop.add(*gases(4))
    with threadpool_limits(2):
        before = threads()
        loop.refresh()
        assert (seen, threads()) == ([{1}], before)
