"""Saving a model."""

import os
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from rosenblatt.core.atomic import atomic_write
from rosenblatt.core.errors import SettingError
from rosenblatt.models.base import Model
from rosenblatt.persistence.modelfile.labels import plain_classes
from rosenblatt.persistence.modelfile.schema import FORMAT, VERSION, stored_attributes
from rosenblatt.persistence.modelfile.values import plain, plain_setting

_MOST_LINES = 1000
"""A longer list is written on one line, since nobody reads it."""


def save(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator to a model file, which is JSON. The file appears whole or not at all.

    Parameters
    ----------
    model
        One of Rosenblatt's estimators, after training.
    path
        Where to write it. A file that is there already is replaced.

    Examples
    --------
    >>> import tempfile
    >>> import rosenblatt as rb
    >>> model = rb.Perceptron().fit([[0], [1]], ["off", "on"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     rb.save(model, f"{folder}/model.json")
    ...     rb.load(f"{folder}/model.json").classes_.tolist()
    ['off', 'on']
    """
    if not isinstance(model, Model):
        raise SettingError(f"save takes one of Rosenblatt's estimators, then a path, not {type(model).__name__}.")
    model.check_usable()
    model.check_settings()
    parameters = model.parameters()
    history = model.history_
    encoding = model.encoding_
    if not np.isfinite(parameters).all():
        raise SettingError("The model's weights hold NaN or infinity, so it cannot be saved.")
    classes = None
    class_type = None
    if model.classifies:
        classes, class_type = plain_classes(model.classes_)
    path_taken = np.concatenate([history.weights, history.biases[..., np.newaxis]], axis=-1)
    fitted = [name for name in stored_attributes(type(model)) if hasattr(model, name)]
    content = {
        "format": FORMAT,
        "version": VERSION,
        "model": model.kind,
        "columns": getattr(model, "feature_names_in_", None),
        "n_columns": model.n_features_in_,
        "features": None if encoding is None else encoding.names(),
        "classes": classes,
        "class_type": class_type,
        "weights": parameters[:, :-1],
        "biases": parameters[:, -1],
        "stop_reason": model.stop_reason_,
        "settings": {name: plain_setting(name, value) for name, value in model.settings().items()},
        "encoding": plain(encoding),
        "fitted": {name: plain(getattr(model, name)) for name in fitted},
        "context": model.context_,
        "history": {
            "mistakes": history.mistakes,
            "costs": history.costs,
            "steps": history.steps,
            "parameters": path_taken.reshape(len(path_taken), len(parameters), path_taken.shape[-1]),
        },
        "state": model.export_state(),
    }
    with atomic_write(path) as file:
        file.writelines(_layout(content, b"\n"))
        file.write(b"\n")


def _layout(value: Any, newline: bytes) -> Iterator[bytes]:
    """JSON in pieces, with a line for each key, each row of a matrix and each encoder."""
    inner = newline + b"  "
    if isinstance(value, dict) and value:
        for place, (key, item) in enumerate(value.items()):
            yield (b"," if place else b"{") + inner + _encode(key) + b": "
            yield from _layout(item, inner)
        yield newline + b"}"
    elif _has_a_line_each(value):
        for place, item in enumerate(value):
            yield (b"," if place else b"[") + inner
            if isinstance(item, np.ndarray):
                yield from _layout(item, inner)
            else:
                yield _encode(item)
        yield newline + b"]"
    else:
        yield _encode(value)


def _has_a_line_each(value: Any) -> bool:
    """Whether this is a matrix or a list of objects, and short enough to be read."""
    if isinstance(value, np.ndarray):
        return value.ndim > 1 and 1 < len(value) <= _MOST_LINES
    return isinstance(value, list | tuple) and 0 < len(value) <= _MOST_LINES and isinstance(value[0], dict)


def _encode(value: Any) -> bytes:
    return msgspec.json.encode(value, enc_hook=lambda array: array.tolist())
