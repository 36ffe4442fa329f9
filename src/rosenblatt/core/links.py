"""Inverse links, or activations: from a model's scores to its outputs, in NumPy, ONNX, PyTorch and SQL."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.core.neuron import probabilities


class InverseLink(ABC):
    """Turns scores of shape (rows, outputs) into a regressor's value for each row, or a row of probabilities."""

    @abstractmethod
    def in_numpy(self, scores: Floats) -> Floats:
        """The outputs as an array."""

    @abstractmethod
    def in_onnx(self, graph: Any, scores: str) -> str:
        """Add the steps to an ONNX graph, and give the name of their result."""

    @abstractmethod
    def in_torch(self, scores: Any) -> Any:
        """The outputs as a tensor, by its own methods. A single score comes with no axis of its own."""

    @abstractmethod
    def in_sql(self, query: Any, scores: list[str]) -> list[str]:
        """An expression for each output, from the scores' names. It may add steps to the query."""


class Identity(InverseLink):
    """The score is the prediction."""

    def in_numpy(self, scores: Floats) -> Floats:
        return scores[:, 0]

    def in_onnx(self, graph: Any, scores: str) -> str:
        return str(graph.step("Reshape", scores, [-1]))

    def in_torch(self, scores: Any) -> Any:
        return scores

    def in_sql(self, query: Any, scores: list[str]) -> list[str]:
        return scores


class Exponential(InverseLink):
    """A prediction that is never negative. Adding to the score multiplies it."""

    def in_numpy(self, scores: Floats) -> Floats:
        return np.exp(scores[:, 0])

    def in_onnx(self, graph: Any, scores: str) -> str:
        return str(graph.step("Exp", graph.step("Reshape", scores, [-1])))

    def in_torch(self, scores: Any) -> Any:
        return scores.exp()

    def in_sql(self, query: Any, scores: list[str]) -> list[str]:
        return [query.exp(scores[0])]


class Sigmoid(InverseLink):
    """Two classes' probabilities from one score. That is softmax with a score of 0 for the first class."""

    def in_numpy(self, scores: Floats) -> Floats:
        return probabilities(scores)

    def in_onnx(self, graph: Any, scores: str) -> str:
        return str(graph.step("Softmax", graph.step("Mul", scores, [[0.0, 1.0]])))

    def in_torch(self, scores: Any) -> Any:
        return (scores.unsqueeze(-1) * scores.new_tensor([0.0, 1.0])).softmax(-1)

    def in_sql(self, query: Any, scores: list[str]) -> list[str]:
        return [query.sigmoid(f"-{scores[0]}"), query.sigmoid(scores[0])]


class Softmax(InverseLink):
    """Probabilities from a score for each class."""

    def in_numpy(self, scores: Floats) -> Floats:
        return probabilities(scores)

    def in_onnx(self, graph: Any, scores: str) -> str:
        return str(graph.step("Softmax", scores))

    def in_torch(self, scores: Any) -> Any:
        return scores.softmax(-1)

    def in_sql(self, query: Any, scores: list[str]) -> list[str]:
        return list(query.softmax(scores))
