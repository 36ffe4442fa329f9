"""Fit a twin of a model on each fold's training rows, and predict the rest."""

import inspect
import warnings
from collections.abc import Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats, is_dask, is_sparse
from rosenblatt.core.errors import SettingError
from rosenblatt.core.threads import on_threads
from rosenblatt.core.wording import counted, listed, quoted
from rosenblatt.data.checks import check_length, finite_column, row_weights
from rosenblatt.data.folds import group_folds, random_folds
from rosenblatt.data.labels import encode_labels
from rosenblatt.io.cells import ColumnType
from rosenblatt.kernels.rows import as_matrix, as_rows
from rosenblatt.model_selection import splits
from rosenblatt.model_selection.copies import copied_rows
from rosenblatt.model_selection.outcomes import Outcomes, on_features, outcomes_of, with_same_classes
from rosenblatt.model_selection.splits import NothingHeldOutError, take_rows
from rosenblatt.preprocessing import Choices, Encoded, is_table, learn_and_transform
from rosenblatt.preprocessing.frames import Frame, names_of
from rosenblatt.preprocessing.identifiers import hint_in
from rosenblatt.preprocessing.kinds import plan_for
from rosenblatt.preprocessing.learning import sample_of

ROWS_FOR_ONE_SPLIT = 50_000
"""From here on, one fifth of the rows tells an accuracy to within half a point."""
_VALUES_FOR_ONE_SPLIT = 5_000_000
_VALUES_FOR_THREADS = 250_000


class Request(NamedTuple):
    """How to split. `groups` and `time` each map a name, for messages, to a value a row."""

    folds: int | None = None
    """None chooses by the table's size."""
    groups: Mapping[str, Any] | None = None
    """None takes any identifiers that repeat, or else any copied rows."""
    time: Mapping[str, Any] | None = None
    scratch: Path | None = None
    """A folder in which a Dask frame's features may be kept between passes."""


class HeldOut(NamedTuple):
    """Each fold's outcomes, and the model that gave them."""

    folds: list[Outcomes]
    models: list[Any]
    X: Any
    """All the rows, as those models take them."""
    notes: list[str]


def hold_out(
    model: Any, X: Any, y: Any, request: Request, sample_weight: Any = None, encoded: Encoded | None = None
) -> HeldOut:
    """`model` itself is left as it is. It may be one of scikit-learn's. `encoded` is all of `X`, if that is at hand."""
    if request.groups is None and not request.time and is_table(X) and not encoded:
        request = request._replace(groups=repeating_identifiers(X, getattr(model, "features", "auto")) or None)
    with warnings.catch_warnings(action="ignore"):  # A complaint about the run would come once for each fold.
        if is_dask(X):
            from rosenblatt.data.dask.blocks import check_indexes
            from rosenblatt.model_selection import dask

            check_indexes(X, y=y, sample_weight=sample_weight)
            return HeldOut(*dask.hold_out(*_settled(model, X, encoded), y, request, sample_weight))
        if hasattr(model, "choose"):
            model, X = _settled(model, X, encoded)
        return _in_memory(model, X, y, request, sample_weight)


def repeating_identifiers(X: Any, features: Any) -> dict[str, Any]:
    """The columns, such as a patient's number, whose rows belong together.

    Neither to ignore one, nor to make it a feature or the index, ends the leak.
    """
    choices = Choices.of(features)
    names = names_in(X)
    others = tuple(name for name in names if not hint_in(name))
    found = {}
    if hasattr(X, "index") and not is_dask(X) and any(name and hint_in(str(name)) for name in X.index.names):
        found = repeating_identifiers(X.index.to_frame(index=False, name=names_of(X.index.names)), "auto")
    if len(others) == len(names):
        return found
    texts = {name: ColumnType("text") for name in (*choices.categorical, *choices.text) if name in names}
    choices = Choices(ignore=others, types=texts | dict(choices.types))
    return found | {name: column_of(X, name) for name in plan_for(sample_of(X, choices, None), choices).groups}


def names_in(table: Any) -> list[str]:
    return Frame(table._meta if is_dask(table) else table).names


def column_of(X: Any, name: str) -> Any:
    names = names_in(X) if is_table(X) else []
    if name not in names:
        columns = f"its columns are {listed(map(quoted, names), 20)}" if names else "it is no frame"
        raise SettingError(f"X has no column called {quoted(name)}: {columns}.")
    return X[X.columns[names.index(name)]] if is_dask(X) else Frame(X)[name].chunks


def _settled(model: Any, X: Any, encoded: Encoded | None) -> tuple[Any, Any]:
    """A model that reads each column alike in every fold, and the rows in the form that is quickest to split."""
    choices = Choices.of(model.features)
    threshold = model.threshold
    changes = {"verbose": False} | ({"threshold": None} if isinstance(threshold, str) else {})  # It is chosen later.
    if is_table(X) or isinstance(X, Frame):
        X = X if is_dask(X) else Frame.of(X)  # It reads each column once, however many encodings are learned.
        encoding, features = encoded or learn_and_transform(X, choices, n_jobs=model.n_jobs)
        if not encoding.is_plain:
            return model.clone(features=encoding.settled(), **changes), X
        X = features  # Plain numbers are their own features, so the twins have no encoder to learn.
    elif choices.categorical or choices.text or choices.ignore or not hasattr(X, "shape"):
        return model.clone(**changes), X
    rows = X if is_dask(X) else as_rows(X)
    return model.clone(features="auto", **changes), as_matrix(rows)


def _in_memory(model: Any, X: Any, y: Any, request: Request, sample_weight: Any) -> HeldOut:
    ours = hasattr(model, "choose")
    n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
    table = X.table if isinstance(X, Frame) else X
    n_values = table.nnz if is_sparse(table) else int(np.prod(getattr(table, "shape", n_rows)))
    if model.classifies if ours else model.__sklearn_tags__().estimator_type == "classifier":
        classes, codes = encode_labels(y)
        check_length("y", codes, n_rows)
        # Class numbers are quicker to train on, but class weights go by label.
        targets = codes if ours and not isinstance(model.class_weight, Mapping) else classes.take(codes)
    else:
        classes = None
        codes = None
        targets = finite_column(y, "y", n_rows)
    weights = None if sample_weight is None else row_weights(sample_weight, n_rows)
    large = n_rows >= ROWS_FOR_ONE_SPLIT or (n_values > _VALUES_FOR_ONE_SPLIT and n_rows >= ROWS_FOR_ONE_SPLIT / 10)
    copies = None if request.groups is not None or request.time else copied_rows(X, targets if codes is None else codes)
    split, groups, notes = _split(n_rows, codes, request, copies, once=large and request.folds is None)
    told = groups if copies is None else None  # The final model is not told of copies, so its twins are not.
    planned = [pair for pair in split.masks() if pair[1].any()]
    masks = [pair for pair in planned if _can_train(pair[0], codes, weights)]
    if not masks:
        needs = "rows of two classes" if codes is not None else "rows"
        raise NothingHeldOutError(" ".join([f"No fold leaves {needs} to train on, so none can be held out.", *notes]))
    if skipped := len(planned) - len(masks):
        notes.append(f"Passed over {counted(skipped, 'fold')} that left too little to train on, such as one class.")
    n_jobs = getattr(model, "n_jobs", 1) if ours and n_values >= _VALUES_FOR_THREADS else 1
    twin = model.clone if ours else partial(import_module("sklearn.base").clone, model)

    def run(pair: tuple[Array, Array]) -> tuple[Outcomes, Any]:
        training = pair[0]
        unseen = np.flatnonzero(pair[1])
        if ours and (isinstance(X, Frame) or (model.features == "auto" and hasattr(X, "dtype"))):
            # The rows stay where they are. A weight of zero hides one from the encoders and from training.
            mask = training if weights is None else training * weights
            encoded = learn_and_transform(X, model.features, mask, n_jobs=model.n_jobs) if table is not X else None
            fitted = fit_by_groups(twin(), encoded or X, targets, told, sample_weight=mask)
            rows = take_rows(encoded.features if encoded else X, unseen)
            found = outcomes_of(on_features(fitted), rows, targets[unseen])
        else:
            rows = np.flatnonzero(training)
            weighted = {} if weights is None else {"sample_weight": weights[rows]}
            some = None if told is None else told[rows]
            fitted = fit_by_groups(twin(), take_rows(X, rows), targets[rows], some, **weighted)
            found = outcomes_of(fitted, take_rows(X, unseen), targets[unseen])
        if classes is not None and targets is codes:
            found = found._replace(classes=classes[found.classes])
        group, weight = (None if values is None else values[unseen] for values in (groups, weights))
        return found._replace(group=group, weight=weight), fitted

    outcomes, models = zip(*on_threads(run, masks, n_jobs), strict=True)
    return HeldOut(with_same_classes(outcomes), list(models), table, notes)


def fit_by_groups(model: Any, X: Any, y: Any, groups: Array | None, **options: Any) -> Any:
    """A model that cross-validates its penalty is told which rows belong together."""
    if groups is not None and "groups" in inspect.signature(model.fit).parameters:
        options["groups"] = groups
    return model.fit(X, y, **options)


def groups_of(request: Request, n_rows: int) -> tuple[list[str], Array | None]:
    """The columns that group the rows, and each row's group."""
    if not request.groups:
        return [], None
    numbers = {name: splits.group_numbers(splits.as_cells(cells, name)) for name, cells in request.groups.items()}
    for name, found in numbers.items():
        check_length(name, found, n_rows)
    return splits.linked_groups(numbers, request.folds or splits.FOLDS)


def _split(
    n_rows: int, codes: Array | None, request: Request, copies: Array | None = None, *, once: bool
) -> tuple[splits.Split, Array | None, list[str]]:
    (names, groups) = groups_of(request, n_rows)
    notes = []
    groups = copies if groups is None else groups
    different = n_rows if groups is None else int(groups.max()) + 1
    count = min(request.folds or splits.FOLDS, different)
    scored = 1 if once else count
    periods = None
    if names:
        notes.append(splits.group_note(names, different))
    elif copies is not None:
        notes.append(f"Folds keep copies of a row together, since only {different:,} of the {n_rows:,} rows differ.")
    for name, cells in (request.time or {}).items():
        check_length(name, times := splits.time_values(splits.as_cells(cells, name)), n_rows)
        notes.append(splits.time_note(name, int(np.isnan(times).sum())))
        periods = splits.periods_of(times, count + (scored == count))
    if groups is not None:
        return splits.Split(count, scored, group_folds(groups, count, codes), periods), groups, notes
    return (
        splits.Split(count, scored, None if request.time else random_folds(n_rows, count, codes), periods),
        None,
        notes,
    )


def _can_train(training: Array, codes: Array | None, weights: Floats | None) -> bool:
    training = training if weights is None else training & (weights > 0)
    return bool(training.any() and (codes is None or np.ptp(codes[training])))
