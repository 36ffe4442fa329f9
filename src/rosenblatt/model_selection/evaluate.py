"""How good a model is on rows that it has not seen."""

from typing import Any

import numpy as np

from rosenblatt.core.arrays import is_dask
from rosenblatt.core.errors import SettingError
from rosenblatt.core.settings import check_count
from rosenblatt.core.wording import option
from rosenblatt.data.checks import check_some_weight, row_weights
from rosenblatt.io.any_frame import batches_of
from rosenblatt.io.written_targets import in_seconds
from rosenblatt.model_selection.checks import Checks
from rosenblatt.model_selection.fitting import column_of, repeating_identifiers
from rosenblatt.model_selection.in_memory import classifies
from rosenblatt.model_selection.leaks.sample import Sample
from rosenblatt.model_selection.metrics import Scores, scores_of
from rosenblatt.model_selection.outcomes import outcomes_of
from rosenblatt.model_selection.protocol import is_ours
from rosenblatt.model_selection.row_weights import weights_in
from rosenblatt.model_selection.scoring import favours_a_class
from rosenblatt.model_selection.splits import Request
from rosenblatt.model_selection.threshold import check_threshold
from rosenblatt.preprocessing import is_table, learn_and_transform


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    folds: int | None = 5,
    groups: Any = None,
    time: Any = None,
    *,
    weight: Any = None,
    positive: Any = None,
) -> Scores:
    """Cross-validate: predict each row by a clone of `model` that was fitted, encoders and all, without it.

    Parameters
    ----------
    model
        One of Rosenblatt's estimators or of scikit-learn's. Only its settings are used, and it is not changed.
    X
        A table or an array, in memory or in Dask.
    y
        The labels or the values to predict.
    folds
        How many parts to hold out in turn. With None, a large table has one fifth held out, once. A Dask collection
        always has just one part held out.
    groups
        A column's name, or a value a row. Rows with one value stay in one fold. By default, that is done for an
        identifier that repeats, such as `patient_id`, for copied rows, and for any column that is found to name a
        subject. False asks for plain random folds.
    time
        A column's name, or a date or number a row. Rows are then predicted from earlier rows only. By default,
        that is done if rows that are close in a column of dates share their errors.
    weight
        A column's name, or a number a row: how much each row counts, in fitting and in the scores. Such a column is
        no feature.
    positive
        Of two classes, the one that the measures are for. By default, the rarer. If it is named, the model's
        threshold is for that class too.

    Returns
    -------
    Scores
        The measures on the held-out rows, with the baseline's beside them, notes on how the rows were split,
        and any `doubts`.

    Examples
    --------
    >>> import rosenblatt as rb
    >>> scores = evaluate(rb.LogisticNeuron(), *rb.datasets.detector())
    >>> round(scores.accuracy, 2), scores.baseline.accuracy, scores.beats_baseline
    (0.98, 0.5, True)
    """
    if is_ours(model):
        model.check_settings()
        check_threshold(model)
    elif isinstance(model, type) or not hasattr(model, "__sklearn_tags__"):
        raise SettingError(f"evaluate takes an estimator, such as Perceptron(), then X and y, not {model!r:.60}.")
    check_folds(folds)
    if not classifies(model):
        y = in_seconds(y)
    request = Request(folds, {} if groups is False else _named(X, groups, "groups"), _named(X, time, "time"))
    if isinstance(weight, str):
        X, weight = _without_weights(X, weight)
    request = request._replace(is_automatic=groups is None and time is None)
    encoded = None
    if is_table(X):
        if request.is_automatic:
            request = request._replace(groups=repeating_identifiers(X, getattr(model, "features", "auto")) or None)
        if is_ours(model):
            X = batches_of(X).rows
            encoded = learn_and_transform(X, model.choices(), n_jobs=model.n_jobs)
    sample = Sample.of(X, y, classifies=classifies(model), types=encoded.encoding.types if encoded else {})
    return Checks(model, X, y, weight, encoded, sample, positive).run(request).scores


def _without_weights(X: Any, name: str) -> tuple[Any, Any]:
    """The table's other columns, and the weights."""
    column_of(X, name)
    batches = batches_of(X)
    return batches.select([other for other in batches.names if other != name]).table, weights_in(batches, name)


def check_folds(folds: Any, *, or_none: bool = False) -> None:
    """Raise unless `folds` is None or a count of 2 or more. With `or_none`, 0 asks for no folds."""
    if folds is None or (or_none and folds == 0):
        return
    if isinstance(folds, int) and folds < 2:
        allowed = "0, or 2 or more" if or_none else "2 or more"
        raise SettingError(f"{option('folds')} must be {allowed}, not {folds}.")
    check_count("folds", folds)


def scores_on(model: Any, X: Any, y: Any, n_rows: int = 0, weights: Any = None) -> Scores:
    """A fitted model's scores on these rows, or on their features. A Dask collection needs its `n_rows`."""
    if is_dask(X):
        from rosenblatt.model_selection.dask import outcomes_on

        outcomes = outcomes_on(model, X, y, n_rows, weights)
    else:
        outcomes = outcomes_of(model, X, y)
        if weights is not None:
            weights = row_weights(weights, len(outcomes.actual))
            check_some_weight(weights.any())
            outcomes = outcomes._replace(weight=weights).take(np.flatnonzero(weights))
    positive = getattr(model, "context_", {}).get("positive")  # As `train` left it, so that all its scores compare.
    return scores_of(
        [outcomes], balanced=favours_a_class(model), loss=getattr(model, "deviance", None), positive=positive
    )


def _named(X: Any, argument: Any, name: str) -> dict[str, Any] | None:
    """The `groups` or `time` argument as a `Request` holds it."""
    if argument is None:
        return None
    if isinstance(argument, str):
        return {argument: column_of(X, argument)}
    if not hasattr(argument, "__len__"):
        raise SettingError(f"{name} takes a column's name or a value for each row, not {argument!r}.")
    return {name: argument}
