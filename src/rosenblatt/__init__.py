"""One neuron, done completely."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from rosenblatt import datasets, plot, seismic
    from rosenblatt.diagnostics.least_squares import least_squares
    from rosenblatt.diagnostics.rates import learning_rate_study, stable_learning_rate
    from rosenblatt.diagnostics.separability import separability
    from rosenblatt.diagnostics.subset import separable_subset
    from rosenblatt.estimators import LinearNeuron, LogisticNeuron, Perceptron
    from rosenblatt.explorer import explore
    from rosenblatt.export import to_onnx, to_torch
    from rosenblatt.learners.steps import perceptron_step, trace
    from rosenblatt.modelfile import load, save
    from rosenblatt.neuron import Neuron

__all__ = [
    "LinearNeuron",
    "LogisticNeuron",
    "Neuron",
    "Perceptron",
    "datasets",
    "explore",
    "learning_rate_study",
    "least_squares",
    "load",
    "perceptron_step",
    "plot",
    "save",
    "seismic",
    "separability",
    "separable_subset",
    "stable_learning_rate",
    "to_onnx",
    "to_torch",
    "trace",
]

# Names load on first use, so that the command line starts without NumPy, Numba or scikit-learn.
_HOMES = {
    "LinearNeuron": "estimators",
    "LogisticNeuron": "estimators",
    "Neuron": "neuron",
    "Perceptron": "estimators",
    "explore": "explorer",
    "learning_rate_study": "diagnostics.rates",
    "least_squares": "diagnostics.least_squares",
    "load": "modelfile",
    "perceptron_step": "learners.steps",
    "save": "modelfile",
    "separability": "diagnostics.separability",
    "separable_subset": "diagnostics.subset",
    "stable_learning_rate": "diagnostics.rates",
    "to_onnx": "export",
    "to_torch": "export",
    "trace": "learners.steps",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'rosenblatt' has no attribute {name!r}")
    if name in _HOMES:
        globals()[name] = getattr(import_module(f"rosenblatt.{_HOMES[name]}"), name)
        return globals()[name]
    return import_module(f"rosenblatt.{name}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
