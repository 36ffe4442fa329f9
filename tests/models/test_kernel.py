import json

import dask.array
import numpy as np
import pytest
from scipy import sparse
from sklearn import datasets as shipped
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

import rosenblatt as rb
from rosenblatt import KernelPerceptron, Perceptron, datasets
from rosenblatt.core.errors import DataError, ModelFileError, SettingError
from rosenblatt.models.dual import training


@pytest.fixture(params=[0, 1000], ids=["in blocks", "at once"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(training, "_MOST_ROWS_AT_ONCE", request.param)


def curved_table(n_classes, n_rows=300, seed=0):
    """Shells around the origin, with some noise. 300 rows can span several of training's blocks."""
    random = np.random.default_rng(seed)
    X = random.standard_normal((n_rows, 3))
    radius = np.linalg.norm(X, axis=1) + random.normal(0, 0.2, n_rows)
    return X, radius.argsort().argsort() * n_classes // n_rows


def freund_and_schapire(gram, new_gram, y, epochs):
    """The slow way: every perceptron of the run scores the new rows. Gives its scores by `keep`, and the mistakes."""
    n_classes = y.max() + 1
    weights, mistakes, scores = np.zeros((n_classes, len(y))), np.zeros(len(y), int), []
    for row in np.tile(np.arange(len(y)), epochs):
        own = weights @ (gram[row] + 1)
        output = int(own[1] >= 0) if n_classes == 2 else own.argmax()
        if output != y[row]:
            weights[y[row], row] += 1
            weights[output, row] -= 1
            mistakes[row] += 1
        scores.append((new_gram + 1) @ weights.T)
    scores, begun = np.array(scores), np.abs(scores).max(axis=(1, 2)) > 0
    if n_classes == 2:
        scores = scores[..., 1]
        votes = np.where(scores >= 0, 1, -1)
    else:
        votes = np.eye(n_classes)[scores.argmax(axis=2)]
    return {"last": scores[-1], "average": scores.mean(axis=0), "vote": votes[begun].sum(axis=0) / len(votes)}, mistakes


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.usefixtures("either_way")
def test_the_three_predictions_match_the_slow_way(kernel, n_classes):
    (X, y), new = curved_table(n_classes), curved_table(2, 70, seed=1)[0]
    constants = {"metric": kernel, "filter_params": True, "gamma": 1 / (3 * X.var()), "degree": 3, "coef0": 1}
    expected, mistakes = freund_and_schapire(
        pairwise_kernels(X, **constants), pairwise_kernels(new, X, **constants), y, 3
    )
    for keep, scores in expected.items():
        for form in (np.asarray, sparse.csr_array):
            model = KernelPerceptron.textbook(kernel=kernel, keep=keep, max_iter=3).fit(form(X), y)
            np.testing.assert_allclose(model.decision_function(new), scores, atol=1e-8)
            np.testing.assert_allclose(model.decision_function(sparse.csr_array(new)), scores, atol=1e-8)
    assert model.kept_rows()["mistakes"].to_dict() == {row: count for row, count in enumerate(mistakes) if count}
    assert model.history_.mistakes.sum() == mistakes.sum()
    np.testing.assert_array_equal(model.support_vectors_.toarray(), X[model.support_])


def test_a_shuffled_run_is_the_same_in_blocks_and_at_once(monkeypatch):
    X, y = curved_table(3)
    at_once = KernelPerceptron().fit(X, y)
    monkeypatch.setattr(training, "_MOST_ROWS_AT_ONCE", len(y) - 1)
    np.testing.assert_allclose(KernelPerceptron().fit(X, y).dual_coef_, at_once.dual_coef_, atol=1e-9)


@pytest.mark.parametrize("tie", ["positive", "negative", "mistake"])
@pytest.mark.parametrize(
    "changes", [{}, {"keep": "average"}, {"fit_intercept": False, "margin": 2, "learning_rate": 0.5}]
)
@pytest.mark.parametrize("table", [curved_table(2), curved_table(3), datasets.clusters(), datasets.xor()])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_linear_kernel_is_the_plain_perceptron(table, changes, tie):
    settings = {"tie": tie, "max_iter": 8, **changes}
    plain, dual = Perceptron.textbook(**settings), KernelPerceptron.textbook(kernel="linear", **settings)
    plain.fit(*table), dual.fit(*table)
    np.testing.assert_allclose(dual.decision_function(table[0]), plain.decision_function(table[0]), atol=1e-9)
    assert dual.history_.mistakes.tolist() == plain.history_.mistakes.tolist()
    assert dual.stop_reason_ == plain.stop_reason_


@pytest.mark.parametrize("name", ["xor", "parity", "circles", "moons"])
@pytest.mark.parametrize("keep", ["average", "vote", "last"])
def test_the_default_solves_what_no_line_can(name, keep):
    X, y = datasets.by_name(name)
    model = KernelPerceptron(keep=keep).fit(X, y)
    assert model.score(X, y) >= 0.97
    assert (model.stop_reason_ == "converged") == (model.score(X, y) == 1)


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits"])
def test_the_default_is_within_a_point_of_svc_scaled_or_not(name):
    X, y = getattr(shipped, f"load_{name}")(return_X_y=True)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    theirs = max(cross_val_score(svc, X, y, cv=folds).mean() for svc in (SVC(), make_pipeline(StandardScaler(), SVC())))
    assert cross_val_score(KernelPerceptron(), X, y, cv=folds).mean() >= theirs - 0.01


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks():
    results = check_estimator(KernelPerceptron(), on_fail=None, on_skip=None)
    assert len(results) > 50
    assert {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"} == {}


def test_a_weight_of_zero_is_an_absent_row_and_the_order_does_not_matter():
    X, y = curved_table(3)
    used = np.arange(len(y)) % 4 > 0
    masked, subset = KernelPerceptron().fit(X, y, used), KernelPerceptron().fit(X[used][::-1], y[used][::-1])
    np.testing.assert_allclose(masked.decision_function(X), subset.decision_function(X), atol=1e-9)
    assert used[masked.support_].all()


@pytest.mark.parametrize("heavy", [8, 8.5, 8000])
def test_heavy_rows_win_whether_they_are_repeated_or_scaled(heavy):
    X, y = datasets.clusters(200, (0, 0.5))
    light = 1000 if heavy == 8000 else 1
    assert KernelPerceptron().fit(X, y, np.where(y == 1, heavy, light)).predict(X).mean() > 0.85


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("n_full", "faint_column_counts"), [(1, True), (3, False)])
def test_columns_share_one_scale_only_where_most_span_the_same_range(n_full, faint_column_counts, form):
    random = np.random.default_rng(0)
    X = np.column_stack([random.integers(1, 17, (400, n_full)), 8 + random.random((400, 2)) / 100])
    y = X[:, -1] > 8.005
    assert (KernelPerceptron().fit(form(X[:300]), y[:300]).score(X[300:], y[300:]) > 0.85) == faint_column_counts


def test_distances_survive_far_from_the_origin():
    X, y = datasets.circles()
    near, far = (KernelPerceptron.textbook(gamma=3).fit(X + shift, y) for shift in (0, 1.7e9))
    np.testing.assert_allclose(far.decision_function(X + 1.7e9), near.decision_function(X), atol=1e-4)


def test_too_many_rows_point_to_units(monkeypatch):
    with pytest.raises(DataError, match=r"50,001 rows.*up to 50,000.*units="):
        KernelPerceptron().fit(np.zeros((50_001, 1)), np.arange(50_001) % 2)
    with pytest.raises(DataError, match=r"not in memory.*units="):
        KernelPerceptron().fit(*map(dask.array.from_array, curved_table(2)))
    monkeypatch.setattr(training, "MOST_ROWS", 4)
    assert KernelPerceptron().fit(*datasets.xor()).stop_reason_ == "converged"


@pytest.mark.parametrize("setting", [{"kernel": "sigmoid"}, {"gamma": 0}, {"degree": 1.5}, {"keep": "best"}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(SettingError, match=next(iter(setting))):
        KernelPerceptron(**setting).fit(*datasets.xor())


@pytest.mark.usefixtures("either_way")
def test_an_overflow_is_an_error():
    X, y = datasets.circles()
    with pytest.raises(DataError, match="overflowed"):
        KernelPerceptron.textbook(kernel="poly", gamma=1, degree=30).fit(X * 1e20, y)


def raw_frame(n_rows=400):
    """The class is a ring in two numbers, flipped at one site. There are gaps, and words that say nothing."""
    (X, y), random = datasets.circles(n_rows), np.random.default_rng(0)
    X["site"] = random.choice(["north", "south"], n_rows)
    X["note"] = [" ".join(random.choice([f"word{i}" for i in range(300)], 6)) for _ in range(n_rows)]
    X.loc[:3, "x1"] = np.nan
    return X, np.where(y ^ (X["site"] == "south"), "in", "out")


@pytest.mark.parametrize("keep", ["last", "average", "vote"])
@pytest.mark.parametrize("columns", [["x1", "x2", "site"], ["x1", "x2", "site", "note"]])
def test_a_model_of_a_raw_frame_saves_and_loads(columns, keep, tmp_path):
    X, y = raw_frame()
    model = KernelPerceptron(keep=keep).fit(X[columns][:300], y[:300])
    assert model.score(X[300:], y[300:]) > 0.85
    rb.save(model, tmp_path / "model.json")
    loaded = rb.load(tmp_path / "model.json")
    assert type(loaded) is KernelPerceptron
    np.testing.assert_allclose(loaded.decision_function(X[X.columns[::-1]]), model.decision_function(X), atol=1e-12)
    assert loaded.kept_rows().equals(model.kept_rows())


def test_a_file_whose_votes_name_a_missing_row_is_damaged(tmp_path):
    rb.save(KernelPerceptron(keep="vote").fit(*datasets.xor()), path := tmp_path / "model.json")
    content = json.loads(path.read_text())
    content["fitted"]["kept_"]["voters"][0]["values"][0] = 4
    path.write_text(json.dumps(content))
    with pytest.raises(ModelFileError, match="damaged"):
        rb.load(path)


def test_a_chosen_threshold_finds_more_of_a_rare_class():
    X, y = shipped.make_classification(1500, 5, weights=[0.9], class_sep=0.4, flip_y=0.1, random_state=0)
    plain, tuned = (KernelPerceptron(threshold=cut).fit(X[:800], y[:800]) for cut in (None, "balanced"))
    assert tuned.predict(X[800:])[y[800:] == 1].mean() > plain.predict(X[800:])[y[800:] == 1].mean() + 0.1


@pytest.mark.parametrize("kernel", ["rbf", "poly", "linear"])
def test_one_wild_cell_does_no_harm(kernel):
    X, y = (np.array(part) for part in datasets.clusters(600))
    wild = X.copy()
    wild[0, 0] = -999_999
    assert KernelPerceptron(kernel).fit(wild, y).score(X, y) > 0.98
