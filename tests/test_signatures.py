"""The functions that take a table name every option, in their signatures and in their docstrings."""

import inspect
import re
from dataclasses import fields

import pytest

import rosenblatt as rb
from rosenblatt.cli import PROGRAM
from rosenblatt.core.keywords import DEFAULT
from rosenblatt.core.wording import SHORT_NAMES
from rosenblatt.io.options import Columns, Reading

MODELS = [rb.Perceptron, rb.LinearNeuron, rb.LogisticNeuron, rb.KernelPerceptron]
FUNCTIONS = [rb.train, rb.diagnose, rb.score, rb.read_table]


def defaults_of(function):
    return {name: parameter.default for name, parameter in inspect.signature(function).parameters.items()}


def documented_parameters(function):
    section = re.search(r"^Parameters\n-+\n(.*?)\n\n\w+\n-+\n", inspect.getdoc(function), re.DOTALL | re.MULTILINE)
    return [name for line in section[1].splitlines() if line[:1].strip() for name in line.split(", ")]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_the_docstring_has_each_parameter_once(function):
    assert sorted(documented_parameters(function)) == sorted(defaults_of(function))


def test_train_takes_the_settings_of_every_model_and_no_others():
    # A model's `features` is an encoder, and train's are the columns to learn from.
    settings = {name for model in MODELS for name in model().get_params()} - {"features"}
    left_to_the_model = {name for name, default in defaults_of(rb.train).items() if default is DEFAULT}
    assert left_to_the_model == settings | set(SHORT_NAMES.values())


@pytest.mark.parametrize("function", FUNCTIONS)
def test_reading_options_are_there_with_their_defaults(function):
    expected = fields(Reading) if function is rb.score else fields(Reading) + fields(Columns)
    assert {field.name: field.default for field in expected}.items() <= defaults_of(function).items()


@pytest.mark.parametrize("name", ["train", "diagnose"])
def test_each_option_of_a_command_is_a_keyword(name):
    [command] = [command for command in PROGRAM.commands if command.name == name]
    spelt_otherwise = {"no_group": "group", "no_intercept": "fit_intercept"}
    keywords = {spelt_otherwise.get(option.name, option.name) for option in command.options}
    assert keywords - {"json", "scheduler"} <= set(defaults_of(getattr(rb, name)))


def test_a_setting_left_alone_keeps_the_estimators_value_and_none_is_a_value():
    X, y = rb.datasets.detector()
    with pytest.warns(UserWarning, match="max_iter=7"):
        model = rb.train(X.assign(event=y), "event", model=rb.Perceptron(max_iter=7), tol=None, folds=0).model
    assert (model.max_iter, model.tol) == (7, None)
