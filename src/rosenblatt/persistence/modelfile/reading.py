"""Opening a model file. All that is in it is checked, since the kernels check no bounds."""

import importlib
import inspect
import os
from typing import Any

import msgspec
import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.core.errors import ModelFileError
from rosenblatt.core.history import History
from rosenblatt.core.paths import as_path
from rosenblatt.models.base import Model
from rosenblatt.persistence.modelfile.labels import restored_classes
from rosenblatt.persistence.modelfile.migration import migrated
from rosenblatt.persistence.modelfile.schema import (
    FORMAT,
    VERSION,
    File,
    FormatHeader,
    StoredHistory,
    stored_attributes,
)
from rosenblatt.persistence.modelfile.values import finite, restored, restored_setting
from rosenblatt.preprocessing import Choices, Encoding

KINDS = "perceptron", "logistic", "linear", "kernel"


def load(path: str | os.PathLike[str]) -> Any:
    """Open a model file as the estimator that was saved.

    Parameters
    ----------
    path
        A file that `save` or the command `train` wrote, in this release or an earlier one.

    Returns
    -------
    estimator
        The fitted model, which predicts as it did and can go on learning.

    Raises
    ------
    ModelFileError
        If the file is no model file, is damaged, or comes from a newer release.

    Examples
    --------
    >>> import tempfile
    >>> import rosenblatt as rb
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     rb.save(rb.LinearNeuron().fit([[1], [2], [3]], [10, 20, 30]), f"{folder}/model.json")
    ...     model = rb.load(f"{folder}/model.json")
    >>> model.predict([[4]]).round(6).tolist()
    [40.0]
    """
    return with_public_features(load_model(path, estimator=True))


def with_public_features(model: Any) -> Any:
    """The estimator, with its choice of features as a `Features`."""
    from rosenblatt.models.estimators import Features

    choices = model.features
    if isinstance(choices, Choices) and not choices.types:
        model.features = Features(choices.categorical, choices.text, choices.ignore, choices.keep)
    return model


def model_class(kind: str, *, estimator: bool = False) -> Any:
    """The model of this `kind`, from the file of that name in `models/`, or the `estimator` that is built on it."""
    if kind not in KINDS:
        raise ValueError(f"there is no model called {kind!r}")
    module = importlib.import_module("rosenblatt.models.estimators" if estimator else f"rosenblatt.models.{kind}")
    models = (each for each in vars(module).values() if isinstance(each, type) and issubclass(each, Model))
    return next(each for each in models if each.__module__ == module.__name__ and getattr(each, "kind", None) == kind)


def load_model(path: str | os.PathLike[str], *, estimator: bool = False) -> Any:
    """Like `load`, but by default without the second that scikit-learn takes to import."""
    # An editor may have added a byte-order mark.
    content = as_path(path).read_bytes().removeprefix(b"\xef\xbb\xbf")
    _check_header(content, path)
    try:
        file = msgspec.json.decode(content, type=File)
        file = migrated(file)
        return _rebuild(file, model_class(file.model, estimator=estimator))
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        detail = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ModelFileError(f"{path} is damaged: {detail}.") from None


def _check_header(content: bytes, path: str | os.PathLike[str]) -> None:
    """Raise unless this is a model file of a version that we can read."""
    try:
        header = msgspec.json.decode(content, type=FormatHeader)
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


def _rebuild(file: File, kind: type[Model]) -> Model:
    """The model that a file holds. A setting that the file lacks is newer than the file, and keeps its default."""
    if unknown := file.settings.keys() - inspect.signature(kind).parameters.keys():
        raise ValueError(f"this model has no setting {min(unknown)!r}")
    model = kind(**{name: restored_setting(name, value) for name, value in file.settings.items()})
    model.check_settings()
    if model.classifies:
        model.classes_ = restored_classes(file.classes or [], file.class_type or "")
    encoding = restored(file.encoding, Encoding | None)
    if encoding is not None:
        encoding.check()
    model.set_columns(encoding, file.n_columns, file.columns)
    for name, form in stored_attributes(kind).items():
        if name in file.fitted:
            setattr(model, name, restored(file.fitted[name], form))
    parameters = np.column_stack([np.array(file.weights), file.biases])
    if not _shapes_agree(file, model, parameters) or file.stop_reason == "diverged":
        raise ValueError("its weights do not match its features and classes")
    model.set_parameters(parameters)
    model.stop_reason_ = file.stop_reason
    model.context_ = file.context
    model.history_ = _history(file.history, parameters.shape)
    model.n_iter_ = len(model.history_)
    model.import_state({name: finite(values) for name, values in file.state.items()})
    model.parameters()  # It raises unless the weights fit all else.
    return model


def _shapes_agree(file: File, model: Model, parameters: Floats) -> bool:
    """Whether there is a name for each column, a neuron for each output, and a weight and a mean for each feature."""
    if file.n_columns <= 0 or (file.columns and len(file.columns) != file.n_columns):
        return False
    if len(parameters) != model.n_outputs or (model.is_linear and parameters.shape[1] != model.n_encoded + 1):
        return False
    means = vars(model).get("means_")
    return means is None or means.shape == (model.n_encoded,)


def _history(stored: StoredHistory, shape: tuple[int, ...]) -> History:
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
