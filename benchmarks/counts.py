"""The Poisson and gamma losses, against each solver of scikit-learn and of glum. The target holds for the fastest."""

from functools import partial

import numpy as np
import pandas as pd
from glum import GeneralizedLinearRegressor
from sklearn import linear_model, metrics
from sklearn.preprocessing import OneHotEncoder

import rosenblatt as rb
from benchmarks.data import label
from benchmarks.harness import Case

ESTIMATORS = {"poisson": linear_model.PoissonRegressor, "gamma": linear_model.GammaRegressor}
DEVIANCES = {"poisson": metrics.mean_poisson_deviance, "gamma": metrics.mean_gamma_deviance}


def targets(random, loss, means):
    return random.poisson(means).astype(float) if loss == "poisson" else random.gamma(2, means / 2)


def as_good(loss, y, ours, theirs):
    """Each side stops by its own default rule. Our deviance must be as low as theirs, and theirs near ours."""
    ratio = DEVIANCES[loss](y, ours) / DEVIANCES[loss](y, theirs)
    return 0.999 <= ratio <= 1 + 1e-9


def on_numbers(context, loss, n_rows, width):
    """Columns that are scaled already, and somewhat correlated."""
    random = context.random()
    X = random.standard_normal((context.rows(n_rows), context.width(width)))
    X += 0.5 * random.standard_normal((len(X), 1))
    y = targets(random, loss, np.exp(X @ random.normal(0, 0.5 / X.shape[1] ** 0.5, X.shape[1])))
    peers = {
        "scikit-learn, L-BFGS": ESTIMATORS[loss](alpha=0, max_iter=1000),
        "scikit-learn, Newton": ESTIMATORS[loss](alpha=0, solver="newton-cholesky"),
        "glum": GeneralizedLinearRegressor(family=loss, alpha=0),
    }

    def agree(ours, theirs):
        return as_good(loss, y, ours.predict(X), theirs.predict(X))

    ours = partial(rb.LinearNeuron(loss=loss, alpha=0, n_jobs=1).fit, X, y)
    for name, peer in peers.items():
        yield Case(f"{loss}, {label(X)}", ours, partial(peer.fit, X, y), name, agree, 2)


def on_policies(context):
    """Fit and predict a frame with four numbers, four categories and an exposure."""
    random = context.random()
    n_rows = context.rows(300_000)
    numbers = pd.DataFrame(random.standard_normal((n_rows, 4))).add_prefix("number")
    codes = {f"category{size}": random.integers(size, size=n_rows) for size in (2, 6, 11, 22)}
    categories = pd.DataFrame(codes).astype(str).radd("level").astype("category")
    years = random.uniform(0.1, 1, n_rows)
    scores = numbers @ random.normal(0, 0.2, 4) + sum(random.normal(0, 0.2, 22)[code] for code in codes.values())
    y = targets(random, "poisson", years * np.exp(scores - 2))
    X = pd.concat([numbers, categories], axis=1)

    def ours():
        table = X.assign(years=years)
        return rb.LinearNeuron(loss="poisson", exposure="years", alpha=0, n_jobs=1).fit(table, y).predict(table)

    def by_glum():
        model = GeneralizedLinearRegressor(family="poisson", alpha=0, drop_first=True)
        return model.fit(X, y, offset=np.log(years)).predict(X, offset=np.log(years))

    def by_scikit_learn():
        rows = np.hstack([numbers, OneHotEncoder(drop="first", sparse_output=False).fit_transform(categories)])
        model = linear_model.PoissonRegressor(alpha=0, solver="newton-cholesky")
        return years * model.fit(rows, y / years, sample_weight=years).predict(rows)

    name = f"poisson, {n_rows:,} policies with categories and an exposure"
    for peer, theirs in (("scikit-learn, Newton", by_scikit_learn), ("glum", by_glum)):
        yield Case(name, ours, theirs, peer, partial(as_good, "poisson", y), 2)


def cases(context):
    for loss in ESTIMATORS:
        for n_rows, width in ((1000, 10), (500_000, 20), (50_000, 150)):
            yield from on_numbers(context, loss, n_rows, width)
    yield from on_policies(context)
