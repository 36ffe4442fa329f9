"""The model file: versioned JSON. Opening one runs no code from it."""

import inspect
import math
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.errors import ModelFileError, SettingError
from rosenblatt.history import History, StopReason
from rosenblatt.models.base import Model
from rosenblatt.models.columns import Encoding
from rosenblatt.models.linear import LinearModel
from rosenblatt.models.logistic import LogisticModel
from rosenblatt.models.perceptron import PerceptronModel
from rosenblatt.system.atomic import atomic_write

FORMAT, VERSION = "rosenblatt-model", 1

LEARNERS: dict[str, type[PerceptronModel | LinearModel | LogisticModel]] = {
    "perceptron": PerceptronModel,
    "linear": LinearModel,
    "logistic": LogisticModel,
}

Label = str | bool | int | float


class _Header(msgspec.Struct):
    format: str = ""
    version: int = 0


class _History(msgspec.Struct, omit_defaults=True):
    steps: list[int]
    parameters: list[list[list[float]]]
    mistakes: list[int] | None = None
    costs: list[float] | None = None


class _File(msgspec.Struct):
    format: str
    version: int
    model: Literal["perceptron", "linear", "logistic"]
    features: list[str] | None
    classes: list[Label] | None
    class_type: str | None
    weights: list[list[float]]
    biases: list[float]
    stop_reason: StopReason
    settings: dict[str, Any]
    context: dict[str, Any]
    history: _History
    state: dict[str, float | list[Any]]


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator. The file appears whole or not at all."""
    if not isinstance(model, Model):
        raise SettingError(f"save takes one of Rosenblatt's estimators, then a path, not {type(model).__name__}.")
    model.check_usable()
    model.check_settings()
    parameters, history = model.parameters(), model.history_
    if not np.isfinite(parameters).all():
        raise SettingError("The model's weights hold NaN or infinity, so it cannot be saved.")
    classes = model.classes_ if model.classifies else None
    path_taken = np.concatenate([history.weights, history.biases[..., np.newaxis]], axis=-1)
    content = {
        "format": FORMAT,
        "version": VERSION,
        "model": model.kind,
        "features": model.feature_names_in_.tolist() if hasattr(model, "feature_names_in_") else None,
        "classes": None if classes is None else [_plain_label(label) for label in _storable(classes)],
        "class_type": None if classes is None else "str" if classes.dtype.kind == "U" else str(classes.dtype),
        "weights": parameters[:, :-1],
        "biases": parameters[:, -1],
        "stop_reason": model.stop_reason_,
        "settings": {name: _plain_setting(name, value) for name, value in model.settings().items()},
        "context": model.context_,
        "history": {
            "mistakes": history.mistakes,
            "costs": history.costs,
            "steps": history.steps,
            "parameters": path_taken.reshape(-1, *parameters.shape),
        },
        "state": model.export_state(),
    }
    with atomic_write(path) as file:
        file.write(_layout(content, b"\n") + b"\n")


def load(path: str | os.PathLike[str]) -> Any:
    """Open a model file as the estimator that was saved."""
    from rosenblatt.estimators import LinearNeuron, LogisticNeuron, Perceptron

    return _load(path, {"perceptron": Perceptron, "linear": LinearNeuron, "logistic": LogisticNeuron})


def load_model(path: str | os.PathLike[str]) -> Any:
    """Like `load`, but without the second that scikit-learn takes to import."""
    return _load(path, LEARNERS)


def _load(path: str | os.PathLike[str], kinds: Mapping[str, type[Model]]) -> Model:
    # An editor may have added a byte-order mark.
    content = Path(path).read_bytes().removeprefix(b"\xef\xbb\xbf")
    try:
        header = msgspec.json.decode(content, type=_Header)
    except (ValueError, RecursionError) as error:
        ours = FORMAT.encode() in content[:100]
        what = f"is cut off or damaged ({error})" if ours else "is not a Rosenblatt model file"
        raise ModelFileError(f"{path} {what}.") from None
    if header.format != FORMAT:
        raise ModelFileError(f"{path} is not a Rosenblatt model file.")
    if header.version > VERSION:
        raise ModelFileError(
            f"{path} has format version {header.version}, from a newer Rosenblatt. "
            f"This one reads up to version {VERSION}, so upgrade it."
        )
    try:
        file = msgspec.json.decode(content, type=_File)
        return _rebuild(file, kinds[file.model])
    except (ValueError, TypeError, KeyError, OverflowError) as error:
        detail = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ModelFileError(f"{path} is damaged: {detail}.") from None


def _rebuild(file: _File, kind: type[Model]) -> Model:
    if file.version != VERSION or set(file.settings) != set(inspect.signature(kind).parameters):
        raise ValueError("its version or its settings are not this model's")
    settings = dict(file.settings)
    if isinstance(settings.get("class_weight"), list):
        settings["class_weight"] = dict(settings["class_weight"])
    model = kind(**settings)
    model.check_settings()
    parameters = np.column_stack([np.array(file.weights), file.biases])
    outputs, model.n_features_in_ = 1, parameters.shape[1] - 1
    if model.classifies:
        model.classes_ = _classes(file.classes or [], file.class_type or "")
        outputs = model.n_outputs
    if file.features is not None:
        model.set_columns(Encoding(file.features), model.n_features_in_)
    names = getattr(model, "feature_names_in_", range(model.n_features_in_))
    if parameters.shape != (outputs, len(names) + 1) or not len(names) or file.stop_reason == "diverged":
        raise ValueError("its weights do not match its features and classes")
    model.set_parameters(parameters)
    model.stop_reason_, model.context_ = file.stop_reason, file.context
    model.history_ = _history(file.history, parameters.shape)
    model.n_iter_ = len(model.history_)
    model.import_state({name: _finite(values) for name, values in file.state.items()})
    return model


def _classes(labels: list[Label], kind: str) -> Array:
    if not re.fullmatch(r"str|object|bool|(u?int|float)\d+|(datetime|timedelta)64\[\w+\]|\|S\d{1,4}", kind):
        raise ValueError(f"{kind!r} is no type of label")
    if len(labels) < 2 or len(set(labels)) < len(labels):
        raise ValueError("it needs two or more distinct classes")
    return np.array([str(label).encode("latin-1") for label in labels] if "S" in kind else labels, dtype=kind)


def _history(stored: _History, shape: tuple[int, ...]) -> History:
    parameters = np.array(stored.parameters, dtype=np.float64).reshape(len(stored.steps), *shape)
    parameters = parameters[:, 0] if shape[0] == 1 else parameters
    history = History(
        parameters[..., :-1],
        parameters[..., -1],
        np.array(stored.steps, dtype=np.int64),
        None if stored.mistakes is None else np.array(stored.mistakes, dtype=np.int64),
        None if stored.costs is None else np.array(stored.costs, dtype=np.float64),
    )
    if not all(0 <= step < len(history) for step in stored.steps):
        raise ValueError("its history's steps are out of range")
    return history


def _finite(values: Any) -> Floats:
    array = np.array(values, dtype=np.float64)
    if not np.isfinite(array).all():
        raise ValueError("its state holds something other than numbers")
    return array


def _storable(classes: Array) -> list[Any]:
    if classes.dtype.kind == "S":
        return [label.decode("latin-1") for label in classes.tolist()]
    return list((classes.astype(np.int64) if classes.dtype.kind in "mM" else classes).tolist())


def _plain_label(label: Any) -> Label:
    label = label.item() if isinstance(label, np.generic) else label
    if type(label) not in (str, bool, int, float):
        raise SettingError(f"A model file holds labels that are text, numbers or booleans, not {label!r}.")
    return label  # type: ignore[no-any-return]


def _plain_setting(name: str, value: Any) -> Any:
    if isinstance(value, Mapping):  # JSON's keys are text, and a label need not be.
        return [[_plain_label(label), float(weight)] for label, weight in value.items()]
    if name == "random_state" and isinstance(value, np.random.RandomState | np.random.Generator):
        return None  # A generator cannot be written. The state has the seed that it gave.
    return None if name == "C" and value == math.inf else value


def _layout(value: Any, newline: bytes) -> bytes:
    """JSON with a line for each key and each row of a matrix."""
    inner = newline + b"  "
    if isinstance(value, dict) and value:
        lines = [msgspec.json.encode(key) + b": " + _layout(item, inner) for key, item in value.items()]
        return b"{" + inner + (b"," + inner).join(lines) + newline + b"}"
    if isinstance(value, np.ndarray) and value.ndim > 1 and 1 < len(value) <= 1000:
        return b"[" + inner + (b"," + inner).join(_layout(row, inner) for row in value) + newline + b"]"
    return msgspec.json.encode(value, enc_hook=lambda array: array.tolist())
