"""The papers' methods on a device that keeps posting."""

import numpy as np
import pytest

from driftnose.learner import Learner
from driftnose.loop import Loop
from driftnose.selection.pace import AFTER_A_MISTAKE
from driftnose.settings import Settings
from tests.simulated import GASES, gases

METHODS = [{"classifier": "elm"}, {"classifier": "svm"}, {"adaptation": "wdlfr"}]


def calibrated(**settings):
    loop = Loop(Learner(Settings(strategy="al-dc-er", **settings), {"steps": 60}))
    loop.add(*gases(30))
    loop.refresh()
    return loop


def answer(loop, label_of, most=40):
    """Answer what is needed, and return how many that were."""
    for count in range(most):
        if not len(asked := loop.ask(needed_only=True)):
            return count
        loop.teach(asked, [label_of(asked[0])])
    return most


def truth(reading):
    return GASES[reading % 3]


def test_a_new_pool_opens_its_requests_and_right_answers_take_them_back():
    loop = calibrated(classifier="elm", requests_per_pool=12)
    for drift in (0.3, 0.6):
        ids = loop.add(gases(20, drift, seed=1)[0])
        asked = loop.ask(50, needed_only=True)
        assert len(asked) == 12
        assert set(asked) <= set(ids)
        assert answer(loop, truth) == len(GASES)
    for seed in range(2, 6):
        loop.add(gases(20, 0.6, seed=seed)[0])
        assert not len(loop.ask(needed_only=True))
    assert len(loop.ask(10)) == 10


@pytest.mark.parametrize("classifier", ["elm", "svm"])
def test_it_asks_for_as_long_as_the_answers_contradict_the_model(classifier):
    loop = calibrated(classifier=classifier, requests_per_pool=5)
    loop.add(gases(30, drift=1, seed=1)[0])

    def said(reading):
        return loop.predict(loop.history.features[[reading]])[0]

    assert answer(loop, lambda reading: GASES[GASES.index(said(reading)) - 1], most=15) == 15
    assert answer(loop, said) == 3


def test_a_mistake_that_an_unrequested_label_shows_opens_a_silent_queue():
    loop = calibrated(classifier="elm")
    loop.add(gases(30, seed=1)[0])
    answer(loop, truth)
    loop.teach(audited := loop.ask(50)[-1:], [truth(audited[0] + 1)])
    asked = loop.ask(50, needed_only=True)
    assert len(asked) == AFTER_A_MISTAKE
    loop.claim(asked)
    assert not len(loop.ask(needed_only=True))


def test_doubt_about_new_readings_opens_a_silent_queue_within_a_pool():
    loop = calibrated(classifier="elm")
    loop.add(gases(30, seed=1)[0])
    answer(loop, truth)
    features = gases(20, seed=2)[0]
    features[:12] = np.sqrt(features[:12] * features[1:13])  # halfway between two gases
    ids = loop.add(features)
    assert loop.ask(needed_only=True)[0] in ids[:12]
    assert loop.refresh().report["pool_size"] == len(loop.history)


def test_a_quota_of_zero_asks_nothing():
    loop = calibrated(classifier="elm", requests_per_pool=0)
    loop.add(gases(30, drift=3, seed=1)[0])
    assert not len(loop.ask(needed_only=True))


@pytest.mark.parametrize("settings", METHODS, ids=str)
def test_drift_strangers_and_suspect_labels_are_reported(settings):
    loop = calibrated(**settings)
    steady = loop.add(gases(30, seed=1)[0])
    assert loop.refresh().health.drift is None
    loop.teach(steady[:7], [*map(truth, steady[:6]), truth(steady[6] + 1)])
    assert loop.refresh().health.suspects == [steady[6]]
    assert loop.model.unfamiliar(gases(10, names=["ammonia"])[0]).all()
    assert loop.model.unfamiliar(gases(30, seed=2)[0]).mean() < 0.1
    drifted = loop.add(gases(30, drift=2, seed=3)[0])
    health = loop.refresh().health
    assert (health.drifting, health.drift.began) == (True, drifted[0])
    assert max(health.moved) > 0.5
