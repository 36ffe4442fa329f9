"""Matching whatever a model is given to its columns. A frame is matched by name. An array is numbers already."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import is_dask, is_sparse, is_tensor, to_numpy
from rosenblatt.core.errors import DataError
from rosenblatt.io.any_frame import batches_of
from rosenblatt.io.frame import Frame, is_table, labels_of, names_of
from rosenblatt.preprocessing.choices import Choices
from rosenblatt.preprocessing.encoding import Encoding
from rosenblatt.preprocessing.learning import Encoded
from rosenblatt.preprocessing.markers import is_swamped


class Matched(NamedTuple):
    """A raw table with the model's column names or, unless `is_raw`, rows that are features already."""

    rows: Any
    is_raw: bool


def table_to_learn_from(X: Any, choices: Choices) -> Any:
    """`X` as a table from which to learn an encoding, or None if it is an array that needs none."""
    if _is_records(X):
        return _from_records(X, _keys_of(X))
    if is_table(X):
        return X
    if choices.names_columns:
        return _from_array(X, None)
    return None


def swamped_array_as_table(X: Any) -> Frame | None:
    """The table of an array in which a marker such as -999 would hide a column. Only tables get indicators."""
    if is_tensor(X):
        X = to_numpy(X)
    elif isinstance(X, list | tuple):
        with suppress(ValueError):  # Training says what is wrong with ragged rows.
            X = np.asarray(X)
    is_numbers = type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "fiu"
    return _from_array(X, None) if is_numbers and is_swamped(X) and np.isfinite(X).all() else None


def match(X: Any, encoding: Encoding) -> Matched:
    """Find the model's columns in `X`, or else its features."""
    if isinstance(X, Encoded):
        if X.encoding is not encoding and X.encoding.names() != encoding.names():
            raise DataError("These features were not made by this model's encoding.")
        return Matched(X.features, is_raw=False)
    if _is_records(X):
        _check_keys(X, encoding)
        return Matched(_from_records(X, encoding.inputs), is_raw=True)
    if is_table(X) or isinstance(X, Frame):
        return _match_table(X, encoding)
    if _holds_raw_columns(X, encoding):
        return Matched(_from_array(X, encoding.inputs), is_raw=True)
    could_be_raw = (is_sparse(X) or is_dask(X)) and X.shape[1:] == (len(encoding.inputs),)
    if could_be_raw and X.shape[1] != encoding.width and not encoding.needs_text:
        names = list(encoding.inputs)
        return Matched(_from_array(X.toarray(), names) if is_sparse(X) else X.to_dask_dataframe(names), is_raw=True)
    return Matched(X, is_raw=False)


def match_in_stream(X: Any, encoding: Encoding) -> Matched:
    """As `match`, but a dict's keys may come and go. One that is a missing one in other case or spacing is an error."""
    if not _is_records(X):
        return match(X, encoding)
    keys = _keys_of(X)
    unknown = {key.strip().casefold() for key in set(keys).difference(encoding.inputs)}
    if unknown and any(name.strip().casefold() in unknown for name in set(encoding.columns).difference(keys)):
        encoding.check_columns(keys)
    return Matched(_from_records(X, dict.fromkeys([*encoding.inputs, *keys])), is_raw=True)


def column_names_of(X: Any, encoding: Encoding | None) -> list[str] | None:
    """scikit-learn's `feature_names_in_`, which a frame has only if it names its columns."""
    if isinstance(X, Encoded):
        return list(X.encoding.inputs)
    if encoding is None or not (is_table(X) or _is_records(X)):
        return None
    labels = labels_of(X) if is_table(X) else X[0]
    return list(encoding.inputs) if any(isinstance(label, str) for label in labels) else None


def numbered_as_trained(X: Any, context: Mapping[str, Any]) -> Any:
    """Number the columns of a file with no header from 1, as our reader does. pandas has 0, and Polars column_1."""
    table = context.get("table", {})
    if not (table.get("numbered") and is_table(X)):
        return X
    labels = labels_of(X)
    numbers = [str(number + 1) for number in range(table["numbered"])]
    if len(labels) != len(numbers):
        numbers = [number for number in numbers if number != table.get("target")]
    are_numbered = all(type(label) is int or str(label).startswith("column_") for label in labels)
    if len(labels) != len(numbers) or not are_numbered:
        return X
    names = dict(zip(sorted(labels, key=_number_in), numbers, strict=True))
    return X.rename(columns=names) if hasattr(X, "iloc") else X.rename(names)


def _number_in(label: object) -> int:
    return int(re.sub(r"\D", "", str(label)) or 0)


def _match_table(X: Any, encoding: Encoding) -> Matched:
    batches = batches_of(X)
    names = batches.names
    if batches.local is not None:
        encoding.check_assumptions(batches.local)
    if not set(names).issuperset(encoding.columns):
        for attempt in (_match_ignoring_spaces, _match_feature_names, _match_by_position):
            matched = attempt(X, names, encoding)
            if matched is not None:
                return matched
        encoding.check_columns(names)  # It raises, and names those that are missing.
    return Matched(batches.rows, is_raw=True)


def _match_ignoring_spaces(X: Any, names: list[str], encoding: Encoding) -> Matched | None:
    """Our reader drops the spaces around a name, and pandas keeps them."""
    present = set(names)
    missing = {name.strip(): name for name in encoding.columns if name not in present}
    respelt = [missing.get(name.strip(), name) for name in names]
    return _renamed(X, names_of(respelt)) if set(missing.values()) <= set(respelt) else None


def _match_feature_names(X: Any, names: list[str], encoding: Encoding) -> Matched | None:
    """A frame may hold the features, as `Features` gives them."""
    if len(names) < encoding.width or not set(names).issuperset(encoding.names()):
        return None
    batches = batches_of(X)
    if batches.local is None:
        return Matched(batches.select(encoding.names()).table, is_raw=False)
    return Matched(batches.local.numbers(encoding.names()), is_raw=False)


def _match_by_position(X: Any, names: list[str], encoding: Encoding) -> Matched | None:
    """Columns that are only numbered have no names to match, as an array's have not."""
    inputs = list(encoding.inputs)
    positions = [str(position) for position in range(len(names))]
    if positions not in (names, inputs) or not set(names).isdisjoint(inputs):
        return None
    if len(names) == len(inputs):
        return _renamed(X, inputs)
    return Matched(batches_of(X).table, is_raw=False) if len(names) == encoding.width else None


def _renamed(X: Any, names: list[str]) -> Matched:
    return Matched(batches_of(X).rename(names).rows, is_raw=True)


def _holds_raw_columns(X: Any, encoding: Encoding) -> bool:
    """An array may stand for the training frame, column for column, or for its features."""
    if (encoding.is_plain and not encoding.left_out) or is_sparse(X) or is_dask(X):
        return False
    first = _first_row(X)
    if len(first.shape) != 2 or first.shape[1] != len(encoding.inputs):
        return False
    numeric = is_tensor(X) or all(isinstance(cell, int | float | np.number) for cell in first.ravel())
    return not (numeric and encoding.needs_text and first.shape[1] == encoding.width)


def _first_row(X: Any) -> Any:
    if hasattr(X, "shape") and len(X.shape):
        return X[:1]
    return np.array(X[:1] if isinstance(X, list | tuple) else X, object)


def _from_array(X: Any, names: Any) -> Frame:
    if is_sparse(X) or is_dask(X):
        raise DataError("Only a frame's columns can be chosen by name. Pass a frame, or features='auto'.")
    cells = np.array(X, object) if isinstance(X, list | tuple) else to_numpy(X)
    if cells.ndim != 2:
        raise DataError(f"X must have rows and columns, but its shape is {cells.shape}.")
    return Frame.of_values(dict(zip(names or map(str, range(cells.shape[1])), cells.T, strict=True)))


def _is_records(X: Any) -> bool:
    return isinstance(X, list | tuple) and len(X) > 0 and isinstance(X[0], Mapping)


def _keys_of(records: Any) -> list[str]:
    return list(dict.fromkeys(name for record in records for name in names_of(record)))


def _check_keys(records: Any, encoding: Encoding) -> None:
    """A key that is missing is an empty cell, unless there is also an unknown one, which is likely a typo."""
    keys = {str(key) for record in records for key in record}
    if not keys <= set(encoding.inputs) or keys.isdisjoint(encoding.columns):
        encoding.check_columns(list(keys))


def _from_records(records: Any, names: Any) -> Frame:
    """From a dict for each row. A key that a row lacks is an empty cell."""
    rows = [dict(zip(names_of(record), record.values(), strict=True)) for record in records]
    return Frame.of_values({name: [row.get(name) for row in rows] for name in names})
