"""Every public function and class names its parameters, in its signature and in its docstring."""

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


def section(title, docstring):
    """The text under a heading of a NumPy-style docstring, or nothing."""
    found = re.search(rf"^{title}\n-+\n(.*?)(?=\n\n[\w ]+\n-+\n|\Z)", docstring, re.DOTALL | re.MULTILINE)
    return found[1] if found else ""


def names_in(text):
    entries = [line.partition(" : ")[0] for line in text.splitlines() if line[:1].strip()]
    return [name for entry in entries for name in entry.split(", ")]


def public_objects():
    for module in (rb, rb.plot, rb.seismic):
        for name in module.__all__:
            if not inspect.ismodule(getattr(module, name)):
                yield pytest.param(getattr(module, name), id=f"{module.__name__}.{name}")
    for name, value in vars(rb.datasets).items():
        if getattr(value, "__module__", None) == rb.datasets.__name__ and not name.startswith("_"):
            yield pytest.param(value, id=f"rosenblatt.datasets.{name}")


@pytest.mark.parametrize("public", list(public_objects()))
def test_a_public_name_has_a_real_signature_and_a_full_docstring(public):
    signature = inspect.signature(public)
    docstring = inspect.getdoc(public)
    assert not any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature.parameters.values())
    documented = names_in(section("Parameters", docstring))
    if inspect.isclass(public) and not documented:  # A record's fields may be listed as its attributes.
        assert set(signature.parameters) <= set(names_in(section("Attributes", docstring)))
    else:
        assert sorted(name.lstrip("*") for name in documented) == sorted(signature.parameters)
    if not inspect.isclass(public) and signature.return_annotation is not None:
        assert section("Returns", docstring)
    assert ">>>" in section("Examples", docstring)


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
