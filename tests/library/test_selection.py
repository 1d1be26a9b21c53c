import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import entropy
from sklearn.base import clone
from sklearn.cluster import KMeans

from driftnose.classifiers import KernelELM
from driftnose.selection.clusters import Flags, cluster
from driftnose.selection.committee import committee, disagreement
from driftnose.selection.expected_error import error_reduction
from driftnose.selection.margin import margin
from driftnose.selection.problem import Problem
from driftnose.selection.strategies import STRATEGIES, Answer

CENTRES = np.array([[0.0, 0.0], [3.0, 0.0], [0.0, 3.0]])
NAMES = np.array(["a", "b", "c"])


def blobs(count, seed, spread=0.6):
    targets = np.arange(count) % 3
    return CENTRES[targets] + spread * np.random.default_rng(seed).normal(size=(count, 2)), targets


def problem(candidates, loss="log"):
    z, targets = blobs(30, seed=0)
    return Problem(KernelELM().fit(z, NAMES[targets]), candidates, np.random.default_rng(0), loss)


def picks(strategy, candidates, count, answers=(), claimed=()):
    taken = np.isin(np.arange(len(candidates)), claimed)
    return STRATEGIES[strategy](problem(candidates), answers, taken, count)


def test_clustering_is_k_means_from_the_class_means():
    pool = blobs(90, seed=1)[0] + 0.9
    expected = KMeans(3, init=CENTRES, n_init=1, tol=0).fit_predict(pool)
    assert (cluster(pool, CENTRES) == expected).all()


def test_flags_give_every_cluster_a_turn_before_they_reset():
    flags, order = Flags(), []
    for _ in range(7):
        order.append(flags.next_cluster({"a": 1.0, "b": 3.0, "c": 2.0}))
        flags.spend(order[-1])
    assert "".join(order) == "bcabcab"


@pytest.mark.parametrize("measure", [margin, committee])
def test_a_boundary_is_more_informative_than_a_centre(measure):
    centre, boundary = measure(problem(np.array([[3.0, 0.0], [1.6, 0.0]])))
    assert boundary > centre


def test_disagreement_is_the_mean_kl_divergence_from_the_consensus():
    votes = np.random.default_rng(0).dirichlet(np.ones(3), size=(2, 5))
    expected = np.mean([entropy(vote, votes.mean(0), axis=1) for vote in votes], axis=0)
    np.testing.assert_allclose(disagreement(votes), expected)


@pytest.mark.parametrize(
    ("loss", "formula"),
    [("log", lambda p: entropy(p, axis=1).mean()), ("zero-one", lambda p: 1 - p.max(1).mean())],
)
def test_error_reduction_equals_refitting_for_every_answer(loss, formula):
    pool = blobs(12, seed=2, spread=1.2)[0]
    case = problem(pool, loss)
    classifier = case.classifier

    def after(z, name):
        labels = [*NAMES[classifier.targets_], name]
        return formula(
            clone(classifier).fit([*classifier.training_, z], labels).predict_proba(pool)
        )

    beliefs = classifier.predict_proba(pool)
    expected = [p @ [after(z, name) for name in NAMES] for z, p in zip(pool, beliefs, strict=True)]
    np.testing.assert_allclose(error_reduction(case), formula(beliefs) - expected, atol=1e-4)


def test_al_dc_takes_the_best_reading_of_the_best_cluster():
    pool, targets = blobs(90, seed=3, spread=0.4)
    values = margin(problem(pool))
    best_cluster = np.argmax([values[targets == k].mean() for k in range(3)])
    assert (
        picks("al-dc-us", pool, 1)[0].row == np.where(targets == best_cluster, values, -1).argmax()
    )


@pytest.mark.parametrize("strategy", ["al-dc-us", "al-dc-qbc", "al-dc-er"])
def test_al_dc_rotates_and_counts_answers_and_claims(strategy):
    pool, targets = blobs(90, seed=3, spread=0.4)
    order = [targets[pick.row] for pick in picks(strategy, pool, 6)]
    assert set(order[:3]) == set(order[3:]) == {0, 1, 2}
    [pick] = picks(strategy, pool, 1, answers=[Answer("c", 0)], claimed=[0])
    assert targets[pick.row] == 1


@pytest.mark.parametrize("strategy", sorted(STRATEGIES.keys() - {"random"}))
def test_picks_made_together_are_not_near_copies(strategy):
    pool = np.repeat(blobs(30, seed=4)[0], 5, axis=0)
    pool += 1e-3 * np.random.default_rng(0).normal(size=pool.shape)
    rows = [pick.row for pick in picks(strategy, pool, 9)]
    assert len(rows) == 9
    assert pdist(pool[rows]).min() > 0.05


def test_after_a_round_a_cluster_with_little_to_teach_keeps_its_turn_but_is_not_wanted():
    pool = np.r_[blobs(60, seed=3, spread=0.1)[0], [[1.6, 0.0]]]
    first, later = (
        picks("al-dc-us", pool, 3, [Answer(name, 0) for name in answered])
        for answered in ("", "abc")
    )
    assert [pick.row for pick in first] == [pick.row for pick in later]
    assert all(pick.useful for pick in first)
    assert [pick.row for pick in later if pick.useful] == [60]


def acr(pool, point, name, said):
    """The next pick after this answer, and the committee's disagreement."""
    z, targets = blobs(30, seed=0)
    classifier = KernelELM().fit([*z, point], [*NAMES[targets], name])
    cases = [Problem(classifier, pool, np.random.default_rng(0)) for _ in range(2)]
    [pick] = STRATEGIES["acr"](cases[0], [Answer(said, 30)], np.zeros(len(pool), dtype=bool), 1)
    return pick.row, committee(cases[1])


def test_acr_stays_at_the_boundaries_while_answers_change_the_output():
    row, disputed = acr(blobs(90, seed=5)[0], CENTRES[0], "a", said="b")
    assert row == disputed.argmax()


def test_acr_then_turns_to_a_centre_that_has_no_answer():
    pool, targets = blobs(90, seed=5, spread=0.1)
    for target, name in enumerate(NAMES):
        row, disputed = acr(pool, CENTRES[target], name, said=name)
        assert targets[row] != target
        assert disputed[row] < np.median(disputed)
