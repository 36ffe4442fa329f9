"""A rare class that is outnumbered everywhere must still be ranked, at no cost in accuracy."""

import dask.array as da
import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import rosenblatt as rb
from rosenblatt import Perceptron
from rosenblatt.data.inputs import classification_data
from rosenblatt.solvers.epochs.balancing import RareClass, ScoreHistogram
from rosenblatt.solvers.epochs.state import RowState


def loans(seed, n_rows, bias=-3.0):
    """Skewed counts, of which the first three raise a small risk. The usual bias makes about 5% of loans bad."""
    random = np.random.default_rng(seed)
    X = random.poisson(random.lognormal(0, 0.8, (n_rows, 20))).astype(float)
    risk = bias + 0.7 * (np.log1p(X[:, :3]) - 0.8).sum(axis=1)
    return X, (risk + random.logistic(size=n_rows) > 0).astype(int)


def assert_matches_logistic_regression(model, X, y, new_X, new_y):
    peer = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
    auc, peer_auc = (roc_auc_score(new_y, fitted.decision_function(new_X)) for fitted in (model, peer))
    assert auc >= peer_auc - 0.015
    assert model.score(new_X, new_y) >= peer.score(new_X, new_y) - 0.003


@pytest.mark.parametrize(("n_rows", "bias"), [(8000, -3), (8000, -2), (30_000, -4.5), (150_000, -3)])
@pytest.mark.parametrize("rare_label", [0, 1])
def test_ranks_and_predicts_as_well_as_logistic_regression(n_rows, bias, rare_label):
    X, bad = loans(0, n_rows, bias)
    new_X, new_bad = loans(1, 50_000, bias)
    model = Perceptron().fit(X, bad == rare_label)
    assert_matches_logistic_regression(model, X, bad == rare_label, new_X, new_bad == rare_label)
    assert (np.sign(model.coef_[0, :3]) == 2 * rare_label - 1).all()
    assert model.stop_reason_ == "stalled"


@pytest.mark.parametrize("held_as", ["sparse", "dask"])
def test_wherever_the_rows_are_held(held_as):
    X, y = loans(0, 8000)
    if held_as == "sparse":
        model = Perceptron().fit(sparse.csr_array(X), y)
    else:
        model = Perceptron().fit(da.from_array(X, chunks=(2000, -1)), da.from_array(y, chunks=2000))
    assert_matches_logistic_regression(model, X, y, *loans(1, 50_000))


def test_rows_of_no_weight_do_not_make_a_class_common():
    X, y = loans(0, 8000)
    model = Perceptron().fit(np.vstack([X, X]), np.append(y, np.ones(8000, int)), sample_weight=np.repeat([2, 0], 8000))
    assert_matches_logistic_regression(model, X, y, *loans(1, 50_000))


def test_the_model_can_be_saved_and_trained_further(tmp_path):
    X, y = loans(0, 8000)
    model = Perceptron(warm_start=True).fit(X, y)
    rb.save(model, tmp_path / "model.json")
    loaded = rb.load(tmp_path / "model.json")
    np.testing.assert_array_equal(loaded.decision_function(X), model.decision_function(X))
    assert_matches_logistic_regression(loaded.partial_fit(X[:100], y[:100]), X, y, *loans(1, 50_000))
    assert_matches_logistic_regression(model.fit(X, y), X, y, *loans(1, 50_000))


@pytest.mark.parametrize(("n_later", "n_rare"), [(33, 33), (34, None), (66, None), (67, 33)])
def test_a_class_is_rare_below_a_third(n_later, n_rare):
    data = classification_data(np.zeros((100, 1)), np.arange(100) < n_later, None, 1, None)
    rare = RareClass.among(data.parts)
    assert (rare and rare.n_rows) == n_rare


@pytest.mark.parametrize("table", ["balanced", "rare but clear"])
def test_other_tables_keep_the_plain_average(table):
    X, y = loans(0, 8000, bias=0)
    if table == "rare but clear":
        y = loans(0, 8000)[1]
        X[:, 0] += 9 * y
    model = Perceptron().fit(X, y)
    plain = Perceptron(keep="average", tol=None, max_iter=model.n_iter_)
    with pytest.warns(UserWarning, match="max_iter"):
        plain.fit(X, y)
    np.testing.assert_array_equal(model.parameters(), plain.parameters())


def test_the_histogram_gives_the_auc_and_the_cut_of_sorted_scores():
    random = np.random.default_rng(0)
    y = random.random(3000) < 0.2
    scores = ((random.normal(size=3000) + 2 * y) * 16).round() / 16
    weights = random.integers(1, 4, 3000)
    state = RowState.starting_at(np.array([[1.0, 0]]), averaged=False)
    state.live.rule.margin = 1.0
    histogram = ScoreHistogram.of(state, classification_data(scores[:, None], y, weights, 1, None).parts)
    assert histogram.auc() == pytest.approx(roc_auc_score(y, scores, sample_weight=weights))
    fewest = min(weights @ ((scores >= cut) != y) for cut in np.unique(scores))
    assert weights @ ((scores >= histogram.best_cut()) != y) == fewest
