"""Arrays, labels and settings as JSON, and back."""

import math
import re
from collections.abc import Mapping
from typing import Any, get_origin

import msgspec
import numpy as np

from rosenblatt.arrays import Array, is_sparse
from rosenblatt.errors import SettingError
from rosenblatt.features import Choices
from rosenblatt.features.vocabulary import Vocabulary
from rosenblatt.modelfile.schema import Label

_NUMBER_TYPES = r"bool|u?int(8|16|32|64)|float(16|32|64)"


def plain(value: Any) -> Any:
    """Numbers, text, arrays, sparse matrices, and structs or dataclasses of those, as what JSON holds."""
    return msgspec.to_builtins(value, enc_hook=_plain_object)


def _plain_object(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        if not (re.fullmatch(_NUMBER_TYPES, value.dtype.name) and np.isfinite(value).all()):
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
    if isinstance(value, list):
        return value if value and isinstance(value[0], str) else [_with_arrays(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {"array", "shape", "values"} and re.fullmatch(_NUMBER_TYPES, str(value["array"])):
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
    array = np.array(values, dtype)
    if not np.isfinite(array).all():
        raise ValueError("one of its arrays holds something other than numbers")
    return array


def plain_classes(classes: Array) -> tuple[list[Label], str]:
    """The labels, and the name of their NumPy type."""
    kind = classes.dtype.kind
    if kind == "S":
        return [label.decode("latin-1") for label in classes.tolist()], str(classes.dtype)
    labels = (classes.astype(np.int64) if kind in "mM" else classes).tolist()
    return [_plain_label(label) for label in labels], {"U": "str", "T": "StringDType()"}.get(kind, str(classes.dtype))


def restored_classes(labels: list[Label], kind: str) -> Array:
    if len(labels) < 2 or len(set(labels)) < len(labels):
        raise ValueError("it needs two or more distinct classes")
    if kind.startswith("StringDType("):
        return np.array(labels, dtype=np.dtypes.StringDType())
    if not re.fullmatch(rf"str|object|{_NUMBER_TYPES}|(datetime|timedelta)64\[\w+\]|\|S\d{{1,4}}", kind):
        raise ValueError(f"{kind!r} is no type of label")
    return np.array([str(label).encode("latin-1") for label in labels] if "S" in kind else labels, dtype=kind)


def _plain_label(label: Any) -> Label:
    label = label.item() if isinstance(label, np.generic) else label
    if type(label) not in (str, bool, int, float):
        raise SettingError(f"A model file holds labels that are text, numbers or booleans, not {label!r}.")
    return label  # type: ignore[no-any-return]


def plain_setting(name: str, value: Any) -> Any:
    if name == "features" and not isinstance(value, str):
        return plain(Choices.of(value))
    if isinstance(value, Mapping):  # JSON's keys are text, and a label need not be.
        return [[_plain_label(label), float(weight)] for label, weight in value.items()]
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None  # A generator cannot be written. The state has the seed that it gave.
    return None if isinstance(value, float) and value == math.inf else value


def restored_setting(name: str, value: Any) -> Any:
    if name == "features" and isinstance(value, dict):
        return restored(value, Choices)
    return dict(value) if isinstance(value, list) else value
