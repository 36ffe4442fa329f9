"""The estimators' settings as options."""

import shlex
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from rosenblatt.errors import SettingError
from rosenblatt.wording import SHORT_NAMES, quoted

Model = Literal["perceptron", "linear", "logistic", "kernel"]

_NUMBERS = "learning_rate", "tol", "margin", "c", "alpha", "threshold", "gamma"


@dataclass(frozen=True, kw_only=True)
class Settings:
    model: Model = "perceptron"
    """For classes, a perceptron, a logistic neuron or a kernel perceptron. For a quantity, a linear neuron."""
    units: str | None = None
    """Association units, which let the model bend: a count, or auto."""
    threshold: str | None = None
    """Where to part two classes: a probability or a score, or f1 or balanced to choose the best."""
    textbook: bool = False
    """The plain method: a zero start, rows in order, no scaling and no margin."""
    learning_rate: str | None = None
    """The size of each update, or auto for the linear and logistic neurons."""
    epochs: Annotated[int | None, Parameter(alias="--max-iter")] = None
    """The most epochs or iterations to run."""
    tol: str | None = None
    """Stop when the gain falls below this. With none, run all the epochs."""
    tie: Literal["positive", "negative", "mistake"] | None = None
    """What a perceptron's score of exactly 0 means."""
    keep: Literal["auto", "last", "average", "best", "vote"] | None = None
    """Which of a perceptron's weights become the model. vote is for the kernel."""
    margin: str | None = None
    """A perceptron also updates on rows that are right by less than this number, or auto."""
    c: Annotated[str | None, Parameter(name=("--C", "--c"))] = None
    """The inverse strength of the logistic neuron's penalty: a number, cv, auto or none."""
    alpha: str | None = None
    """The strength of the linear neuron's penalty: a number, cv or auto."""
    l1_ratio: float | None = None
    """The share of the penalty that is L1, from 0 to 1. L1 sets weights to exactly 0."""
    batch_size: int | None = None
    """Rows in each update of the linear and logistic neurons. By default, all."""
    kernel: Literal["linear", "poly", "rbf"] | None = None
    """The kernel perceptron's kernel."""
    degree: int | None = None
    """The degree of the poly kernel."""
    gamma: str | None = None
    """The kernel's scale: a number, or scale."""
    coef0: float | None = None
    """The constant in the poly kernel."""
    class_weight: str | None = None
    """balanced, or weights such as event=5,noise=1."""
    standardize: Annotated[bool | None, Parameter(negative="--no-standardize")] = None
    """Train as if each column had mean 0 and variance 1."""
    shuffle: Annotated[bool | None, Parameter(negative="--no-shuffle")] = None
    """Take the rows in a fresh order each epoch."""
    intercept: Annotated[
        bool | None, Parameter(alias="--fit-intercept", negative=("--no-intercept", "--no-fit-intercept"))
    ] = None
    """Learn a bias."""
    seed: Annotated[int | None, Parameter(alias="--random-state")] = None
    """The seed of the shuffle."""

    def given(self) -> dict[str, Any]:
        """The settings that were given, as the library takes them. It checks them."""
        given = {name: value for name, value in vars(self).items() if value is not None and name != "model"}
        given |= {name: _number(given[name]) for name in _NUMBERS if name in given}
        if self.units and self.units.isdecimal():
            given["units"] = int(self.units)
        if self.class_weight not in (None, "balanced"):
            given["class_weight"] = dict(map(_class_weight, given["class_weight"].split(",")))
        return given


def _class_weight(entry: str) -> tuple[str, float]:
    label, _, weight = map(str.strip, entry.rpartition("="))
    if not (label and isinstance(value := _number(weight), float)):
        raise SettingError(f"--class-weight takes balanced, or label=weight pairs, not {quoted(entry)}.")
    return label, value


def as_flag(name: str, value: object) -> str:
    """A setting of the library's, as it is typed on the command line.

    >>> as_flag("max_iter", 50), as_flag("fit_intercept", False), as_flag("missing", ["no data"]), as_flag("tol", ...)
    ('--epochs 50', '--no-intercept', "--missing 'no data'", '--tol')
    """
    flag = SHORT_NAMES.get(name, name).replace("_", "-")
    if value is ... or isinstance(value, bool):
        return f"--{'no-' * (value is False)}{flag}"
    words = value if isinstance(value, list | tuple) else ["none" if value is None else value]
    return f"--{flag} {shlex.quote(','.join(map(str, words)))}"


def _number(text: str) -> float | str | None:
    """A word such as auto stays, for the learner to check."""
    try:
        return float(text)
    except ValueError:
        return None if text.lower() == "none" else text


SettingOptions = Annotated[Settings, Parameter(name="*", group="Model")]
DEFAULT_SETTINGS = Settings()
