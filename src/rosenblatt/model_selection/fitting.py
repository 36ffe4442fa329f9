"""Fit a clone of a model on each fold's training rows, and predict the rest."""

import warnings
from typing import Any

from rosenblatt.core.arrays import is_dask
from rosenblatt.core.errors import SettingError
from rosenblatt.core.wording import listed, quoted
from rosenblatt.data.inputs import check_aligned
from rosenblatt.io.any_frame import batches_of
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.frame import Frame, names_of
from rosenblatt.kernels.rows import as_matrix, as_rows
from rosenblatt.model_selection import in_memory
from rosenblatt.model_selection.outcomes import HeldOut
from rosenblatt.model_selection.protocol import OurModel, is_ours
from rosenblatt.model_selection.splits import Request
from rosenblatt.preprocessing import Choices, Encoded, is_table, learn_and_transform
from rosenblatt.preprocessing.identifiers import hint_in
from rosenblatt.preprocessing.kinds import plan_for
from rosenblatt.preprocessing.learning import sample_of


def hold_out(
    model: Any, X: Any, y: Any, request: Request, sample_weight: Any = None, encoded: Encoded | None = None
) -> HeldOut:
    """Predict each fold's rows by a clone of `model` that was fitted without them.

    `model` itself is left as it is. It may be one of scikit-learn's. `encoded` is all of `X`, if that is at hand.
    """
    if request.groups is None and not request.time and is_table(X) and not encoded:
        request = request._replace(groups=repeating_identifiers(X, getattr(model, "features", "auto")) or None)
    with warnings.catch_warnings(action="ignore"):  # A warning about the run would come once for each fold.
        if is_dask(X):
            from rosenblatt.model_selection import dask

            if not is_ours(model):
                raise SettingError("Only Rosenblatt's own estimators can be evaluated on a Dask collection.")
            check_aligned(X, y, sample_weight)
            return dask.hold_out(*_settled(model, X, encoded), y, request, sample_weight)
        if is_ours(model):
            model, X = _settled(model, X, encoded)
            if hasattr(X, "shape") and not model.choices().names_columns:
                X = as_matrix(as_rows(X))  # So that no fold converts it again.
        return in_memory.hold_out(model, X, y, request, sample_weight)


def repeating_identifiers(X: Any, features: Any) -> dict[str, Any]:
    """The columns, such as a patient's number, whose rows belong together.

    Neither to ignore one, nor to make it a feature or the index, ends the leak.
    """
    choices = Choices.of(features)
    batches = batches_of(X)
    names = batches.names
    others = tuple(name for name in names if not hint_in(name))
    found = {} if batches.local is None else _identifiers_in_index(batches.local.index)
    if len(others) == len(names):
        return found
    texts = {name: ColumnType("text") for name in (*choices.categorical, *choices.text) if name in names}
    choices = Choices(ignore=others, types=texts | dict(choices.types))
    groups = plan_for(sample_of(batches, choices, None), choices).groups
    return found | {name: batches.column(name) for name in groups}


def _identifiers_in_index(index: Any) -> dict[str, Any]:
    if index is None or not any(name and hint_in(str(name)) for name in index.names):
        return {}
    return repeating_identifiers(index.to_frame(index=False, name=names_of(index.names)), "auto")


def column_of(X: Any, name: str) -> Any:
    names = batches_of(X).names if is_table(X) else []
    if name not in names:
        columns = f"its columns are {listed(map(quoted, names), 20)}" if names else "it is no frame"
        raise SettingError(f"X has no column called {quoted(name)}: {columns}.")
    return batches_of(X).column(name)


def _settled(model: OurModel, X: Any, encoded: Encoded | None) -> tuple[OurModel, Any]:
    """A model that reads each column alike in every fold, and the rows as it takes them."""
    choices = model.choices()
    changes: dict[str, Any] = {"verbose": False}
    if isinstance(model.threshold, str):  # It is chosen later, from what the clones predict.
        changes["threshold"] = None
    if is_table(X) or isinstance(X, Frame):
        X = batches_of(X).rows
        encoding, features = encoded or learn_and_transform(X, choices, n_jobs=model.n_jobs)
        if model.names_columns or not encoding.is_plain:
            return model.clone(features=encoding.settled(), **changes), X
        X = features  # Plain numbers are their own features, so the clones have no encoder to learn.
    elif choices.names_columns or not hasattr(X, "shape"):
        return model.clone(**changes), X
    return model.clone(features="auto", **changes), X
