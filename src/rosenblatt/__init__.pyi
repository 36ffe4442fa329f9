from . import datasets as datasets
from . import plot as plot
from . import seismic as seismic
from .diagnostics.least_squares import least_squares as least_squares
from .diagnostics.rates import learning_rate_study as learning_rate_study
from .diagnostics.rates import stable_learning_rate as stable_learning_rate
from .diagnostics.separability import separability as separability
from .diagnostics.subset import separable_subset as separable_subset
from .estimators import Features as Features
from .estimators import KernelPerceptron as KernelPerceptron
from .estimators import LinearNeuron as LinearNeuron
from .estimators import LogisticNeuron as LogisticNeuron
from .estimators import Perceptron as Perceptron
from .evaluation.evaluate import evaluate as evaluate
from .evaluation.explain import explain as explain
from .explorer import explore as explore
from .export import to_onnx as to_onnx
from .export import to_torch as to_torch
from .modelfile import load as load
from .modelfile import save as save
from .neuron import Neuron as Neuron
from .tables.frames import read_table as read_table
from .textbook import perceptron_step as perceptron_step
from .textbook import trace as trace

__version__: str
