"""What scikit-learn's feature selectors need of a model.

They take `coef_` for a weight a column, and offer no way to say that a column has several. So a model has to notice
that it is a selector that asks.
"""

import sys
from functools import reduce
from itertools import islice
from traceback import walk_stack
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Floats, is_sparse
from rosenblatt.models.base import Model


def is_within_a_selector(nearest: int | None = None) -> bool:
    """Whether the caller was called by a selector, through at most `nearest` calls."""
    if "sklearn.feature_selection" not in sys.modules:
        return False
    callers = islice(walk_stack(sys._getframe(2)), nearest)
    return any(frame.f_globals.get("__name__", "").startswith("sklearn.feature_selection") for frame, _ in callers)


def with_gaps_as_a_frame(X: Any) -> Any:
    """An array with NaN as a frame. RFE turns a frame into an array, in which an empty cell would be an error."""
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind == "f" and np.isnan(X).any():
        import pandas as pd

        return pd.DataFrame(X)
    return X


def has_a_weight_a_column(model: Model) -> bool:
    """Whether `coef_` is what a selector takes it for."""
    encoding = model.encoding_
    return (
        model.units_ is None
        and model.curves_ is None
        and (encoding is None or (encoding.is_plain and not encoding.left_out))
    )


def spreads_of(features: Any) -> Floats:
    """Each feature's standard deviation."""
    if not is_sparse(features):
        return np.asarray(np.std(np.asarray(features), axis=0, dtype=np.float64))
    means = np.ravel(features.mean(axis=0))
    return np.asarray(np.sqrt((np.ravel(features.power(2).mean(axis=0)) - means**2).clip(0)))


def column_weights(model: Model, spreads: Floats | None) -> Floats:
    """For each output and input column, the length of the column's weights, each times its feature's spread.

    An association unit's weight is shared among the features that are its inputs, and so is the variance of a
    curve or a pair.
    """
    of_features, of_units = np.hsplit(model.parameters()[:, :-1] ** 2, [model.n_encoded])
    squares = of_features if spreads is None else of_features * spreads**2
    units = model.units_
    if units:
        fan_ins = units.inputs.fan_ins
        features = units.columns[units.inputs.sources]
        for output, unit_squares in enumerate(of_units):
            squares[output] += np.bincount(features, np.repeat(unit_squares / fan_ins, fan_ins), model.n_encoded)
    if curves := model.curves_:
        for table, values in zip(curves.tables, curves.values(model.parameters()), strict=True):
            axes = curves.axes_of(table)
            shares = np.ravel(reduce(np.kron, [np.array(axis.shares) for axis in axes]))
            variances = values.reshape(len(values), -1) ** 2 @ shares
            for axis in axes:
                squares[:, axis.features[0]] += variances / len(axes)
    encoding = model.encoding_
    if encoding:
        places = {name: place for place, name in enumerate(encoding.inputs)}
        column_of_feature = np.array([places[name] for name in encoding.columns])[encoding.owners()]
        squares = np.array([np.bincount(column_of_feature, of_output, len(places)) for of_output in squares])
    return np.asarray(np.sqrt(squares))
