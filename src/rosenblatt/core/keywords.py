"""Passing on the many keywords of a public function, so that each is written only in its signature."""

from collections.abc import Collection, Mapping
from enum import Enum
from typing import Any


class Default(Enum):
    """The type of `DEFAULT`, which leaves a setting as the model has it. None would not do: `C=None` is a setting."""

    DEFAULT = "DEFAULT"

    def __repr__(self) -> str:
        return "DEFAULT"


DEFAULT = Default.DEFAULT


def passed_on(arguments: Mapping[str, Any], *, but: Collection[str]) -> dict[str, Any]:
    """A function's arguments by name, without those left at `DEFAULT`. Call it first of all, on `locals()`.

    >>> def fit(data, *, folds=5, C=DEFAULT, tol=DEFAULT):
    ...     return passed_on(locals(), but=["data"])
    >>> fit("table.csv", C=None)
    {'folds': 5, 'C': None}
    """
    return {name: value for name, value in arguments.items() if name not in but and value is not DEFAULT}
