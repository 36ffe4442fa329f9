"""The Python that repeats a call, with which a report ends."""

import inspect
import math
import os
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from rosenblatt.io.frame import is_table
from rosenblatt.models.base import Model

_LONGEST_LINE = 100
_signature = cache(inspect.signature)


def written_call(function: Callable[..., Any], arguments: Mapping[str, Any], *, fitted: bool = False) -> str:
    """The call, without the arguments that are at their defaults.

    A frame cannot be written out, nor a model that is used as it was `fitted`. Each goes by its parameter's name.

    >>> def train(data, target=None, *, folds=5, tol=0.1): ...
    >>> print(written_call(train, {"data": "a.csv", "target": "y", "folds": 5, "tol": None}))
    import rosenblatt as rb
    <BLANKLINE>
    rb.train('a.csv', target='y', tol=None)
    """
    lines = ["import rosenblatt as rb", ""]
    words = []
    for name, parameter in _signature(function).parameters.items():
        value = arguments.get(name, parameter.default)
        if value is parameter.default:
            continue
        if is_table(value) or (fitted and isinstance(value, Model)):
            lines.append(f"# {name} is your {'frame' if is_table(value) else 'fitted model'}.")
            text = name
        else:
            text = _written(value)
        if parameter.default is parameter.empty:
            words.append(text)
        elif text != _written(parameter.default):
            words.append(f"{name}={text}")
    call = f"rb.{function.__name__}({', '.join(words)})"
    if len(call) > _LONGEST_LINE:
        call = "\n".join([f"rb.{function.__name__}(", *(f"    {word}," for word in words), ")"])
    return "\n".join([*lines, call])


def _written(value: Any) -> str:
    """A value as Python that needs no import but `rb`."""
    if hasattr(value, "get_params") and type(value).__module__.startswith("rosenblatt."):
        return _written_estimator(value)
    if isinstance(value, os.PathLike):
        return repr(os.fspath(value))
    if hasattr(value, "tolist"):
        return _written(value.tolist())
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_written(key)}: {_written(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_written, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(_written, value))}{',' if len(value) == 1 else ''})"
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    return repr(value)


def _written_estimator(estimator: Any) -> str:
    """A model or its `Features`. Their own `repr` would cut a long setting short."""
    defaults = type(estimator)().get_params(deep=False)
    settings = {name: _written(value) for name, value in estimator.get_params(deep=False).items()}
    changed = [f"{name}={text}" for name, text in settings.items() if text != _written(defaults[name])]
    return f"rb.{type(estimator).__name__}({', '.join(changed)})"
