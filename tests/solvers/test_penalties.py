import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler

from rosenblatt import LinearNeuron, LogisticNeuron, stable_learning_rate
from rosenblatt.core.errors import SettingError
from tests import reference

pytestmark = pytest.mark.filterwarnings("error")


def lazy(values):
    return da.from_array(values, chunks=(len(values) // 3, *values.shape[1:]))


def few_matter(rows, width, filled=1.0):
    """Correlated columns of unlike sizes and means, of which ten decide the target."""
    random = np.random.default_rng(width)
    X = (random.standard_normal((rows, width)) + random.standard_normal((rows, 1)) + 1) * random.uniform(0.1, 9, width)
    X *= random.random(X.shape) < filled
    return X, (X[:, :10] / X[:, :10].std(axis=0)) @ random.uniform(-1, 1, 10) + random.standard_normal(rows) + 5


def elastic_net(X, y, alpha, l1_ratio, weight=None, intercept=True):
    Z = StandardScaler(with_mean=intercept).fit(X, sample_weight=weight).transform(X)
    if l1_ratio:
        model = ElasticNet(alpha, l1_ratio=l1_ratio, tol=1e-12, max_iter=100_000, fit_intercept=intercept)
    else:
        model = Ridge(alpha * (len(y) if weight is None else weight.sum()), fit_intercept=intercept)
    return model.fit(Z, y, sample_weight=weight).predict(Z), model.coef_


# On each side of the widths at which the solver changes: working sets from 257 columns, and rows from 1,025 or 2,049.
@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize(
    ("form", "shape"),
    [
        (np.asarray, (200, 30)),
        (np.asarray, (100, 300)),
        (np.asarray, (60, 2100)),
        (sparse.csr_array, (300, 200, 0.05)),
        (sparse.csr_array, (300, 1100, 0.1)),
        (lazy, (200, 30)),
    ],
)
def test_a_given_alpha_is_elastic_net_behind_a_scaler(form, shape, l1_ratio):
    X, y = few_matter(*shape)
    expected, weights = elastic_net(X, y, 0.08, l1_ratio)
    model = LinearNeuron(alpha=0.08, l1_ratio=l1_ratio).fit(form(X), lazy(y) if form is lazy else y)
    assert_allclose(model.predict(X), expected, atol=1e-4)
    assert_array_equal(model.coef_ == 0, weights == 0)
    assert (model.alpha_, model.cross_validated_, model.stop_reason_) == (0.08, False, "converged")


def test_a_weak_ridge_on_a_wide_table_is_right_on_new_rows_too():
    X, y = few_matter(80, 2100)
    scaler = StandardScaler().fit(X[:60])
    expected = Ridge(60e-7).fit(scaler.transform(X[:60]), y[:60]).predict(scaler.transform(X))
    start = np.random.default_rng(0).normal(0, 1e-3, X.shape[1])
    assert_allclose(LinearNeuron(alpha=1e-7).fit(X[:60], y[:60], start).predict(X), expected, atol=1e-4)


def test_a_weak_lasso_that_keeps_over_a_thousand_sparse_columns():
    X, y = few_matter(2500, 1300, 0.01)
    expected, weights = elastic_net(X, y, 0.002, 1)
    model = LinearNeuron(alpha=0.002, l1_ratio=1).fit(sparse.csr_array(X), y)
    assert np.count_nonzero(weights) > 1024
    assert_allclose(model.predict(X), expected, atol=1e-4)
    assert_array_equal(model.coef_ == 0, weights == 0)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("l1_ratio", [0, 0.7])
def test_sample_weights_and_no_intercept(l1_ratio, intercept):
    X, y = load_diabetes(return_X_y=True, scaled=False)
    weight = np.random.default_rng(0).integers(0, 4, len(y)).astype(float)
    model = LinearNeuron(alpha=0.5, l1_ratio=l1_ratio, fit_intercept=intercept).fit(X, y, sample_weight=weight)
    assert_allclose(model.predict(X), elastic_net(X, y, 0.5, l1_ratio, weight, intercept)[0], atol=1e-4)


def wide_classes():
    X, y = few_matter(200, 400)
    return X, (y > np.median(y)).astype(int)


TABLES = {
    "cancer": lambda: load_breast_cancer(return_X_y=True),
    "wine": lambda: load_wine(return_X_y=True),
    "wide": wide_classes,
}


@pytest.mark.parametrize("l1_ratio", [0.5, 1])
@pytest.mark.parametrize(
    ("name", "form"), [("cancer", np.asarray), ("wine", sparse.csr_array), ("wine", lazy), ("wide", np.asarray)]
)
def test_logistic_l1_reaches_the_reference_optimum(name, form, l1_ratio):
    X, y = TABLES[name]()
    Z = StandardScaler().fit_transform(X)
    expected, weights = reference.proximal_logistic(Z, y, C=0.2, l1_ratio=l1_ratio)
    model = LogisticNeuron(C=0.2, l1_ratio=l1_ratio).fit(form(X), lazy(y) if form is lazy else y)
    assert_allclose(model.predict_proba(X), expected, atol=1e-3)
    assert_array_equal(model.coef_ == 0, weights == 0)
    assert 0 < np.count_nonzero(weights) < weights.size


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_plain_descent_reaches_the_same_penalised_minimum(l1_ratio):
    X, y = few_matter(100, 12)
    X = StandardScaler().fit_transform(X)
    settings = {"alpha": 0.1, "l1_ratio": l1_ratio}
    plain = LinearNeuron(learning_rate=stable_learning_rate(X) / 2, tol=1e-15, **settings).fit(X, y)
    best = LinearNeuron(**settings).fit(X, y)
    assert_allclose(plain.coef_, best.coef_, atol=1e-5)
    assert_array_equal(plain.coef_ == 0, best.coef_ == 0)
    assert plain.history_.costs[-1] == pytest.approx(best.history_.costs[-1])


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_batches_of_a_stream_give_the_penalised_fit(l1_ratio):
    X, y = few_matter(300, 20)
    model = LinearNeuron(alpha=0.1, l1_ratio=l1_ratio).fit(X[:50], y[:50])
    for rows in np.array_split(np.arange(50, 300), 7):
        model.partial_fit(X[rows], y[rows])
    assert_allclose(model.predict(X), elastic_net(X, y, 0.1, l1_ratio)[0], atol=1e-6)


@pytest.mark.parametrize(
    "model",
    [
        LinearNeuron(alpha=-1),
        LinearNeuron(alpha="best"),
        LinearNeuron(l1_ratio=1.5),
        LinearNeuron(batch_size=0),
        LogisticNeuron(C=0),
        LogisticNeuron(l1_ratio=None),
        LogisticNeuron(batch_size=2.5),
    ],
)
def test_senseless_settings_are_refused(model):
    with pytest.raises(SettingError):
        model.fit([[0], [1]], [0, 1])


def test_class_weights_leave_the_default_models_means_alone():
    X, y = load_wine(return_X_y=True)
    assert_allclose(LogisticNeuron(class_weight={0: 8, 1: 1, 2: 0.5}).fit(X, y).means_, X.mean(axis=0))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, lazy])
def test_class_weights_leave_the_columns_scales_and_means_alone(form):
    X, y = load_wine(return_X_y=True)
    weights, Z = {0: 8, 1: 1, 2: 0.5}, StandardScaler().fit_transform(X)
    expected = LogisticRegression(class_weight=weights, solver="newton-cg", tol=1e-10).fit(Z, y).predict_proba(Z)
    model = LogisticNeuron(C=1, class_weight=weights).fit(form(X), lazy(y) if form is lazy else y)
    assert_allclose(model.predict_proba(X), expected, atol=1e-3)
    assert_allclose(model.means_, X.mean(axis=0))
