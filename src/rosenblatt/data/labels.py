"""Labels of any type, as class numbers."""

import unicodedata
from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from numbers import Number
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, is_sparse, to_numpy
from rosenblatt.core.errors import DataError, SettingError
from rosenblatt.core.wording import listed, option, quoted

MAX_CLASSES = 2**16 - 1
Code = np.uint16
"""The type of a class number."""

_FEW_LABELS = 20
"""Numbers with more distinct values than this may be a quantity."""


def as_column(y: Any, name: str = "y") -> Array:
    """One value a row, from a list, an array of shape (n,) or (n, 1), a series or a tensor."""
    if y is None:
        raise DataError("Training requires y to be passed, but the target y is None.")
    if type(y) is not np.ndarray and isinstance(y, np.ndarray) and np.any(getattr(y, "mask", False)):
        raise DataError(f"{name} is masked at row {np.argmax(np.ma.getmask(y))}. Fill in or drop such rows.")
    values = _as_array(y)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise DataError(f"{name} should be a 1d array, a value a row, but its shape is {values.shape}.")
    if values.dtype.kind == "c":
        raise DataError(f"Complex data not supported, and {name} is complex.")
    return values


def _as_array(y: Any) -> Array:
    """The values in NumPy's form, each of the type that it had."""
    arrow_type = getattr(getattr(y, "dtype", None), "pyarrow_dtype", None)
    if hasattr(arrow_type, "extension_name"):
        y = np.fromiter(y, object)
    elif hasattr(y, "to_pylist"):
        y = _from_arrow(y)
    values = to_numpy(y.toarray() if is_sparse(y) else y)
    if values.dtype.kind == "U" and isinstance(y, list | tuple):
        # NumPy would turn a NaN or a number among text into text.
        objects = np.array(y, dtype=object)
        if not all(isinstance(value, str) for value in set(objects.flat)):
            return objects
    return values


def _from_arrow(y: Any) -> Any:
    """Arrow hands NumPy only some of its types, and of an extension type only what it is stored as."""
    y = y.combine_chunks() if hasattr(y, "chunks") else y
    kind = getattr(y, "type", None)
    extension = getattr(getattr(kind, "value_type", kind), "extension_name", "")
    if extension.startswith("pandas."):
        return (y.dictionary_decode() if hasattr(y, "dictionary") else y).to_pandas()
    if not extension:
        with suppress(NotImplementedError):
            return to_numpy(y)
    return np.fromiter(y.to_pylist(), object)


def encode_labels(y: Any) -> tuple[Array, Array]:
    """The sorted classes, and each row's index among them.

    >>> classes, codes = encode_labels(["noise", "event", "noise"])
    >>> classes.tolist(), codes.tolist()
    (['event', 'noise'], [1, 0, 1])
    """
    distinct, codes = _factorize(y)
    if distinct.dtype.kind not in "biu":
        distinct, codes = _in_one_form(_checked(distinct, codes), codes)
    if len(distinct) > MAX_CLASSES:
        raise DataError(f"y has {len(distinct):,} classes, and the limit is {MAX_CLASSES:,}.")
    try:
        order = distinct.argsort()
    except TypeError:
        kinds = " and ".join(sorted({type(label).__name__ for label in distinct}))
        raise DataError(f"Unknown label type: y mixes {kinds}, or they cannot be sorted.") from None
    if order.tolist() != list(range(len(order))):
        distinct = distinct[order]
        codes = np.argsort(order).astype(Code)[codes]
    return distinct, codes.astype(Code, copy=False)


def _checked(distinct: Array, codes: Array) -> Array:
    """Refuse missing labels and quantities. Numbers that are held as Python objects become an array of numbers."""
    labels = distinct.tolist()
    for code, label in enumerate(labels):
        if _is_missing(label):
            row = np.argmax(codes == code)
            what = "infinity" if isinstance(label, float) and np.isinf(label) else "NaN or a missing label"
            raise DataError(f"y holds {what} at row {row} (counted from 0). Fill in or drop such rows.")
    if distinct.dtype == object and all(isinstance(label, int | float | np.number | np.bool_) for label in labels):
        distinct = np.array(labels)
    if distinct.dtype.kind == "f" and looks_continuous(distinct, len(codes)):
        raise DataError(
            f"Unknown label type: continuous. y takes {len(distinct):,} values, with fractions. "
            "To predict a quantity, use LinearNeuron."
        )
    return distinct


def _in_one_form(distinct: Array, codes: Array) -> tuple[Array, Array]:
    """Make one label of texts that Unicode holds equal. It is the composed form, if they come in several."""
    composed = list(map(_composed, distinct.tolist()))
    forms = Counter(composed)
    if len(forms) == len(distinct):
        return distinct, codes
    merged, places = _factorize_objects(
        [form if forms[form] > 1 else label for label, form in zip(distinct.tolist(), composed, strict=True)]
    )
    return merged, places.take(codes)


def _composed(label: Any) -> Any:
    """An accent may be a part of its letter or a character of its own, and the two look the same."""
    return unicodedata.normalize("NFC", label) if isinstance(label, str) else label


def looks_continuous(values: Array, n_rows: int, *, even_if_whole: bool = False) -> bool:
    """Whether a target with these distinct numbers measures something. If not, they are labels.

    >>> looks_continuous(np.array([0.5, 1.5]), 100), looks_continuous(np.arange(50) / 2, 100)
    (False, True)
    """
    if (values % 1).any():
        return len(values) > min(_FEW_LABELS, max(3, n_rows // 2))
    return even_if_whole and len(values) > max(_FEW_LABELS, n_rows // 4)


def spelt_as(classes: Array, labels: Array) -> Array:
    """Distinct labels in the form of these classes: the same Unicode form, or text for objects such as bins."""
    if not (len(labels) and len(classes)):
        return labels
    if isinstance(classes[0], str) and _is_object(labels[0]):
        return np.array(list(map(str, labels)), object)
    if isinstance(labels[0], str) and _is_object(classes[0]):
        by_text = {str(label): label for label in classes}
        return np.fromiter((by_text.get(label, label) for label in labels), object)
    if isinstance(labels[0], str) and not all(str(label).isascii() for label in labels):
        by_form = {_composed(label): label for label in classes} | {label: label for label in classes}
        return np.fromiter((by_form.get(label, by_form.get(_composed(label), label)) for label in labels), object)
    return labels


def _is_object(label: Any) -> bool:
    return not isinstance(label, str | Number | np.generic)


def are_right(predicted: Any, y: Any) -> Array:
    """Whether each row's predicted label is its true one."""
    classes, chosen = _factorize(predicted)
    labels, actual = encode_labels(y)
    labels = spelt_as(classes, labels)
    if len(chosen) != len(actual):
        raise DataError(f"X has {len(chosen)} rows and y has {len(actual)}: inconsistent numbers of samples.")
    if len(labels) and isinstance(labels[0], str) != isinstance(classes[0], str):
        raise DataError(f"The label {labels.tolist()[0]!r} is unlike the model's, such as {classes.tolist()[0]!r}.")
    return np.asarray(classes.take(chosen) == labels.take(actual))


def codes_among(classes: Array, y: Any) -> Array:
    """Each row's index among classes that are already known."""
    present, codes = encode_labels(y)
    present = spelt_as(classes, present)
    indices = {label: index for index, label in enumerate(classes.tolist())}
    for label in present.tolist():
        if label not in indices:
            raise unknown_label(label, classes)
    return np.array([indices[label] for label in present.tolist()], dtype=Code).take(codes)


def label_named(written: Any, classes: list[Any], setting: str) -> Any:
    """The class that a setting names. A command line gives it as text, whatever its type.

    >>> label_named("1", [0.0, 1.0], "positive"), label_named("TRUE", [False, True], "positive")
    (1.0, True)
    """
    labels = {str(label).casefold(): label for label in classes} | {label: label for label in classes}
    key = written if isinstance(written, Hashable) and written in labels else str(written).casefold()
    with suppress(ValueError):
        key = key if key in labels else float(str(key))
    if key not in labels:
        known = listed(quoted(str(label)) for label in classes)
        raise SettingError(f"{option(setting)} names {quoted(str(written))}, but the labels are {known}.")
    return labels[key]


def unknown_label(label: object, classes: Array) -> DataError:
    """The error for a label that the model was not told of."""
    known = ", ".join(map(repr, classes[:10].tolist())) + (", ..." if len(classes) > 10 else "")
    return DataError(f"The label {label!r} is not one of the classes: {known}.")


def _factorize(y: Any) -> tuple[Array, Array]:
    """The distinct labels in any order, and each row's index among them. Sorting every row would be slow."""
    if hasattr(type(y), "factorize") and not (isinstance(y.dtype, np.dtype) and y.dtype.kind in "biuf"):
        with suppress(TypeError, NotImplementedError):  # Lists, and some of Arrow's types.
            codes, distinct = y.factorize(use_na_sentinel=False)
            return as_column(distinct), codes
    values = as_column(y)
    if values.dtype == object:
        return _factorize_objects(values.tolist())
    if len(values):
        is_other = values != values[0]
        second = is_other.argmax()
        if second and np.count_nonzero(values == values[second]) == np.count_nonzero(is_other):  # Just two labels.
            if values[second] < values[0]:
                return values.take((second, 0)), ~is_other
            return values.take((0, second)), is_other
        if values.dtype.kind in "iu" and 0 <= values.min() <= values.max() <= MAX_CLASSES:  # A counting sort.
            seen = np.bincount(values.astype(np.intp, copy=False)) > 0
            return np.flatnonzero(seen).astype(values.dtype), (np.cumsum(seen) - 1).astype(Code).take(values)
    return np.unique(values, return_inverse=True)


def _factorize_objects(labels: list[Any]) -> tuple[Array, Array]:
    try:
        indices = {label: index for index, label in enumerate(dict.fromkeys(labels))}
    except TypeError as error:
        raise DataError(f"Unknown label type: {error}.") from None
    codes = np.fromiter(map(indices.__getitem__, labels), np.intp, len(labels))
    return np.fromiter(indices, object, len(indices)), codes


def _is_missing(label: Any) -> bool:
    # pandas' NA equals nothing, itself included, and has no truth value.
    same = label == label
    return label is None or not isinstance(same, bool | np.bool_) or not same or label in (np.inf, -np.inf)
