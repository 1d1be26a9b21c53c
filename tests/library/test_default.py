import numpy as np
import pytest

from driftnose.bundle import pack
from driftnose.learner import Learner
from driftnose.loop import Loop
from driftnose.monitoring.accuracy import Audit, audited, estimate
from driftnose.monitoring.sensors import Rig
from tests.simulated import GASES, gases, rotated


def calibrated(loop=None, count=30):
    loop = loop or Loop()
    loop.add(*gases(count))
    loop.refresh()
    return loop


def accuracy(loop, features, labels):
    return (loop.predict(features) == labels).mean()


def answer_needs(loop, ids, labels):
    count = 0
    while len(asked := loop.ask(needed_only=True)):
        loop.teach(asked, labels[asked - ids[0]])
        count += 1
    return count


def test_gradual_drift_is_followed_without_a_label():
    loop = calibrated()
    far = gases(30, drift=3, seed=99)
    assert accuracy(loop, *far) < 0.7
    for step in range(1, 16):
        loop.add(gases(15, drift=step / 5, seed=step)[0])
        loop.refresh()
    assert accuracy(loop, *far) == 1


def test_drift_is_told_from_a_change_of_gas():
    loop = calibrated()
    features, labels = gases(200, names=("ethanol",), seed=1)
    ids = loop.add(features)
    assert not loop.refresh().health.drifting
    assert answer_needs(loop, ids, labels) <= 3
    assert accuracy(loop, *gases(30, seed=2)) == 1
    features = gases(30, seed=3)[0]
    features[:, 5] *= 4
    loop.add(features)
    health = loop.refresh().health
    assert health.drifting
    assert np.argmax(health.moved) == 5


def test_it_asks_after_drift_says_why_and_falls_silent():
    loop, (features, labels) = calibrated(), gases(40, drift=2.5, seed=1)
    ids = loop.add(features)
    assert "unlike every known class" in loop.refresh().requests[0].reason
    assert 1 <= answer_needs(loop, ids, labels) <= 12
    assert accuracy(loop, features, labels) == 1


def test_labels_win_where_each_gas_has_moved_onto_anothers_place():
    loop, (features, labels) = calibrated(), rotated(30, seed=1)
    answer_needs(loop, loop.add(features), labels)
    assert accuracy(loop, *rotated(30, seed=2)) > 0.9


def test_what_a_claim_will_answer_is_not_asked_again():
    loop = calibrated()
    loop.add(gases(40, drift=2.5, seed=1)[0])
    loop.claim(claimed := loop.ask(100, needed_only=True))
    assert len(claimed) >= 3
    assert not len(loop.ask(needed_only=True))


def test_a_contradicting_label_is_doubted_until_it_is_confirmed():
    loop, (features, labels) = calibrated(), gases(20, seed=1)
    ids = loop.add(features)
    loop.teach(ids[:1], ["toluene"])
    assert loop.refresh().health.suspects == [ids[0]]
    assert accuracy(loop, features, labels) == 1
    loop.teach(ids[:1], ["toluene"])
    assert loop.refresh().health.suspects == []


def test_one_wrong_answer_in_a_new_cluster_leads_to_a_question_about_a_neighbour():
    loop, (features, labels) = calibrated(), gases(40, drift=2.5, seed=1)
    ids = loop.add(features)
    loop.teach(ids[:4], [*labels[:3], "toluene"])
    neighbour = next(r for r in loop.refresh().requests if "contradicts" in r.reason)
    assert (neighbour.wanted, labels[neighbour.reading_id - ids[0]]) == (True, "acetone")
    answer_needs(loop, ids, labels)
    assert loop.step.health.suspects == [ids[3]]
    assert accuracy(loop, features, labels) == 1


def test_a_withdrawn_label_leaves_no_trace_in_the_guesses():
    loop, (features, _) = calibrated(), gases(40, drift=1, names=("ethanol",), seed=1)
    ids = loop.add(features)
    loop.teach(ids[:3], ["toluene"] * 3)
    loop.add(features * 1.01)
    assert set(loop.predict(features)) == {"toluene"}
    loop.add(features * 1.02)
    loop.refresh()
    loop.teach(ids[:3], [None] * 3)
    assert set(loop.predict(features)) == {"ethanol"}


@pytest.mark.parametrize("labelled", [False, True])
def test_an_upload_of_old_readings_leaves_today_alone(labelled):
    loop, (features, labels) = calibrated(), gases(100, drift=-2, seed=1)
    loop.add(features, labels if labelled else None, times=np.full(300, -1e8))
    assert accuracy(loop, *gases(30, seed=2)) == 1
    assert not len(loop.ask(needed_only=True))


@pytest.mark.parametrize(("value", "fault"), [(0, "dead"), (90, "stuck"), (1e5, "saturated")])
@pytest.mark.parametrize("settings", [{}, {"classifier": "elm"}], ids=["auto", "elm"])
def test_a_faulty_sensor_is_named_ignored_and_taken_back(value, fault, settings):
    loop = calibrated(Loop(Learner(Loop(**settings).learner.settings, rig=Rig(4))))
    broken, labels = gases(15, seed=1)
    broken[:, 2:4] = value
    loop.add(broken)
    assert loop.refresh().health.faults == {1: fault}
    assert accuracy(loop, broken, labels) == accuracy(loop, *gases(15, seed=2)) == 1
    for seed in range(3, 6):
        loop.add(gases(15, seed=seed)[0])
        assert loop.refresh().health.faults == {}
    assert loop.model.scaling.spread.max() < 100
    assert accuracy(loop, *gases(15, seed=9)) == 1


def test_a_sensor_that_does_not_smell_one_gas_is_not_faulty():
    def blind_to_ethanol(features, labels):
        features[labels == "ethanol", 0] = 0
        return features, labels

    loop = Loop()
    loop.add(*blind_to_ethanol(*gases(30)))
    loop.add(blind_to_ethanol(*gases(60, names=("ethanol",)))[0])
    assert loop.refresh().health.faults == {}


@pytest.mark.parametrize(
    ("dimension", "classes", "count"), [(4, 2, 15), (1000, 3, 10), (32, 50, 6)]
)
def test_any_rig(dimension, classes, count):
    names = tuple(f"gas {number}" for number in range(classes))
    loop = Loop()
    loop.add(*gases(count, names=names, dimension=dimension))
    features, labels = gases(count, drift=0.8, names=names, seed=1, dimension=dimension)
    answer_needs(loop, loop.add(features), labels)
    assert accuracy(loop, *gases(5, drift=0.8, names=names, seed=2, dimension=dimension)) > 0.98


def test_the_state_does_not_grow_with_the_history():
    loop, sizes = calibrated(), []
    for step in range(12):
        loop.add(gases(400, drift=step / 10, seed=step)[0])
        sizes.append(len(pack(loop.refresh().state)))
    assert max(sizes[6:]) < 1.1 * max(sizes[:6])
    assert loop.model.classes == GASES


def test_audits_are_at_most_one_in_so_many_however_readings_are_posted():
    at_once = audited(0, 10_000, 200, "nose")
    assert at_once == [n for first in range(0, 10_000, 8) for n in audited(first, 8, 200, "nose")]
    assert len(at_once) == 49
    assert all(200 * count <= number for count, number in enumerate(at_once, start=1))
    assert len({number % 200 for number in at_once}) > 30


def test_missed_events_and_false_alarms():
    audits = [("air", "air")] * 9 + [("air", "smoke"), ("smoke", "air"), ("smoke", "gas")]
    rates = estimate([Audit(*pair) for pair in audits], "air")
    assert [(rate.estimate, rate.of) for rate in rates.values()] == [
        (0.75, 12),
        (0.5, 2),
        (0.1, 10),
    ]
