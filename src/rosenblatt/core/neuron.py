"""One neuron: weights, a bias and an activation."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from rosenblatt.core.arrays import Array, Floats, checked_sparse, is_sparse, is_tensor, to_numpy
from rosenblatt.core.errors import DataError, SettingError
from rosenblatt.core.settings import check_choice

Activation = Literal["identity", "sigmoid", "step"]
Tie = Literal["positive", "negative", "mistake"]


def fires(score: Any, tie: Tie) -> Any:
    """The step activation as truth values, for a number, an array or a tensor."""
    return score >= 0 if tie == "positive" else score > 0


def choose_class(scores: Floats, tie: Tie) -> Array:
    """Each row's class number, from scores of shape (rows, outputs). Among several outputs the first best wins."""
    return np.asarray(fires(scores[:, 0], tie).view(np.uint8) if scores.shape[1] == 1 else scores.argmax(axis=1))


def sigmoid(score: Any) -> Floats:
    """The logistic function, accurate at any score."""
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-score)))


def probabilities(scores: Floats) -> Floats:
    """Each class's probability, from scores of shape (rows, outputs): the sigmoid of one, or softmax of several."""
    if scores.shape[1] == 1:
        return sigmoid(np.hstack([-scores, scores]))
    shares = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


@dataclass(frozen=True, eq=False, init=False)
class Neuron:
    """One neuron with given weights. It computes `activation(weights . x + bias)`.

    Parameters
    ----------
    weights
        One for each input: a list, an array or a tensor.
    bias
        The number added to the weighted sum.
    activation
        "identity", "sigmoid", or "step", which gives 0 or 1.
    tie
        What a step gives at a score of exactly 0: 1 with "positive", and otherwise 0.

    Examples
    --------
    >>> Neuron([1.0]).predict([100, -1, 0.1]).tolist()
    [100.0, -1.0, 0.1]
    >>> Neuron([1, 1], bias=-1.5, activation="step").predict([[0, 1], [1, 1]]).tolist()
    [0, 1]
    """

    weights: Floats
    bias: float
    activation: Activation
    tie: Tie

    def __init__(
        self, weights: Any, bias: Any = 0.0, activation: Activation = "identity", tie: Tie = "positive"
    ) -> None:
        check_choice("activation", activation, get_args(Activation))
        check_choice("tie", tie, get_args(Tie))
        vector = np.atleast_1d(to_numpy(weights).astype(np.float64).squeeze())
        offset = to_numpy(bias).astype(np.float64)
        if vector.ndim != 1 or offset.size != 1:
            raise SettingError("A neuron has one row of weights and one bias.")
        if not np.isfinite(np.append(vector, offset)).all():
            raise SettingError("A neuron's weights and bias must be finite numbers.")
        vars(self).update(weights=vector, bias=offset.item(), activation=activation, tie=tie)

    def decision_function(self, X: Any) -> Any:
        """Each row's score, which is its weighted sum plus the bias.

        Parameters
        ----------
        X
            The rows. A 1-D `X` is one row or, for a neuron with one weight, a column.

        Returns
        -------
        numpy.ndarray
            A score for each row.

        Examples
        --------
        >>> Neuron([2, 1], bias=-1).decision_function([[1, 1], [0, 0]]).tolist()
        [2.0, -1.0]
        """
        rows = checked_sparse(X) if is_sparse(X) else to_numpy(X).astype(np.float64, copy=False)
        if len(self.weights) == 1 and rows.ndim < 2:
            rows = rows[..., np.newaxis]
        if rows.shape[-1:] != self.weights.shape:
            raise DataError(f"The neuron has {len(self.weights)} weights, but X has the shape {rows.shape}.")
        with np.errstate(invalid="ignore"):
            scores = rows @ self.weights + self.bias
        if not np.isfinite(scores).all():
            raise DataError(f"Row {np.argmin(np.isfinite(scores))} of X holds NaN or infinity.")
        return scores

    def predict(self, X: Any) -> Any:
        """Each row's output, which is the activation of its score.

        Parameters
        ----------
        X
            The rows. A 1-D `X` is one row or, for a neuron with one weight, a column.

        Returns
        -------
        numpy.ndarray
            An output for each row. A tensor gives a tensor, on the same device.

        Examples
        --------
        >>> Neuron([1], activation="sigmoid").predict([0]).tolist()
        [0.5]
        """
        output = self.decision_function(X)
        if self.activation == "step":
            output = fires(output, self.tie).astype(np.int64)
        elif self.activation == "sigmoid":
            output = sigmoid(output)
        if is_tensor(X):
            return (X if X.is_floating_point() else X.float()).new_tensor(output)
        return output
