"""The answer that descent on squared error is after."""

from typing import Any

from rosenblatt.core.neuron import Neuron
from rosenblatt.data.inputs import regression_data
from rosenblatt.kernels.losses import SquaredError
from rosenblatt.solvers.minimise import minimise
from rosenblatt.solvers.objective import Objective


def least_squares(X: Any, y: Any, sample_weight: Any = None) -> Neuron:
    """The neuron with the lowest squared error.

    Parameters
    ----------
    X
        Rows of numbers, in memory or in Dask.
    y
        A number for each row.
    sample_weight
        A weight for each row, or None for equal ones.

    Returns
    -------
    Neuron
        The weights and the bias.

    Examples
    --------
    >>> best = least_squares([[0], [1], [2]], [1, 3, 5])
    >>> best.weights.round(9).tolist(), round(best.bias, 9)
    ([2.0], 1.0)
    """
    parameters = minimise(Objective(regression_data(X, y, sample_weight, None).parts, SquaredError())).parameters
    return Neuron(parameters[0, :-1], parameters[0, -1])
