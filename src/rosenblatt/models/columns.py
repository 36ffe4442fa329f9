"""From whatever a model is given to its features. A frame is a table, matched by name. An array is numbers already."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from rosenblatt.core.arrays import is_dask, is_sparse, is_tensor, to_numpy
from rosenblatt.core.errors import DataError
from rosenblatt.preprocessing import Choices, Encoded, Encoding, is_table, learn_and_transform
from rosenblatt.preprocessing.frames import Frame, labels_of, names_of
from rosenblatt.preprocessing.growing import Growth, grow
from rosenblatt.preprocessing.revising import Revision, revise, without_surprises


def first_features(X: Any, setting: Any, weights: Any, *, stream: bool, n_jobs: int | None) -> tuple[Any, Any]:
    """The encoding that the `features` setting learns from `X`, or None for an array; and the features."""
    choices = Choices.of(setting)
    if isinstance(X, Encoded):
        return X
    if _is_records(X):
        X = _from_records(X, list(dict.fromkeys(name for record in X for name in names_of(record))))
    elif not is_table(X):
        if not (choices.categorical or choices.text or choices.ignore):
            return None, X
        X = _from_array(X, None)
    return learn_and_transform(X, choices, weights, stream=stream, n_jobs=n_jobs)


def growth_of(X: Any, y: Any, model: Any, weights: Any) -> tuple[Growth | None, Revision | None]:
    """What a stream's later batch adds to the model's encoding and changes in it, if it is a raw table."""
    encoding = model.encoding_
    choices = Choices.of(model.features)
    X, is_raw = _matched_in_stream(X, encoding)
    if not is_raw or not (is_dask(X) or len(X)):
        return None, None
    # `train` has settled its model's columns from a whole table. The target is no feature, though the frame holds it.
    is_settled = is_dask(X) or "table" in model.context_
    target = str(getattr(y, "name", ""))
    revision = None if is_settled else revise(encoding, model._arrivals, X, choices, weights, target)
    encoding = revision.encoding if revision else encoding
    return grow(encoding, model._arrivals, X, choices, weights, model.n_jobs), revision


def features_in_stream(X: Any, model: Any) -> Any:
    """The features of rows that a stream would learn from, though they do not suit its columns yet."""
    table, is_raw = _matched_in_stream(X, model.encoding_)
    if is_raw and not is_dask(table):
        X = without_surprises(model.encoding_, table, Choices.of(model.features))
        return model.encoding_.transform(X)
    return features_of(X, model.encoding_)


def _matched_in_stream(X: Any, encoding: Encoding) -> tuple[Any, bool]:
    """As `matched`, but keys come and go. Only one that is a missing one in other case or spacing is a slip."""
    if not _is_records(X):
        return matched(X, encoding)
    keys = dict.fromkeys(name for record in X for name in names_of(record))
    unknown = {key.strip().casefold() for key in keys.keys() - encoding.inputs}
    if unknown and any(name.strip().casefold() in unknown for name in encoding.columns if name not in keys):
        encoding.check_columns(list(keys))
    return _from_records(X, list(dict.fromkeys(encoding.inputs) | keys)), True


def input_names(X: Any, encoding: Encoding | None) -> list[str] | None:
    """scikit-learn's `feature_names_in_`, which a frame has only if it names its columns."""
    if isinstance(X, Encoded):
        return list(X.encoding.inputs)
    labels = labels_of(X) if is_table(X) else X[0] if _is_records(X) else ()
    return list(encoding.inputs) if encoding and any(isinstance(label, str) for label in labels) else None


def features_of(X: Any, encoding: Encoding | None, *, unchecked: bool = False) -> Any:
    """The features of later rows. `unchecked` saves a pass over plain numbers, by leaving any NaN in them."""
    if encoding is None:
        return X
    table, is_raw = matched(X, encoding)
    if is_raw and unchecked and not is_dask(table) and (numbers := encoding.plain_numbers(table)) is not None:
        return numbers
    return encoding.transform(table) if is_raw else table


def numbered_as_trained(X: Any, context: Mapping[str, Any]) -> Any:
    """We number the columns of a file with no header from 1. pandas does so from 0, and Polars as column_1."""
    table = context.get("table", {})
    if not (table.get("numbered") and is_table(X)):
        return X
    labels = labels_of(X)
    numbers = [str(number + 1) for number in range(table["numbered"])]
    numbers = [number for number in numbers if len(labels) == len(numbers) or number != table.get("target")]
    if len(labels) != len(numbers) or not all(type(own) is int or str(own).startswith("column_") for own in labels):
        return X
    names = dict(zip(sorted(labels, key=lambda own: int(re.sub(r"\D", "", f"0{own}"))), numbers, strict=True))
    return X.rename(columns=names) if hasattr(X, "iloc") else X.rename(names)


def matched(X: Any, encoding: Encoding) -> tuple[Any, bool]:
    """`X` as a table with the model's column names, and True. Or, if it holds the features already, those and False."""
    if isinstance(X, Encoded):
        if X.encoding is not encoding and X.encoding.names() != encoding.names():
            raise DataError("These features were not made by this model's encoding.")
        return X.features, False
    if _is_records(X):
        _check_keys(X, encoding)
        return _from_records(X, encoding.inputs), True
    if not is_table(X):
        return (_from_array(X, encoding.inputs), True) if _holds_raw_columns(X, encoding) else (X, False)
    labels = labels_of(X)
    names = names_of(labels)
    places = {name: place for place, name in enumerate(names)}
    if not all(name in places for name in encoding.columns):
        # Our reader drops the spaces around a name, and pandas keeps them.
        own = {name.strip(): name for name in encoding.columns if name not in places}
        if set(own.values()) <= set(trimmed := [own.get(name.strip(), name) for name in names]):
            names = names_of(trimmed)
            return X.rename(columns=dict(zip(labels, names, strict=True))) if is_dask(X) else Frame(X, names), True
        if len(names) >= encoding.width and all(name in places for name in encoding.names()):
            features = [labels[places[name]] for name in encoding.names()]
            return X[features] if is_dask(X) else Frame(X, names).numbers(encoding.names()), False
        # Columns that are only numbered have no names to match, as an array's have not.
        numbered = [str(place) for place in range(len(names))]
        if numbered in (names, list(encoding.inputs)) and places.keys().isdisjoint(encoding.inputs):
            if len(names) == len(encoding.inputs):
                names = list(encoding.inputs)
                X = X.rename(columns=dict(zip(labels, names, strict=True))) if is_dask(X) else X
            elif len(names) == encoding.width:
                return X, False
    encoding.check_columns(names)
    return X if is_dask(X) else Frame(X, names), True


def _holds_raw_columns(X: Any, encoding: Encoding) -> bool:
    """An array may stand for the training frame, column for column, or for its features."""
    if (encoding.is_plain and not encoding.left_out) or is_sparse(X) or is_dask(X):
        return False
    first = (
        X[:1] if hasattr(X, "shape") and len(X.shape) else np.array(X[:1] if isinstance(X, list | tuple) else X, object)
    )
    if len(first.shape) != 2 or first.shape[1] != len(encoding.inputs):
        return False
    numeric = is_tensor(X) or all(isinstance(cell, int | float | np.number) for cell in first.ravel())
    needs_text = any(each.has_vocabulary and not getattr(each, "from_numbers", False) for each in encoding.encoders)
    return not (numeric and needs_text and first.shape[1] == encoding.width)


def _from_array(X: Any, names: Any) -> Frame:
    if is_sparse(X) or is_dask(X):
        raise DataError("Only a frame's columns can be chosen by name. Pass a frame, or features='auto'.")
    cells = np.array(X, object) if isinstance(X, list | tuple) else to_numpy(X)
    if cells.ndim != 2:
        raise DataError(f"X must have rows and columns, but its shape is {cells.shape}.")
    return Frame.of_values(dict(zip(names or map(str, range(cells.shape[1])), cells.T, strict=True)))


def _is_records(X: Any) -> bool:
    return isinstance(X, list | tuple) and len(X) > 0 and isinstance(X[0], Mapping)


def _check_keys(records: Any, encoding: Encoding) -> None:
    """A key that is missing is an empty cell, unless there is also an unknown one, which is then likely a slip."""
    keys = {str(key) for record in records for key in record}
    if not keys <= set(encoding.inputs) or keys.isdisjoint(encoding.columns):
        encoding.check_columns(list(keys))


def _from_records(records: Any, names: Any) -> Frame:
    """From a dict for each row. A key that a row lacks is an empty cell."""
    rows = [dict(zip(names_of(record), record.values(), strict=True)) for record in records]
    return Frame.of_values({name: [row.get(name) for row in rows] for name in names})
