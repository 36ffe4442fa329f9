"""Penalised fits, at a given strength and cross-validated. Peers get columns that are scaled already."""

from functools import partial
from importlib.util import find_spec

import numpy as np
from scipy import sparse
from sklearn.linear_model import Lasso, LassoCV, RidgeCV
from sklearn.preprocessing import StandardScaler

import rosenblatt as rb
from benchmarks.data import dense, label, wide_sparse
from benchmarks.harness import Case


def few_matter(context, X, count):
    """The columns at a standard deviation of 1, and a noisy target that rests on `count` of them."""
    X = StandardScaler(with_mean=False).fit_transform(X)
    random = np.random.default_rng([context.seed, 1])
    weights = np.zeros(X.shape[1])
    weights[random.choice(len(weights), count, replace=False)] = random.standard_normal(count)
    return X, X @ weights + random.standard_normal(X.shape[0]) * np.sqrt(count) / 3


def cross_validated(context):
    X, y = few_matter(context, dense(context, 550_000, 100)[0], 20)
    cut = len(y) * 10 // 11

    def as_good(*models):
        ours, theirs = (np.mean((model.predict(X[cut:]) - y[cut:]) ** 2) for model in models)
        return ours <= theirs * (1 + 5e-4)

    for l1_ratio, peer in ((1, LassoCV()), (0, RidgeCV(np.geomspace(1e-3, 1e3, 7)))):
        ours = rb.LinearNeuron(alpha="cv", l1_ratio=l1_ratio, n_jobs=1)
        fits = (partial(model.fit, X[:cut], y[:cut]) for model in (ours, peer))
        yield Case(f'`alpha="cv"`, `l1_ratio={l1_ratio}`, {label(X[:cut])}', *fits, type(peer).__name__, as_good, 10)


def lasso(X, y):
    """At a twentieth of the strength that leaves no weight. The peers get the table by columns, as they like it."""
    by_columns = X.tocsc() if sparse.issparse(X) else np.asfortranarray(X)
    alpha = float(np.abs(X.T @ (y - y.mean())).max()) / len(y) / 20

    def no_higher_cost(*models):
        ours, theirs = (np.mean((m.predict(X) - y) ** 2) / 2 + alpha * np.abs(m.coef_).sum() for m in models)
        return ours <= theirs * (1 + 1e-8)

    peers = {"Lasso": Lasso(alpha)}
    if find_spec("skglm"):
        import skglm

        peers["skglm"] = skglm.Lasso(alpha)
    for name, peer in peers.items():
        fits = partial(rb.LinearNeuron(alpha=alpha, l1_ratio=1, n_jobs=1).fit, X, y), partial(peer.fit, by_columns, y)
        yield Case(f"The lasso, {label(X)}, against {name}", *fits, name, no_higher_cost, 2)


def cases(context):
    yield from cross_validated(context)
    yield from lasso(*few_matter(context, dense(context, 10_000, 2000)[0], 50))
    yield from lasso(*few_matter(context, wide_sparse(context, 100_000, 50_000, 40)[0], 200))
