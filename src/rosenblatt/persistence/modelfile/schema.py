"""The keys of a model file."""

from typing import Any

import msgspec

from rosenblatt.core.history import StopReason

FORMAT = "rosenblatt-model"
VERSION = 3

Label = str | bool | int | float


class FormatHeader(msgspec.Struct):
    """The keys that are read first, since they say how to read the rest."""

    format: str = ""
    version: int = 0


class StoredHistory(msgspec.Struct):
    """A `History`. `parameters` has the weights and the bias of each neuron at each of the `steps`."""

    steps: list[int]
    parameters: list[list[list[float]]]
    mistakes: list[int] | None = None
    costs: list[float] | None = None


class File(msgspec.Struct):
    """`docs/model-file.md` describes each key. Version 1 lacks those with a default."""

    format: str
    version: int
    model: str
    features: list[str] | None
    classes: list[Label] | None
    class_type: str | None
    weights: list[list[float]]
    biases: list[float]
    stop_reason: StopReason
    settings: dict[str, Any]
    context: dict[str, Any]
    history: StoredHistory
    state: dict[str, float | list[Any]]
    columns: list[str] | None = None
    n_columns: int = 0
    encoding: dict[str, Any] | None = None
    fitted: dict[str, Any] = {}


def stored_attributes(kind: type) -> dict[str, Any]:
    """The name and type of each fitted attribute that a model's class, or a base of it, lists in `stored`."""
    return {name: form for base in reversed(kind.__mro__) for name, form in vars(base).get("stored", {}).items()}
