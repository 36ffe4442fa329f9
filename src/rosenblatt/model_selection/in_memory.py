"""Cross-validation of rows in memory."""

import inspect
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats, is_sparse
from rosenblatt.core.threads import on_threads
from rosenblatt.core.wording import counted
from rosenblatt.data.checks import check_length, finite_column, row_weights
from rosenblatt.data.folds import FOLDS, Masks, Splitter
from rosenblatt.data.labels import encode_labels
from rosenblatt.data.lazy import count_rows
from rosenblatt.io.frame import Frame, take_rows
from rosenblatt.model_selection import splits
from rosenblatt.model_selection.forward import Past, with_past_baseline
from rosenblatt.model_selection.leaks.copies import copied_rows
from rosenblatt.model_selection.leaks.sample import Sample
from rosenblatt.model_selection.outcomes import HeldOut, Outcomes, outcomes_of, take_optional, with_same_classes
from rosenblatt.model_selection.protocol import OurModel, is_ours
from rosenblatt.model_selection.splits import NothingHeldOutError, Request
from rosenblatt.preprocessing import learn_and_transform

ROWS_FOR_ONE_SPLIT = 50_000
"""From here on, one fifth of the rows tells an accuracy to within half a point."""
_VALUES_FOR_ONE_SPLIT = 5_000_000
"""A table with more values than this is split once from a tenth as many rows on."""
_VALUES_FOR_THREADS = 250_000
"""With fewer, starting threads takes longer than it saves."""


class _Rows(NamedTuple):
    """The table that each fold takes its rows from."""

    X: Any
    targets: Array
    """As the clones are given them: values, labels or class numbers."""
    classes: Array | None
    codes: Array | None
    """Each row's class number."""
    weights: Floats | None


class _Splits(NamedTuple):
    masks: list[Masks]
    groups: Array | None
    """Each row's group, or which rows are copies of each other."""
    groups_to_fit: Array | None
    """The final model is not told of copies, so its clones are not."""
    time: Floats | None
    notes: list[str]


def hold_out(model: Any, X: Any, y: Any, request: Request, sample_weight: Any) -> HeldOut:
    """Split the rows, and fit and test a clone on each fold, on threads if the table is large."""
    rows = _checked_rows(model, X, y, sample_weight)
    n_rows = len(rows.targets)
    n_values = _count_values(X, n_rows)
    once = request.folds is None and _is_large(n_rows, n_values)
    split = _without_untrainable(_split(rows, request, once=once), rows)
    n_jobs = model.n_jobs if is_ours(model) and n_values >= _VALUES_FOR_THREADS else 1
    results = on_threads(lambda masks: _run_fold(model, rows, split, masks), split.masks, n_jobs)
    outcomes, models = zip(*results, strict=True)
    folds = with_same_classes(outcomes)
    if split.time is None:
        return HeldOut(folds, list(models), X, split.notes)
    folds, guess = with_past_baseline(folds, [_past(rows, split.time, masks.train) for masks in split.masks])
    return HeldOut(folds, list(models), X, split.notes, guess)


def _past(rows: _Rows, time: Floats, train: Array) -> Past:
    weights = np.ones(len(time)) if rows.weights is None else rows.weights
    known = train & (weights > 0)
    targets = rows.targets if rows.classes is None or rows.codes is None else rows.classes.take(rows.codes)
    return Past(targets[known], time[known], weights[known])


def _count_values(X: Any, n_rows: int) -> int:
    if isinstance(X, Frame):
        return n_rows * len(X.names)
    return int(X.nnz) if is_sparse(X) else math.prod(getattr(X, "shape", [n_rows]))


def _is_large(n_rows: int, n_values: int) -> bool:
    return n_rows >= ROWS_FOR_ONE_SPLIT or (n_values > _VALUES_FOR_ONE_SPLIT and n_rows >= ROWS_FOR_ONE_SPLIT / 10)


def classifies(model: Any) -> bool:
    """Whether one of Rosenblatt's models or of scikit-learn's predicts classes."""
    return model.classifies if is_ours(model) else bool(model.__sklearn_tags__().estimator_type == "classifier")


def _checked_rows(model: Any, X: Any, y: Any, sample_weight: Any) -> _Rows:
    n_rows = count_rows(X)
    ours = is_ours(model)
    if classifies(model):
        classes, codes = encode_labels(y)
        check_length("y", codes, n_rows)
        # Class numbers are quicker to train on, but class weights go by label.
        targets = codes if ours and not isinstance(model.class_weight, Mapping) else classes.take(codes)
    else:
        classes = None
        codes = None
        targets = finite_column(y, "y", n_rows)
    weights = None if sample_weight is None else row_weights(sample_weight, n_rows)
    return _Rows(X, targets, classes, codes, weights)


def _run_fold(model: Any, rows: _Rows, split: _Splits, masks: Masks) -> tuple[Outcomes, Any]:
    """The outcomes on a fold's test rows, and the clone that was fitted on its training rows."""
    test = np.flatnonzero(masks.test)
    if _can_fit_in_place(model, rows.X):
        fitted, features = _fit_in_place(model, rows, split.groups_to_fit, masks.train)
        outcomes = outcomes_of(fitted.on_features(), take_rows(features, test), rows.targets[test])
    else:
        fitted = _fit_on_copy(model, rows, split.groups_to_fit, masks.train)
        outcomes = outcomes_of(fitted, take_rows(rows.X, test), rows.targets[test])
    if rows.classes is not None and rows.targets is rows.codes:  # The clone knows the classes by number only.
        outcomes = outcomes._replace(classes=rows.classes[outcomes.classes])
    outcomes = outcomes._replace(
        group=take_optional(split.groups, test),
        weight=take_optional(rows.weights, test),
        time=take_optional(split.time, test),
    )
    return outcomes, fitted


def _can_fit_in_place(model: Any, X: Any) -> bool:
    return is_ours(model) and (isinstance(X, Frame) or (not model.choices().names_columns and hasattr(X, "dtype")))


def _fit_in_place(model: OurModel, rows: _Rows, groups: Array | None, train: Array) -> tuple[Any, Any]:
    """A fitted clone, and all the rows' features. A weight of zero hides a row from the encoders and from training."""
    weights = train if rows.weights is None else np.where(train, rows.weights, 0)
    if not isinstance(rows.X, Frame):
        fitted = fit_by_groups(model.clone_for_fold(), rows.X, rows.targets, groups, weights)
        return fitted, rows.X if fitted.encoding_ is None else fitted.encode(rows.X)
    encoded = learn_and_transform(rows.X, model.choices(), weights, fold=True, n_jobs=model.n_jobs)
    return fit_by_groups(model.clone_for_fold(), encoded, rows.targets, groups, weights), encoded.features


def _fit_on_copy(model: Any, rows: _Rows, groups: Array | None, train: Array) -> Any:
    """A clone that was fitted on a copy of the training rows."""
    if is_ours(model):
        clone = model.clone_for_fold()
    else:
        from sklearn import base

        clone = base.clone(model)
    chosen = np.flatnonzero(train)
    X = take_rows(rows.X, chosen)
    weights = take_optional(rows.weights, chosen)
    return fit_by_groups(clone, X, rows.targets[chosen], take_optional(groups, chosen), weights)


def fit_by_groups(model: Any, X: Any, y: Any, groups: Array | None, sample_weight: Array | None = None) -> Any:
    """Fit the model. One that cross-validates its penalty is told which rows belong together."""
    options = {} if sample_weight is None else {"sample_weight": sample_weight}
    if groups is not None and "groups" in inspect.signature(model.fit).parameters:
        options["groups"] = groups
    return model.fit(X, y, **options)


def groups_of(request: Request, n_rows: int) -> tuple[list[str], Array | None]:
    """The columns that group the rows, and each row's group."""
    if not request.groups:
        return [], None
    columns = {name: splits.group_numbers(splits.as_cells(cells, name)) for name, cells in request.groups.items()}
    for name, numbers in columns.items():
        check_length(name, numbers, n_rows)
    return splits.linked_groups(columns, request.folds or FOLDS)


def _split(rows: _Rows, request: Request, *, once: bool) -> _Splits:
    n_rows = len(rows.targets)
    y = rows.targets if rows.codes is None else rows.codes
    names, named_groups = groups_of(request, n_rows)
    groups = named_groups
    if request.groups is None and not request.time:
        groups = copied_rows(request.sample or Sample.of(rows.X, y, classifies=rows.codes is not None, types={}), y)
    n_groups = n_rows if groups is None else int(groups.max()) + 1
    notes = []
    if names:
        notes.append(splits.group_note(names, n_groups))
    elif groups is not None:
        notes.append(splits.copies_note(n_groups, n_rows))
    time = None
    if request.time:
        ((name, cells),) = request.time.items()
        time = splits.time_values(splits.as_cells(cells, name))
        check_length(name, time, n_rows)
        notes.append(splits.time_note(name, int(np.isnan(time).sum())))
    n_folds = min(request.folds or FOLDS, n_groups)
    splitter = Splitter(n_folds, once=once, stratified=rows.codes is not None)
    masks = list(splitter.masks(y, groups, time))
    if rows.weights is not None:  # A row with no weight is not scored.
        masks = [each._replace(test=each.test & (rows.weights > 0)) for each in masks]
    return _Splits([each for each in masks if each.test.any()], groups, named_groups, time, notes)


def _without_untrainable(split: _Splits, rows: _Rows) -> _Splits:
    """Only the folds that leave enough to train on. It is an error if none does."""
    usable = [masks for masks in split.masks if _can_train(masks.train, rows)]
    notes = list(split.notes)
    if not usable:
        needs = "rows" if rows.codes is None else "rows of two classes"
        raise NothingHeldOutError(" ".join([f"No fold leaves {needs} to train on, so none can be held out.", *notes]))
    if skipped := len(split.masks) - len(usable):
        notes.append(f"Passed over {counted(skipped, 'fold')} that left too little to train on, such as one class.")
    return split._replace(masks=usable, notes=notes)


def _can_train(train: Array, rows: _Rows) -> bool:
    if rows.weights is not None:
        train = train & (rows.weights > 0)
    if rows.codes is None or not train.any():
        return bool(train.any())
    return bool((train & (rows.codes != rows.codes[train.argmax()])).any())
