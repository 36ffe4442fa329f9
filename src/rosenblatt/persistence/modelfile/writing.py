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


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator. The file appears whole or not at all."""
    if not isinstance(model, Model):
        raise SettingError(f"save takes one of Rosenblatt's estimators, then a path, not {type(model).__name__}.")
    model.check_usable()
    model.check_settings()
    parameters = model.parameters()
    history = model.history_
    encoding = model.encoding_
    if not np.isfinite(parameters).all():
        raise SettingError("The model's weights hold NaN or infinity, so it cannot be saved.")
    classes, class_type = plain_classes(model.classes_) if model.classifies else (None, None)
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
    is_matrix = isinstance(value, np.ndarray) and value.ndim > 1 and len(value) > 1
    is_objects = isinstance(value, list | tuple) and value and isinstance(value[0], dict)
    if isinstance(value, dict) and value:
        for place, (key, item) in enumerate(value.items()):
            yield (b"," if place else b"{") + inner + _encode(key) + b": "
            yield from _layout(item, inner)
        yield newline + b"}"
    elif (is_matrix or is_objects) and len(value) <= _MOST_LINES:
        for place, item in enumerate(value):
            yield (b"," if place else b"[") + inner
            yield from _layout(item, inner) if is_matrix else [_encode(item)]
        yield newline + b"]"
    else:
        yield _encode(value)


def _encode(value: Any) -> bytes:
    return msgspec.json.encode(value, enc_hook=lambda array: array.tolist())
