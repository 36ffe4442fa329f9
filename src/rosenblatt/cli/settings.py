"""The estimators' settings as options. Those that are not given are left out, and the library checks the others."""

import re
import shlex
from argparse import SUPPRESS, ArgumentTypeError, BooleanOptionalAction
from functools import partial

from rosenblatt.cli.parsing import option, under
from rosenblatt.core.wording import SHORT_NAMES, quoted

_SIGNS = {"up": 1, "1": 1, "+1": 1, "down": -1, "-1": -1}


def _number(text: str) -> float | str | None:
    """A word such as auto stays, for the learner to check."""
    try:
        return float(text)
    except ValueError:
        return None if text.lower() == "none" else text


def _count(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _class_weights(text: str) -> dict[str, float] | str:
    if text == "balanced":
        return text
    weights = {}
    for entry in text.split(","):
        label, _, number = map(str.strip, entry.rpartition("="))
        weight = _number(number)
        if not label or not isinstance(weight, float):
            raise ArgumentTypeError(f"it takes balanced, or label=weight pairs, not {quoted(entry)}")
        weights[label] = weight
    return weights


def _pairs(text: str) -> int | str | list[list[str]]:
    if text == "auto" or text.isdecimal():
        return _count(text)
    pairs = [[name.strip() for name in re.split("[:*]", entry)] for entry in text.split(",")]
    if any(len(pair) != 2 for pair in pairs):
        raise ArgumentTypeError(f"it takes auto, a count, or pairs such as age:income,age:site, not {quoted(text)}")
    return pairs


def _directions(text: str) -> dict[str, int]:
    signs = {}
    for entry in text.split(","):
        column, _, direction = map(str.strip, entry.rpartition("="))
        if not column or direction.lower() not in _SIGNS:
            raise ArgumentTypeError(f"it takes column=up or column=down, not {quoted(entry)}")
        signs[column] = _SIGNS[direction.lower()]
    return signs


_setting = partial(option, default=SUPPRESS)
_switch = partial(_setting, action=BooleanOptionalAction)

MODEL = _setting(
    "--model",
    ("perceptron", "linear", "logistic", "kernel"),
    "By default, linear for a quantity, and for classes perceptron, or logistic with --curves.",
)
SETTINGS = [
    *under(
        "training",
        _setting("--units", _count, "Association units, which let the model bend: a count, or auto."),
        _setting("--textbook", bool, "The plain method: a zero start, rows in order, no scaling and no margin."),
        _setting("--epochs --max-iter", int, "The most epochs or iterations to run."),
        _setting("--tol", _number, "Stop when the gain falls below this. With none, run all the epochs."),
        _setting("--learning-rate", _number, "The size of each update, or auto for the linear and logistic neurons."),
        _switch("--standardize", bool, "Train as if each column had mean 0 and variance 1."),
        _switch("--shuffle", bool, "Take the rows in a fresh order each epoch."),
        _switch("--intercept --fit-intercept", bool, "Learn a bias."),
        _setting("--seed --random-state", int, "The seed of the shuffle."),
    ),
    *under(
        "for any model of classes",
        _setting("--threshold", _number, "Where to part two classes: a probability or a score, or f1 or balanced."),
        _setting("--class-weight", _class_weights, "balanced, or weights such as event=5,noise=1."),
    ),
    *under(
        "for --model linear",
        _setting(
            "--loss",
            ("squared_error", "poisson", "gamma"),
            "The linear neuron's loss. poisson suits counts and gamma prices, and neither predicts less than 0.",
        ),
        _setting("--exposure", str, "With poisson or gamma: a column that multiplies the prediction, such as years."),
        _setting("--alpha", _number, "The strength of the linear neuron's penalty: a number, cv or auto."),
    ),
    *under(
        "for --model logistic",
        _setting(
            "--C --c", _number, "The inverse strength of the logistic neuron's penalty: a number, cv, auto or none."
        ),
    ),
    *under(
        "for --model linear or logistic",
        _setting("--curves", bool, "Give each column of numbers a curve in place of one weight."),
        _setting("--pairs", _pairs, "With curves, columns that act together: auto, a count, or a:b,c:d."),
        _setting(
            "--monotone", _directions, "Let the score only rise or fall with some columns, as in age=up,debt=down."
        ),
        _setting(
            "--l1-ratio", float, "The share of the penalty that is L1, from 0 to 1. L1 sets weights to exactly 0."
        ),
        _setting("--batch-size", int, "Rows in each update of the linear and logistic neurons. By default, all."),
    ),
    *under(
        "for --model perceptron or kernel",
        _setting(
            "--keep",
            ("auto", "last", "average", "best", "vote"),
            "Which of a perceptron's weights become the model. vote is for the kernel.",
        ),
        _setting("--margin", _number, "A perceptron also updates on rows that are right by less than this, or auto."),
        _setting("--tie", ("positive", "negative", "mistake"), "What a perceptron's score of exactly 0 means."),
    ),
    *under(
        "for --model kernel",
        _setting("--kernel", ("linear", "poly", "rbf"), "The kernel perceptron's kernel."),
        _setting("--degree", int, "The degree of the poly kernel."),
        _setting("--gamma", _number, "The kernel's scale: a number, or scale."),
        _setting("--coef0", float, "The constant in the poly kernel."),
    ),
]


def as_flag(name: str, value: object) -> str:
    """A setting of the library's, as it is typed on the command line.

    >>> as_flag("max_iter", 50), as_flag("fit_intercept", False), as_flag("missing", ["no data"]), as_flag("tol", ...)
    ('--epochs 50', '--no-intercept', "--missing 'no data'", '--tol')
    """
    flag = SHORT_NAMES.get(name, name).replace("_", "-")
    if value is ... or value is True:
        return f"--{flag}"
    if value is False:
        return f"--no-{flag}"
    if value is None:
        return f"--{flag} none"
    words = value if isinstance(value, list | tuple) else [value]
    return f"--{flag} {shlex.quote(','.join(map(str, words)))}"
