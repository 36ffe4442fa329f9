"""From a model's features to its output. Each function here pickles, so that it can run on a cluster."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats, is_dask
from rosenblatt.core.neuron import Tie, choose_class
from rosenblatt.data.scoring import Finish, linear_output
from rosenblatt.kernels.rows import Rows, as_rows

Scorer = Callable[..., Array]
"""From checked rows, a `Finish`, a number of threads and the columns' names to the output."""


def output_of(
    features: Any,
    scorer: Scorer,
    finish: Finish,
    check_width: Callable[[int], None],
    *,
    n_outputs: int,
    n_jobs: int | None,
    names: Any,
) -> Any:
    """`finish` of the scores: an array for rows in memory, and a lazy collection for Dask's."""
    if is_dask(features):
        from rosenblatt.data.dask.blocks import width_of
        from rosenblatt.data.dask.outputs import lazy_output

        check_width(width_of(features))
        return lazy_output(features, scorer, finish, n_outputs)
    rows = as_rows(features, any_order=True)
    check_width(rows.shape[1])
    return scorer(rows, finish, n_jobs, names)


def weighted_sums(
    weights: Floats, biases: Floats, rows: Rows, finish: Finish, n_jobs: int | None = 1, names: Any = None
) -> Array:
    """The `Scorer` of a model with no units, once it is given the weights and biases."""
    return linear_output(rows, weights, biases, finish, n_jobs, names)


def plain_scores(scores: Floats) -> Floats:
    """One neuron's scores as a vector, and several neurons' as they are."""
    return scores[:, 0] if scores.shape[1] == 1 else scores


def choose_at(threshold: float, tie: Tie, scores: Floats) -> Array:
    """Each row's class number, where the later of two classes begins at the `threshold`."""
    return choose_class(scores - threshold, tie)


def labels(classes: Array, choose: Callable[[Floats], Array], scores: Floats) -> Array:
    """Each row's label."""
    return np.asarray(classes.take(choose(scores)))


def log_probabilities(scores: Floats) -> Floats:
    """The log-softmax of the scores. A single score is the later class's, against 0 for the earlier."""
    if scores.shape[1] == 1:
        scores = np.hstack([np.zeros_like(scores), scores])
    scores = scores - scores.max(axis=1, keepdims=True)
    return np.asarray(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))
