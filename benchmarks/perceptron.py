"""The plain rule for a fixed number of epochs, and then both sides' defaults."""

import copy
from functools import partial
from itertools import starmap

import numpy as np
from scipy import sparse
from sklearn import linear_model

import rosenblatt as rb
from benchmarks.data import dense, label, wide_sparse
from benchmarks.harness import Case


def usual_error(fitted, X, y):
    """The share of mistakes that a scikit-learn perceptron makes as it goes on learning."""
    model = copy.deepcopy(fitted)
    random = np.random.default_rng(0)
    errors = []
    for _ in range(100):
        some, others = random.integers(len(y), size=(2, 300))
        errors.append(1 - model.partial_fit(X[some], y[some]).score(X[others], y[others]))
    return np.mean(errors)


def plain(name, X, y, target=None, *, epochs=10, shuffle=False, table=None):
    """`table` is what both sides are given, if that is not `X` itself."""
    table = X if table is None else table
    ours = rb.Perceptron.textbook(tie="mistake", max_iter=epochs, shuffle=shuffle, n_jobs=1)
    theirs = linear_model.Perceptron(max_iter=epochs, tol=None, shuffle=shuffle)

    def agree(ours, theirs):
        if not (shuffle or sparse.issparse(X)) and X.dtype == np.float64 and len(ours.classes_) == 2:
            return ours.n_iter_ == theirs.n_iter_ and np.array_equal(ours.coef_, theirs.coef_)
        # Another order, rounding or rule for several classes gives other last weights, and those vary widely.
        # What is steady is how often they are wrong as they move.
        gap = ours.history_.mistakes[-1] / len(y) - usual_error(theirs, X, y)
        alike = np.vdot(ours.coef_, theirs.coef_) > 0 and (abs(gap) if len(ours.classes_) == 2 else gap) < 0.03
        return ours.n_iter_ == theirs.n_iter_ and alike

    size = X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else X.nbytes
    fits = partial(ours.fit, table, y), partial(theirs.fit, table, y)
    return Case(name, *fits, "scikit-learn", agree, target, epochs * size if size > 2e7 else None)


def both_orders(X, y, targets):
    for shuffle, target in zip((False, True), targets, strict=True):
        yield plain(f"{label(X)}, {'shuffled' if shuffle else 'in order'}", X, y, target, shuffle=shuffle)


def several_classes(context):
    import mlpack

    X, y = dense(context, 60_000, 784, np.float32, classes=10)
    case = plain(f"{label(X)}, 10 classes, 5 epochs", X, y, 19, epochs=5)
    yield case

    def agree(ours, theirs):
        predicted = mlpack.perceptron(input_model=theirs["output_model"], test=X[:2000], copy_all_inputs=True)[
            "predictions"
        ]
        return ours.n_iter_ == 5 and abs(np.mean(predicted == y[:2000]) - ours.score(X[:2000], y[:2000])) < 0.1

    yield Case(
        case.name, case.ours, partial(mlpack.perceptron, training=X, labels=y, max_iterations=5), "mlpack", agree, 3
    )


def thin_gap(context):
    random = context.random()
    X = random.standard_normal((context.rows(50_000), context.width(100)))
    y = (X @ random.standard_normal(X.shape[1]) > 0).astype(int)
    epochs = rb.Perceptron.textbook(tie="mistake", max_iter=1000).fit(X, y).n_iter_
    return plain(f"{label(X)}, separable by a thin gap, {epochs:,} epochs", X, y, 12, epochs=epochs)


def defaults(context, rows, width):
    X, y = dense(context, rows, width)
    (X, test_X), (y, test_y) = (np.split(values, [len(y) * 10 // 11]) for values in (X, y))
    fits = partial(rb.Perceptron(n_jobs=1).fit, X, y), partial(linear_model.Perceptron().fit, X, y)

    def no_worse(ours, theirs):
        return ours.score(test_X, test_y) >= theirs.score(test_X, test_y) - 1 / len(test_y)

    return Case(f"{label(X)}, both sides' defaults", *fits, "scikit-learn", no_worse, 5)


def prediction(name, X, y, target=None, table=None):
    table = X if table is None else table
    ours = rb.Perceptron(n_jobs=1, tie="negative").fit(table, y)
    theirs = linear_model.Perceptron(max_iter=1).fit(table, y)
    theirs.coef_ = ours.coef_
    theirs.intercept_ = ours.intercept_
    size = None if sparse.issparse(X) or X.nbytes < 2e7 else X.nbytes
    return Case(
        name, partial(ours.predict, table), partial(theirs.predict, table), "scikit-learn", np.array_equal, target, size
    )


def single_rows(context):
    from river import linear_model as river

    X, y = dense(context, 2000, 20)
    labels = y.astype(bool).tolist()
    names = [f"x{j}" for j in range(X.shape[1])]
    dicts = [dict(zip(names, row.tolist(), strict=True)) for row in X]

    def learn(model, rows):
        for row, target in zip(rows, labels, strict=True):
            model.learn_one(row, target)
        return model, rows

    def predict(model, rows):
        return [model.predict_one(row) for row in rows]

    def both_learnt(*predictions):
        return min(np.mean(np.equal(found, labels)) for found in predictions) > 0.65

    # River takes only dicts.
    for form, rows, target in (("dicts on both sides", dicts, 1.2), ("our arrays against its dicts", list(X), 2)):
        ours = rb.Perceptron.textbook()
        theirs = river.Perceptron()
        name = f"{len(X):,} rows of {X.shape[1]}, {form}"
        runs = partial(learn, ours, rows), partial(learn, theirs, dicts)
        yield Case(f"`learn_one`, {name}", *runs, "River", lambda *done: both_learnt(*starmap(predict, done)), target)
        runs = partial(predict, ours, rows), partial(predict, theirs, dicts)
        yield Case(f"`predict_one`, {name}", *runs, "River", both_learnt, target)


def cases(context):
    yield from both_orders(*dense(context, 200_000, 100), (2.7, 3.5))
    yield from both_orders(*dense(context, 200_000, 100, np.float32), (5, 6))
    yield from both_orders(*dense(context, 1_000_000, 4), (3, 6))
    yield from several_classes(context)
    yield from both_orders(*wide_sparse(context, 500_000, 262_144, 45), (1.7, 3))
    yield thin_gap(context)
    X, y = dense(context, 600, 2)
    yield plain(label(X), X, y, 5)
    yield defaults(context, 660, 2)
    yield defaults(context, 550_000, 50)
    X, y = dense(context, 1_000_000, 20)
    yield prediction(f"`predict`, {label(X)}", X, y, 1.5)
    yield from single_rows(context)
