"""How a model declares its settings.

Each setting is one line in a class that is marked `has_settings`. The constructor, scikit-learn's `get_params`, the
checks, `textbook` and the model file all follow from that line.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, TypeVar, dataclass_transform

from rosenblatt.core.errors import SettingError
from rosenblatt.core.settings import check_choice, check_count, check_jobs, check_number, draw_seed
from rosenblatt.core.wording import option
from rosenblatt.preprocessing.units.training import check_units

Check = Callable[[str, Any], None]
"""Takes a setting's name and value, and raises `SettingError` if the value makes no sense."""


_ModelClass = TypeVar("_ModelClass", bound=type[Any])


class Setting(NamedTuple):
    """What a model's class knows of one of its settings."""

    default: Any
    check: Check | None
    textbook: Any


def setting(default: Any, check: Check | None = None, *, textbook: Any = ..., positional: bool = False) -> Any:
    """Declare a setting: its default, its check, and its value in the textbook's method if that differs.

    A setting has no `check` if any value will do, or if it can only be checked against the data.
    """
    declared = Setting(default, check, default if textbook is ... else textbook)
    return field(default=default, kw_only=not positional, metadata={"setting": declared})


@dataclass_transform(kw_only_default=True, eq_default=False)
def has_settings(model_class: _ModelClass) -> _ModelClass:
    """Give a model its constructor and its `declared_settings`, from the `setting` lines in its body."""
    dataclass(model_class, kw_only=True, eq=False, repr=False)
    model_class.declared_settings = {each.name: each.metadata["setting"] for each in fields(model_class) if each.init}
    # Dask tells dataclasses apart by their fields alone, so it would take two fits with the same settings for one.
    del model_class.__dataclass_fields__
    return model_class


# The checks that several settings share.


def positive(*also: str | None) -> Check:
    """Check for a finite number above 0, or one of `also`."""
    return lambda name, value: check_number(name, value, also=also)


def non_negative(*also: str | None) -> Check:
    """Check for a finite number from 0 up, or one of `also`."""
    return lambda name, value: check_number(name, value, zero=True, also=also)


def one_of(*choices: object) -> Check:
    """Check for one of the `choices`."""
    return lambda name, value: check_choice(name, value, choices)


def count_or(other: str | None) -> Check:
    """Check for a whole number from 1 up, or the `other` value."""

    def check(name: str, value: Any) -> None:
        if value != other:
            check_count(name, value)

    return check


def share(name: str, value: Any) -> None:
    """Check for a number from 0 to 1."""
    check_number(name, value, zero=True)
    if value > 1:
        raise SettingError(f"{option(name)} is a share, from 0 to 1, and cannot be {value!r}.")


def seed(_name: str, value: Any) -> None:
    """Check for what scikit-learn takes as a `random_state`."""
    draw_seed(value, check_only=True)


def thread_count(_name: str, value: Any) -> None:
    """Check for what scikit-learn takes as `n_jobs`."""
    check_jobs(value)


def unit_count(_name: str, value: Any) -> None:
    """Check for a number of association units, or "auto"."""
    check_units(value)
