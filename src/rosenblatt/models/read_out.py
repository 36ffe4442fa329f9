"""A stream keeps its weights in its state. To copy them out after every batch would cost more than a sparse batch."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.core.history import History, Recorder

IN_STATE: Floats = np.empty((0, 1))
"""Stands for parameters that are read out of the state when they are asked for."""


class FromStream:
    """An attribute that a stream drops, and that the model's `_read_out` gives again."""

    def __set_name__(self, _: type, name: str) -> None:
        self._name = name

    def __get__(self, model: Any, _: type | None = None) -> Any:
        if model is None or model._row_state is None:
            if self._name == "means_":
                return None
            raise AttributeError(f"The model has no {self._name} until it is fitted.")
        with model._lock:
            return model._read_out(self._name)


def is_read_out(model: object) -> bool:
    """Whether the weights stand in `coef_` and `intercept_`, where a user may have edited them."""
    return "coef_" in model.__dict__ or "intercept_" in model.__dict__


def forget_read_out(model: object) -> None:
    """Drop the attributes that the next update would make stale."""
    for name in ("coef_", "intercept_", "means_"):
        model.__dict__.pop(name, None)


def batch_history(measure: Literal["mistakes", "costs"], value: float) -> History:
    """A history of one step, whose weights are still in the state."""
    values: Any = np.array([value])
    return History(IN_STATE, IN_STATE, np.zeros(1, np.int64), **{measure: values})


def with_weights(history: History, parameters: Floats) -> History:
    """That history, with the parameters in which its step ended."""
    recorder = Recorder("costs", parameters.shape)
    recorder.add(0, parameters)
    return replace(recorder.history(), mistakes=history.mistakes, costs=history.costs)
