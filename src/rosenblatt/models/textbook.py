"""The textbook rule in slow motion, for reading."""

from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from rosenblatt.core.arrays import is_tensor, to_numpy
from rosenblatt.core.errors import DataError
from rosenblatt.core.neuron import Tie, fires
from rosenblatt.core.settings import check_choice, check_number
from rosenblatt.data.inputs import classification_data, starting_parameters
from rosenblatt.kernels.operations import Order
from rosenblatt.kernels.perceptron import run_epoch
from rosenblatt.kernels.rows import check_finite
from rosenblatt.kernels.state import tie_code
from rosenblatt.models.perceptron import PerceptronModel
from rosenblatt.solvers.epochs.state import RowState

if TYPE_CHECKING:
    import pandas as pd

_MOST_TRACE_CELLS = 50_000_000


def perceptron_step(
    x: Any, y: Any, w: Any, b: Any, learning_rate: float = 1.0, tie: Tie = "negative"
) -> tuple[Any, Any]:
    """One update for the row `x` with target `y`, 0 or 1. It gives a new `(w, b)`; tensors stay tensors.

    >>> w, b = perceptron_step([1, -1], 1, [0, 0], 0)
    >>> w.tolist(), b
    ([1.0, -1.0], 1.0)
    """
    check_choice("tie", tie, get_args(Tie))
    check_number("learning_rate", learning_rate)
    target = to_numpy(y).ravel().tolist()
    if target not in ([0], [1]):
        raise DataError(f"The target must be 0 or 1, not {y!r}.")
    if like := [given for given in (w, x) if is_tensor(given)]:
        template = like[0] if like[0].is_floating_point() else like[0].float()
        x, w = (given.to(template) if is_tensor(given) else template.new_tensor(given) for given in (x, w))
    else:
        x = np.asarray(x, dtype=np.float64)
        w = np.asarray(w, dtype=np.float64)
    if x.ndim != 1 or x.shape != w.shape:
        raise DataError(f"x and w must be 1-D and of one length, not {tuple(x.shape)} and {tuple(w.shape)}.")
    score = float(to_numpy(x @ w + b).item())
    if not np.isfinite(score):
        raise DataError("x, w or b holds NaN or infinity.")
    output = 1 - target[0] if score == 0 and tie == "mistake" else fires(score, tie)
    step = learning_rate * (float(target[0]) - output)
    return w + step * x, b + step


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

    Targets and outputs are 1 for the later class in sorted order. Epochs count from 1, and rows from 0.
    Without `fit_intercept` the bias stays 0, as the convergence theorem is usually stated. Starting weights, as
    `fit` takes them, let it follow a later part of a run.

    >>> trace([[2.0], [-1.0]], [1, 0], max_iter=1)[["row", "score", "output", "target", "w0_after"]]
       row  score  output  target  w0_after
    0    0    0.0       1       1       0.0
    1    1    0.0       1       0       1.0
    """
    import pandas as pd

    PerceptronModel(
        learning_rate=learning_rate, max_iter=max_iter, tie=tie, fit_intercept=fit_intercept
    ).check_settings()
    data = classification_data(X, y, None, 1, None)
    part = data.parts.local
    (n_rows, width) = data.parts.shape
    if part is None or len(data.classes) != 2:
        raise DataError("trace follows one neuron, so it needs two classes, on rows in memory.")
    check_finite(part.X, data.names)
    start = starting_parameters(coef_init, intercept_init, (1, width))
    state = RowState.starting_at(np.zeros((1, width + 1)) if start is None else start, averaged=False)
    rule = state.live.rule
    tally = state.live.tally
    rule.rate = learning_rate
    rule.tie = tie_code(tie, 1)
    rule.fit_intercept = fit_intercept
    visits = []
    path = [state.running()[0]]
    for epoch in range(1, max_iter + 1):
        if epoch * n_rows * (2 * width + 8) > _MOST_TRACE_CELLS:
            raise DataError(f"The trace would pass {_MOST_TRACE_CELLS:,} cells. Give it fewer rows or epochs.")
        for row, target in enumerate(part.y.tolist()):
            tally.mistakes = 0
            tally.checksum = 0.0
            run_epoch(*part, Order.between(row, row + 1), state.live)
            mistake = bool(tally.mistakes)
            lead = tally.checksum
            visits.append((epoch, row, lead * (2 * target - 1) + 0.0, target ^ mistake, target, mistake))
            path.append(state.running()[0] if mistake else path[-1])
        if not any(visit[-1] for visit in visits[-n_rows:]):
            break
    names = [*(f"w{index}" for index in range(width)), "bias"]
    weights = np.array(path)
    return pd.DataFrame(visits, columns=["epoch", "row", "score", "output", "target", "mistake"]).join(
        [
            pd.DataFrame(values, columns=[f"{name}_{when}" for name in names])
            for when, values in (("before", weights[:-1]), ("after", weights[1:]))
        ]
    )
