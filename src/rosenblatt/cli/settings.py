"""The estimators' settings as options."""

import inspect
import shlex
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from rosenblatt.errors import SettingError
from rosenblatt.wording import listed, quoted

Model = Literal["perceptron", "linear", "logistic"]

_SETTING_NAMES = {"epochs": "max_iter", "seed": "random_state", "intercept": "fit_intercept", "c": "C"}
_FLAGS = {"max_iter": "epochs", "random_state": "seed", "fit_intercept": "intercept", "n_jobs": "jobs"}


@dataclass(frozen=True, kw_only=True)
class Settings:
    model: Model = "perceptron"
    """A perceptron or a logistic neuron for classes, or a linear neuron for a quantity."""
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
    keep: Literal["auto", "last", "average", "best"] | None = None
    """Which of a perceptron's weights become the model."""
    margin: str | None = None
    """A perceptron also updates on rows that are right by less than this number, or auto."""
    c: Annotated[str | None, Parameter(name=("--C", "--c"))] = None
    """The inverse strength of the logistic neuron's penalty, or none."""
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

    def learner(self, n_jobs: int | None = None) -> Any:
        """A learner with these settings, checked. Class weights by label wait for `weights_by_class`."""
        from rosenblatt.modelfile import model_class

        kind, settings = model_class(self.model), dict[str, Any](n_jobs=n_jobs)
        for option, value in vars(self).items():
            if value is not None and option not in ("model", "textbook"):
                name = _SETTING_NAMES.get(option, option)
                if name not in inspect.signature(kind).parameters:
                    raise SettingError(f"--{option.replace('_', '-')} does not apply to --model {self.model}.")
                settings[name] = _number(value) if option in ("learning_rate", "tol", "margin", "c") else value
        learner = kind.textbook(**settings) if self.textbook else kind(**settings)
        learner.check_settings()
        return learner

    def weights_by_class(self, classes: list[str]) -> dict[str, float] | None:
        """The weights that --class-weight gives by label, if it does."""
        if self.class_weight in (None, "balanced"):
            return None
        weights = {}
        for entry in str(self.class_weight).split(","):
            label, _, weight = map(str.strip, entry.rpartition("="))
            if label not in classes or not isinstance(value := _number(weight), float):
                raise SettingError(
                    f"--class-weight takes balanced, or label=weight pairs, not {quoted(entry)}. "
                    f"The labels are {listed(map(quoted, classes))}."
                )
            weights[label] = value
        return weights


def as_flag(name: str, value: object) -> str:
    """A setting of the library's, as it is typed on the command line.

    >>> as_flag("max_iter", 50), as_flag("fit_intercept", False), as_flag("missing", ["no data"]), as_flag("tol", ...)
    ('--epochs 50', '--no-intercept', "--missing 'no data'", '--tol')
    """
    flag = _FLAGS.get(name, name).replace("_", "-")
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
