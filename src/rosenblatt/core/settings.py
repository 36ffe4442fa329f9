"""Checks on settings."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from rosenblatt.core.errors import SettingError
from rosenblatt.core.wording import option


def check_number(name: str, value: Any, *, zero: bool = False, also: tuple[str | None, ...] = ()) -> None:
    """Raise unless the setting is a finite number above 0 (or 0 itself, with `zero`), or one of `also`."""
    if isinstance(value, str) or value is None:
        fits = value in also
    else:
        real = type(value) is float or (isinstance(value, Real) and not isinstance(value, bool))
        fits = real and math.isfinite(value) and (value > 0 or (zero and value == 0))
    if fits:
        return
    others = "".join(f" or {choice!r}" for choice in also)
    raise SettingError(f"{option(name)} must be a number {'from 0 up' if zero else 'above 0'}{others}, not {value!r}.")


def check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    """Raise unless the setting called `name` is one of `choices`."""
    if not (type(value) is str or value is None or np.isscalar(value)) or value not in choices:
        raise SettingError(f"{option(name)} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_count(name: str, value: Any) -> None:
    """Raise unless the setting is a whole number from 1 up."""
    if not _is_whole(value) or value < 1:
        raise SettingError(f"{option(name)} must be a whole number from 1 up, not {value!r}.")


def check_flag(name: str, value: Any) -> None:
    """Raise unless the setting is True or False."""
    if not isinstance(value, (bool, np.bool_)):
        raise SettingError(f"{option(name)} must be True or False, not {value!r}.")


def check_jobs(n_jobs: Any) -> None:
    """Raise unless this is a number of threads."""
    if n_jobs is not None and (not _is_whole(n_jobs) or n_jobs == 0):
        raise SettingError(f"{option('n_jobs')} must be None or a whole number other than 0, not {n_jobs!r}.")


def draw_seed(random_state: Any, *, check_only: bool = False) -> int:
    """The seed that a `random_state` stands for. None draws from NumPy's global state, as in scikit-learn."""
    if _is_whole(random_state) and 0 <= random_state < 2**63:
        return int(random_state)
    if random_state is None or isinstance(random_state, np.random.RandomState | np.random.Generator):
        return 0 if check_only else int.from_bytes((random_state or np.random).bytes(4))
    raise SettingError(
        f"random_state must be None, a whole number from 0 up or a NumPy generator, not {random_state!r}."
    )


def _is_whole(value: Any) -> bool:
    return type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))
