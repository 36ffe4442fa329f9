"""Arrays and settings as JSON, and back."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, get_origin

import msgspec
import numpy as np

from rosenblatt.core.arrays import Array, is_sparse
from rosenblatt.core.errors import SettingError
from rosenblatt.persistence.modelfile.labels import NUMBER_TYPES, plain_label
from rosenblatt.preprocessing import Choices
from rosenblatt.preprocessing.vocabulary import Vocabulary


def plain(value: Any) -> Any:
    """Numbers, text, arrays, sparse matrices, and structs or dataclasses of those, as what JSON holds."""
    return msgspec.to_builtins(value, enc_hook=_plain_object)


def _plain_object(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        if not (re.fullmatch(NUMBER_TYPES, value.dtype.name) and np.isfinite(value).all()):
            raise SettingError("The model holds something other than finite numbers, so it cannot be saved.")
        return {"array": value.dtype.name, "shape": value.shape, "values": value.ravel().tolist()}
    if is_sparse(value):
        matrix = value.tocsr()
        return {"csr": [matrix.data, matrix.indices, matrix.indptr], "shape": matrix.shape}
    if isinstance(value, np.generic | Vocabulary):
        return value.tolist()
    raise TypeError(f"A model file cannot hold {type(value).__name__}.")


def restored(value: Any, form: Any) -> Any:
    """The reverse of `plain`. It raises ValueError unless the value has the type `form`."""
    return msgspec.convert(_with_arrays(value), form, dec_hook=_restored_object)


def _with_arrays(value: Any) -> Any:
    """The JSON value, with each array and sparse matrix in it restored."""
    if isinstance(value, list):
        return value if value and isinstance(value[0], str) else [_with_arrays(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {"array", "shape", "values"} and re.fullmatch(NUMBER_TYPES, str(value["array"])):
        return finite(value["values"], value["array"]).reshape(value["shape"])
    if value.keys() == {"csr", "shape"} and isinstance(value["csr"], list):
        from scipy.sparse import csr_array

        matrix = csr_array(tuple(_with_arrays(value["csr"])), shape=tuple(value["shape"]))
        matrix.check_format()
        return matrix
    return {key: _with_arrays(item) for key, item in value.items()}


def _restored_object(form: Any, value: Any) -> Any:
    if form is Vocabulary:
        return Vocabulary(msgspec.convert(value, list[str]))
    if isinstance(value, get_origin(form) or form):
        return value
    raise ValueError(f"expected {getattr(form, '__name__', form)}")


def finite(values: Any, dtype: Any = np.float64) -> Array:
    """The values as an array. It raises ValueError unless all are finite numbers."""
    array = np.array(values, dtype)
    if not np.isfinite(array).all():
        raise ValueError("one of its arrays holds something other than numbers")
    return array


def plain_setting(name: str, value: Any) -> Any:
    """A model's setting as what JSON holds."""
    if name == "features" and not isinstance(value, str):
        return plain(Choices.of(value))
    if name == "monotone" and value is not None:
        return {str(column): int(sign) for column, sign in value.items()}
    if name in ("curves", "pairs"):
        return np.array(value, object).tolist() if isinstance(value, Sequence) or np.ndim(value) else value
    if isinstance(value, Mapping):  # JSON's keys are text, and a label need not be.
        return [[plain_label(label), float(weight)] for label, weight in value.items()]
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None  # A generator cannot be written. The state has the seed that it gave.
    return None if isinstance(value, float) and value == math.inf else value


def restored_setting(name: str, value: Any) -> Any:
    """The reverse of `plain_setting`."""
    if name == "features" and isinstance(value, dict):
        return restored(value, Choices)
    return dict(value) if name == "class_weight" and isinstance(value, list) else value
