"""The textbook rule in slow motion, for reading."""

from typing import TYPE_CHECKING, Any, NamedTuple, get_args

import numpy as np

from rosenblatt.core.arrays import Floats, is_tensor, to_numpy
from rosenblatt.core.errors import DataError
from rosenblatt.core.neuron import Tie, fires
from rosenblatt.core.settings import check_choice, check_number
from rosenblatt.data.inputs import classification_data, starting_parameters
from rosenblatt.data.parts import Part
from rosenblatt.kernels.operations import Order
from rosenblatt.kernels.perceptron import run_epoch
from rosenblatt.kernels.rows import check_finite
from rosenblatt.kernels.state import tie_code
from rosenblatt.models.perceptron import PerceptronModel
from rosenblatt.solvers.epochs.state import RowState

if TYPE_CHECKING:
    import pandas as pd

# A larger trace would fill memory.
_MOST_TRACE_CELLS = 50_000_000


def perceptron_step(
    x: Any, y: Any, w: Any, b: Any, learning_rate: float = 1.0, tie: Tie = "negative"
) -> tuple[Any, Any]:
    """One step of the perceptron rule, on one row.

    Parameters
    ----------
    x, y
        The row, and its target: 0 or 1.
    w, b
        The weights and the bias before the step. They are not changed.
    learning_rate
        Multiplies the update.
    tie
        What a score of exactly 0 means: "positive", "negative", or a "mistake" for either class.

    Returns
    -------
    w, b
        The weights and the bias after the step. Tensors stay tensors.

    Examples
    --------
    >>> w, b = perceptron_step([1, -1], 1, [0, 0], 0)
    >>> w.tolist(), b
    ([1.0, -1.0], 1.0)
    """
    check_choice("tie", tie, get_args(Tie))
    check_number("learning_rate", learning_rate)
    target = to_numpy(y).ravel().tolist()
    if target not in ([0], [1]):
        raise DataError(f"The target must be 0 or 1, not {y!r}.")
    x, w = _of_one_type(x, w)
    if x.ndim != 1 or x.shape != w.shape:
        raise DataError(f"x and w must be 1-D and of one length, not {tuple(x.shape)} and {tuple(w.shape)}.")
    score = float(to_numpy(x @ w + b).item())
    if not np.isfinite(score):
        raise DataError("x, w or b holds NaN or infinity.")
    output = 1 - target[0] if score == 0 and tie == "mistake" else fires(score, tie)
    step = learning_rate * (float(target[0]) - output)
    return w + step * x, b + step


def _of_one_type(x: Any, w: Any) -> tuple[Any, Any]:
    """Both as arrays of floats or, if either is a tensor, both as tensors like it."""
    if not (is_tensor(w) or is_tensor(x)):
        return np.asarray(x, dtype=np.float64), np.asarray(w, dtype=np.float64)
    template = w if is_tensor(w) else x
    if not template.is_floating_point():
        template = template.float()

    def converted(values: Any) -> Any:
        return values.to(template) if is_tensor(values) else template.new_tensor(values)

    return converted(x), converted(w)


def trace(
    X: Any,
    y: Any,
    learning_rate: float = 1.0,
    max_iter: int = 50,
    tie: Tie = "positive",
    *,
    fit_intercept: bool = True,
    coef_init: Any = None,
    intercept_init: Any = None,
) -> "pd.DataFrame":
    """`Perceptron.textbook` on two classes, as a frame with a line for each visit to a row.

    Parameters
    ----------
    X, y
        Rows of numbers, and their labels.
    learning_rate, max_iter, tie
        As for `Perceptron`.
    fit_intercept
        Learn a bias. Without it the bias stays 0, as the convergence theorem is usually stated.
    coef_init, intercept_init
        Starting weights, as `fit` takes them. They let it follow a later part of a run.

    Returns
    -------
    pandas.DataFrame
        Each visit's `epoch`, `row`, `score`, `output`, `target` and `mistake`, and the weights before and after it.
        Targets and outputs are 1 for the later class in sorted order. Epochs count from 1, and rows from 0.

    Examples
    --------
    >>> trace([[2.0], [-1.0]], [1, 0], max_iter=1)[["row", "score", "output", "target", "w0_after"]]
       row  score  output  target  w0_after
    0    0    0.0       1       1       0.0
    1    1    0.0       1       0       1.0
    """
    PerceptronModel(
        learning_rate=learning_rate, max_iter=max_iter, tie=tie, fit_intercept=fit_intercept
    ).check_settings()
    data = classification_data(X, y, None, 1, None)
    part = data.parts.local
    width = data.parts.shape[1]
    if part is None or len(data.classes) != 2:
        raise DataError("trace follows one neuron, so it needs two classes, on rows in memory.")
    check_finite(part.X, data.names)
    start = starting_parameters(coef_init, intercept_init, (1, width))
    state = RowState.starting_at(np.zeros((1, width + 1)) if start is None else start, averaged=False)
    rule = state.live.rule
    rule.rate = learning_rate
    rule.tie = tie_code(tie, 1)
    rule.fit_intercept = fit_intercept
    return _as_frame(*_follow(part, state, max_iter))


class _Visit(NamedTuple):
    epoch: int
    row: int
    score: float
    output: int
    target: int
    mistake: bool


def _follow(part: Part, state: RowState, max_iter: int) -> tuple[list[_Visit], Floats]:
    """Run the rule a row at a time. Give each visit, and the weights at the start and after each visit."""
    n_rows = len(part.y)
    tally = state.live.tally
    visits = []
    weights = [state.running()[0]]
    for epoch in range(1, max_iter + 1):
        if epoch * n_rows * (2 * state.n_features + 8) > _MOST_TRACE_CELLS:
            raise DataError(f"The trace would pass {_MOST_TRACE_CELLS:,} cells. Give it fewer rows or epochs.")
        for row, target in enumerate(part.y.tolist()):
            tally.mistakes = 0
            tally.checksum = 0.0
            run_epoch(*part, Order.between(row, row + 1), state.live)
            mistake = bool(tally.mistakes)
            margin = tally.checksum  # The kernel sums the margins, and there is just this one.
            score = (margin if target else -margin) + 0.0  # Adding 0.0 turns -0.0 into 0.0.
            output = 1 - target if mistake else target
            visits.append(_Visit(epoch, row, score, output, target, mistake))
            weights.append(state.running()[0] if mistake else weights[-1])
        if not any(visit.mistake for visit in visits[-n_rows:]):
            break
    return visits, np.array(weights)


def _as_frame(visits: list[_Visit], weights: Floats) -> "pd.DataFrame":
    import pandas as pd

    names = [*(f"w{index}" for index in range(weights.shape[1] - 1)), "bias"]
    before = pd.DataFrame(weights[:-1], columns=[f"{name}_before" for name in names])
    after = pd.DataFrame(weights[1:], columns=[f"{name}_after" for name in names])
    return pd.DataFrame(visits).join([before, after])
