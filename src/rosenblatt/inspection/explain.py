"""Why a row got its score: each input column's share of it, measured from the training mean."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats, is_dask, is_sparse
from rosenblatt.core.errors import DataError, SettingError
from rosenblatt.data.curves import Curves
from rosenblatt.inspection.unit_shares import unit_shares
from rosenblatt.kernels.rows import Csr, as_dense, as_rows
from rosenblatt.models.base import Model

if TYPE_CHECKING:
    import pandas as pd


class Shares(NamedTuple):
    """Row `i` has the shares `sums[i] - usual[outputs[i]]`. Kept apart so, a sparse table's `sums` stay sparse."""

    names: list[str]
    sums: Any
    """Each column's features times their weights."""
    usual: Floats
    """For each output, the same for the training mean."""
    outputs: Array
    """Which output each row's shares explain."""
    bias: Floats
    """Each row's score less its shares."""
    sides: Array
    """The sign of the shares that speak for each row's class, or 0 for a quantity."""

    def dense(self, out: Floats | None = None) -> Floats:
        return np.asarray(np.subtract(as_dense(self.sums), _by_row(self.usual, self.outputs), out=out))

    def beside(self, names: list[str], shares: Floats) -> "Shares":
        """With further columns, whose shares are as they stand."""
        if is_sparse(self.sums):
            from scipy.sparse import hstack

            sums = hstack([self.sums, shares])
        else:
            sums = np.hstack([self.sums, shares])
        all_names = [*self.names, *(_unused(name, self.names) for name in names)]
        return self._replace(names=all_names, sums=sums, usual=np.pad(self.usual, [(0, 0), (0, len(names))]))

    def stored(self) -> tuple[Array, Array, Floats]:
        """The row, the column and the share of each entry of sparse `sums`."""
        entries = self.sums.tocoo()
        return entries.row, entries.col, entries.data - self.usual[self.outputs[entries.row], entries.col]


def explain(model: Model, X: Any, label: Any = None) -> "pd.DataFrame":
    """Each input column's share of each row's score, and the bias. Each row of the frame sums to its score.

    A share is how much the column moves the score from that of the mean training row, which is the `bias`.

    Parameters
    ----------
    model
        A fitted estimator other than a `KernelPerceptron`.
    X
        Rows in memory, in any form that the model's `predict` takes.
    label
        With more than two classes, the class whose score to explain. By default, each row's predicted class.

    Returns
    -------
    pandas.DataFrame
        A row for each of `X`, and a column for each input column, then `bias`. What association units add goes
        to the columns that feed them. Each pair has a column of its own, such as "age by dose".

    Examples
    --------
    >>> import rosenblatt as rb
    >>> rb.explain(rb.LinearNeuron().fit([[1], [2], [3]], [10, 20, 30]), [[5]]).round(6)
         x0  bias
    0  30.0  20.0
    """
    import pandas as pd

    parts = shares(model, X, label)
    index = X.index if isinstance(X, pd.DataFrame) else None
    columns = [*parts.names, _unused("bias", parts.names)]
    values = np.empty((len(parts.bias), len(columns)), order="F")
    parts.dense(out=values[:, :-1])
    values[:, -1] = parts.bias
    return pd.DataFrame(values, index, columns, copy=False)


def importance(model: Model, X: Any) -> tuple[list[str], Floats]:
    """The columns that the model uses, and the mean size of their shares in these rows, from the largest down."""
    parts = shares(model, X)
    if is_sparse(parts.sums):
        rows, columns, values = parts.stored()
        # Count each row as if it held nothing, then put the entries right.
        sizes = np.bincount(parts.outputs, minlength=len(parts.usual)) @ np.abs(parts.usual)
        sizes += np.bincount(columns, np.abs(values) - np.abs(parts.usual[parts.outputs[rows], columns]), len(sizes))
    else:
        sizes = np.abs(parts.dense()).sum(axis=0)
    left_out = model.encoding_.left_out if model.encoding_ else {}
    order = [place for place in np.argsort(-sizes, kind="stable").tolist() if parts.names[place] not in left_out]
    return [parts.names[place] for place in order], sizes[order] / len(parts.bias)


def strongest(model: Model, X: Any, count: int = 3) -> list[str]:
    """For each row, the columns that weighed most, as in "Sex +1.32; Age +0.417". A sparse row names its entries.

    A classifier's reasons are only the columns that speak for the class that it predicted.
    """
    parts = shares(model, X)
    if is_sparse(parts.sums):
        rows, columns, values = parts.stored()
        order = np.lexsort((-_strengths(values, parts.sides[rows]), rows))
        rank_in_row = np.arange(len(order)) - np.searchsorted(rows[order], rows[order])
        order = order[rank_in_row < count]
        rows = rows[order]
        columns = columns[order]
        values = values[order]
    else:
        dense = parts.dense()
        largest = np.argsort(-_strengths(dense, parts.sides[:, np.newaxis]), axis=1, kind="stable")[:, :count]
        rows = np.repeat(np.arange(len(dense)), largest.shape[1])
        columns = largest.ravel()
        values = dense[rows, columns]
    reasons: list[list[str]] = [[] for _ in parts.bias]
    kept = _strengths(values, parts.sides[rows]) > 0
    for row, column, value in zip(rows[kept].tolist(), columns[kept].tolist(), values[kept].tolist(), strict=True):
        share = f"{value:+.3g}" if abs(value) < 999 else f"{value:+.0f}"  # Never with an exponent when large.
        reasons[row].append(f"{parts.names[column]} {share}")
    return ["; ".join(row) for row in reasons]


def _strengths(shares: Floats, sides: Array) -> Floats:
    return np.where(sides, sides * shares, np.abs(shares))


def _sides(model: Model, scores: Floats) -> Array:
    if not model.classifies:
        return np.zeros(len(scores))
    return np.ones(len(scores)) if model.n_outputs > 1 else np.where(model.choose(scores), 1.0, -1.0)


def shares(model: Model, X: Any, label: Any = None) -> Shares:
    """What `explain` gives, without pandas and without a dense copy of a sparse table."""
    _check(model, X)
    rows = as_rows(model.encode(X), any_order=True)
    encoding = model.encoding_
    scores = model.encoded_scores(rows)
    outputs = _outputs(model, scores, label)
    parameters = model.parameters()
    weights = parameters[:, : model.n_encoded]
    biases = parameters[:, -1]
    names = list(encoding.inputs) if encoding else [f"x{place}" for place in range(model.n_encoded)]
    owners = np.arange(model.n_encoded)
    if encoding:
        places = {name: place for place, name in enumerate(names)}
        owners = np.array([places[name] for name in encoding.columns])[encoding.owners()]
    means = np.zeros(model.n_encoded) if model.means_ is None else model.means_
    usual = np.array([np.bincount(owners, neuron * means, len(names)) for neuron in weights], np.float64)
    sums = _sums(rows, weights, outputs, owners, len(names), sparse=encoding is None or encoding.is_plain)
    bias = (biases + usual.sum(axis=1))[outputs]
    found = Shares(names, sums, usual, outputs, bias, _sides(model, scores))
    if model.curves_:
        return _with_curves(found, model.curves_, parameters, rows, owners)
    if model.units_ is not None:
        of_units, on_mean_row = unit_shares(model.units_, parameters[:, model.n_encoded : -1], rows, outputs, means)
        rest = scores[np.arange(len(scores)), outputs] - biases[outputs] - np.asarray(sums.sum(axis=1)).ravel()
        # The model works in float32. Its rounding goes to the largest share, so that the sum is the very score.
        rounding = rest - on_mean_row[outputs] - of_units.sum(axis=1)
        of_units[np.arange(len(scores)), np.abs(of_units).argmax(axis=1)] += rounding
        return _added(found, of_units, owners[model.units_.columns])._replace(bias=bias + on_mean_row[outputs])
    return found


def _added(found: Shares, shares: Floats, columns: Array) -> Shares:
    """With each column of `shares` added to one of the `columns`."""
    from scipy.sparse import csr_array

    gather = csr_array((np.ones(len(columns)), (np.arange(len(columns)), columns)), (len(columns), len(found.names)))
    return found._replace(sums=found.sums + (csr_array(shares) if is_sparse(found.sums) else shares) @ gather)


def _with_curves(found: Shares, curves: Curves, parameters: Floats, rows: Any, owners: Array) -> Shares:
    """A curve adds to its column's share, and a pair has its own. Both average 0 over the training rows."""
    n_rows = len(found.outputs)
    by_table = curves.shares(parameters, as_rows(rows))[:, found.outputs, np.arange(n_rows)]
    sums = np.array(as_dense(found.sums), np.float64)
    pairs = []
    for place, table in enumerate(curves.tables):
        if len(table.axes) == 1:
            sums[:, owners[curves.axes_of(table)[0].features[0]]] += by_table[place]
        else:
            pairs.append(place)
    return found._replace(sums=sums).beside(
        [curves.name_of(curves.tables[place]) for place in pairs], by_table[pairs].T
    )


def _sums(rows: Any, weights: Floats, outputs: Array, owners: Array, n_columns: int, *, sparse: bool) -> Any:
    """For each row and column, the sum of the weighted features whose `owners` is that column."""
    n_rows = rows.shape[0]
    if not isinstance(rows, Csr):
        products = rows * _by_row(weights, outputs)
        if np.array_equal(owners, np.arange(n_columns)):
            return products
        if (np.diff(owners) < 0).any():  # Each column's features must lie side by side to be summed.
            order = np.argsort(owners, kind="stable")
            owners = owners[order]
            products = products[:, order]
        sums = np.zeros((n_rows, n_columns), order="F")
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        sums[:, owners[starts]] = np.add.reduceat(products, starts, axis=1)
        return sums
    from scipy.sparse import coo_array

    entries = rows.to_scipy().tocoo()
    products = entries.data * weights[outputs[entries.row], entries.col]
    matrix = coo_array((products, (entries.row, owners[entries.col])), shape=(n_rows, n_columns))
    return matrix if sparse else matrix.toarray()


def _by_row(values: Floats, outputs: Array) -> Floats:
    """Each row's output's values. With one output they broadcast, which saves a copy for each row."""
    return values if len(values) == 1 else values.take(outputs, axis=0)


def _outputs(model: Model, scores: Floats, label: Any) -> Array:
    """Which of the model's scores to explain in each row."""
    if label is None:
        return np.asarray(scores.argmax(axis=1)) if model.n_outputs > 1 else np.zeros(len(scores), np.intp)
    if model.n_outputs == 1:
        raise SettingError(f"label must be None, as this model has one score, not {label!r}.")
    classes = model.classes_.tolist()
    if label not in classes:
        raise SettingError(f"label must be one of {classes}, not {label!r}.")
    return np.full(len(scores), classes.index(label))


def _check(model: object, X: Any) -> None:
    if not isinstance(model, Model):
        raise SettingError(f"explain takes one of Rosenblatt's estimators, then rows, not {type(model).__name__}.")
    model.check_usable()
    if not model.is_linear and model.units_ is None and model.curves_ is None:
        raise SettingError("This model weighs kept rows and not columns, so a score has no share for each column.")
    if is_dask(X):
        raise DataError("explain takes rows in memory. Compute those that you want explained first.")


def _unused(name: str, names: list[str]) -> str:
    """The name, in as many brackets as it takes to differ from all the `names`."""
    return _unused(f"({name})", names) if name in names else name
