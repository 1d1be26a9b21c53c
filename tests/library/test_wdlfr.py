import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.utils.estimator_checks import parametrize_with_checks

import driftnose.adaptation
from driftnose.adaptation.frame import DRIFT_SHARE, Frame
from driftnose.adaptation.reclustering import recluster
from driftnose.adaptation.variety import shows_most_classes
from driftnose.adaptation.wdlfr import PUBLISHED, WDLFR
from driftnose.adaptation.wdlfr_network import Critic, Network
from driftnose.adaptation.wdlfr_training import importance
from driftnose.bundle import pack, unpack
from driftnose.learner import Learner
from driftnose.loop import Loop
from driftnose.model import Head
from driftnose.scaling import Scaling
from driftnose.settings import Settings
from tests.simulated import GASES, gases


@parametrize_with_checks([WDLFR(steps=30, learning_rate=0.02, members=2, class_noise=0)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_numpy_gives_torchs_output():
    network = Network(3, 5, 4, torch.Generator().manual_seed(0))
    z = np.random.default_rng(0).normal(size=(20, 5))
    expected = torch.tensor(network.logits_by_member(z)).mean(0).softmax(1)
    np.testing.assert_allclose(Head("network", network.export())(z), expected, atol=1e-6)


def test_the_critic_is_1_lipschitz_whatever_its_weights():
    critic = Critic(2, rng := torch.Generator().manual_seed(0))
    critic.hidden.weight.data *= 50
    critic.output.weight.data *= 50
    features = torch.randn(2, 500, 200, generator=rng, requires_grad=True)
    critic(features).sum().backward()
    assert 0.5 < features.grad.norm(dim=2).max() <= 1 + 1e-5


def test_importance_weights_give_the_source_the_targets_shares():
    weights = importance(torch.tensor([[0, 0, 0, 1]]), torch.tensor([[0.2, 0.8]]))
    np.testing.assert_allclose([weights[0, :3].sum(), weights[0, 3]], [0.23, 0.77], atol=1e-6)


def test_a_seed_fixes_the_result_and_leaves_torchs_own_generator_alone():
    (features, labels), before = gases(10), torch.get_rng_state()

    def fitted(seed):
        z = np.log(features)
        return WDLFR(steps=20, random_state=seed).fit(z, labels, target=z + 1).predict_proba(z)

    assert (fitted(1) == fitted(1)).all()
    assert (fitted(1) != fitted(2)).any()
    assert (torch.get_rng_state() == before).all()


def test_the_frame_gives_the_target_the_sources_spread_and_folds_into_the_network():
    features, labels = gases(50)
    z, targets = 10 * np.log(features), np.unique(labels, return_inverse=True)[1]
    frame = Frame.fit(z, targets, np.ones(len(z), dtype=bool), target := z / 2 + 3)
    np.testing.assert_allclose(frame.undrift(target).std(0), z.std(0), rtol=0.1)
    moved = (frame.undrift(target) - target).mean(0)
    np.testing.assert_allclose(moved, DRIFT_SHARE * (z - target).mean(0))
    arrays = Network(2, 8, 3, torch.Generator().manual_seed(0)).export()
    expected = Head("network", arrays)(frame(target))
    np.testing.assert_allclose(Head("network", frame.fold(arrays))(target), expected, atol=1e-4)


def test_reclustering_gives_a_cluster_its_edge_back():
    features, labels = gases(40)
    z, targets = np.log(features), np.unique(labels, return_inverse=True)[1]
    cut = (targets == 0) & (z[:, 0] > np.quantile(z[targets == 0, 0], 0.7))
    assert (recluster(z, np.where(cut, 1, targets), classes=4) == targets).all()


def test_a_table_is_taken_by_its_column_names():
    features, labels = gases(10)
    table = pd.DataFrame(np.log(features), columns=[*"abcdefgh"])
    turned = table[table.columns[::-1]]
    plain, other = (WDLFR(steps=10).fit(table, labels, target=t + 1) for t in (table, turned))
    np.testing.assert_allclose(other.predict_proba(turned), plain.predict_proba(table), atol=1e-5)
    for use in (plain.predict, lambda t: plain.fit(table, labels, target=t)):
        with pytest.raises(ValueError, match=r"(columns|-) c\b"):
            use(table.drop(columns="c"))


def test_a_fit_continues_from_a_stored_state_unless_it_is_the_published_form():
    z, labels = np.log(gases(20)[0]) - 4.6, gases(20)[1]
    start = unpack(pack(WDLFR(steps=100).fit(z, labels).state_))
    assert (
        WDLFR(steps=1, further_steps=1).fit(z, labels, start=start).predict_proba(z).max(1).min()
        > 0.9
    )
    published = WDLFR(**PUBLISHED | {"steps": 5})
    afresh = published.fit(z, labels).predict_proba(z)
    assert (published.fit(z, labels, start=published.state_).predict_proba(z) == afresh).all()


def test_the_loop_trains_in_full_only_when_its_weights_no_longer_hold():
    loop = Loop(Learner(Settings(adaptation="wdlfr"), {"steps": 20, "further_steps": 2}))

    def training():
        loop.step = replace(step := loop.refresh(), state=unpack(pack(step.state)))
        return step.report["training"]

    loop.add(*gases(20))
    assert training() == "full"
    ids = loop.add(gases(20, seed=1)[0])
    assert training() == "continued"
    for label, expected in [("acetone", "continued"), ("ethanol", "full"), (None, "full")]:
        loop.teach(ids[:1], [label])
        assert training() == expected
    loop.add(gases(20, drift=2, seed=2)[0])
    assert training() == "full"
    loop.add(*gases(2, names=["ammonia"]))
    assert training() == "full"


def real_accuracy(uci, features, labels, **options):
    scaling = Scaling.fit(uci[1][0])
    network = WDLFR(**options).fit(scaling(uci[1][0]), uci[1][1], target=scaling(features))
    return (network.predict(scaling(features)) == labels).mean()


def test_adaptation_helps_on_real_drift(uci):
    assert real_accuracy(uci, *uci[5]) > 0.8
    assert real_accuracy(uci, *uci[7]) > real_accuracy(uci, *uci[7], weight=0) + 0.1


def test_unequal_class_shares_hurt_the_published_form_more(uci):
    features, labels = uci[2]
    rows = np.r_[np.flatnonzero(labels == "2"), np.flatnonzero(labels != "2")[::12]]
    skewed = features[rows], labels[rows]
    assert real_accuracy(uci, *skewed) > real_accuracy(uci, *skewed, **PUBLISHED) + 0.05


@pytest.mark.parametrize("names", [GASES[:2], GASES, (*GASES, "ammonia", "hexane", "methane")])
@pytest.mark.parametrize("drift", [0, 1])
def test_a_pools_shape_tells_whether_it_shows_most_classes(names, drift):
    features, labels = gases(20, names=names)
    z, targets = np.log(features), np.unique(labels, return_inverse=True)[1]

    def shows(count):
        return shows_most_classes(z, targets, np.log(gases(30, drift, names[:count], seed=1)[0]))

    assert shows(len(names))
    assert not any(shows(count) for count in range(1, len(names) // 2 + 1))


def test_whole_real_batches_show_most_classes(uci):
    scaling, targets = Scaling.fit(uci[1][0]), np.unique(uci[1][1], return_inverse=True)[1]
    for number in range(2, 11):
        assert shows_most_classes(scaling(uci[1][0]), targets, scaling(uci[number][0]))


def test_a_drifted_pool_of_one_gas_is_not_aligned_until_others_join_it(uci):
    loop = Loop(Learner(Settings(adaptation="wdlfr"), {"steps": 150, "members": 2}))
    loop.add(*uci[1])
    features, labels = (column[::4] for column in uci[3])
    one = labels == "1"
    frozen = loop.score(features[one], labels[one])
    loop.add(features[one])
    assert loop.score(features[one], labels[one]) > frozen - 0.05 > 0.85
    loop.add(features[one][:5])
    assert loop.refresh().report["training"] == "continued"
    loop.add(features[~one])
    assert loop.refresh().report["training"] == "full"


def test_the_loop_uses_expert_labels_and_holds_some_out_for_the_gate():
    loop = Loop(Learner(Settings(adaptation="wdlfr"), {"steps": 200}))
    loop.add(*gases(20))
    loop.refresh()
    features, labels = gases(20, drift=4, seed=1)
    ids = loop.add(features)
    before = (loop.predict(features) == labels).mean()
    loop.teach(ids[:9], labels[:9])
    assert (loop.predict(features) == labels).mean() > max(0.9, before)
    assert set(ids[:9]) <= set(loop.model.held_out)


def test_without_torch_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "driftnose.adaptation.wdlfr_training")
    monkeypatch.delattr(driftnose.adaptation, "wdlfr_training")
    with pytest.raises(ImportError, match="pip install torch"):
        WDLFR().fit(*gases(2))
