"""The feature stage in ONNX: each of the encoders' primitives, from an input for each column."""

from typing import Any, NamedTuple, assert_never

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.errors import SettingError
from rosenblatt.core.wording import listed, option, quoted
from rosenblatt.persistence.export.onnx_graph import Graph
from rosenblatt.preprocessing import Encoding
from rosenblatt.preprocessing.primitives import (
    Estimated,
    Filled,
    Held,
    IsEmpty,
    IsExtreme,
    IsMarker,
    Logarithm,
    OneHot,
    Primitive,
    Products,
    Ramps,
)


class FeatureTensor(NamedTuple):
    """Some features: a matrix or, with `indicators`, each row's place among them. The place `width` means none."""

    result: str
    width: int
    indicators: bool = False


def weighted(graph: Graph, pieces: list[FeatureTensor], weights: Floats) -> str:
    """The features times `weights`, which has a row for each. An indicator only looks its row up."""
    terms = []
    start = 0
    for piece in pieces:
        rows = weights[start : start + piece.width]
        start += piece.width
        if piece.indicators:
            terms.append(graph.step("Gather", np.vstack([rows, np.zeros_like(rows[:1])]), piece.result))
        else:
            terms.append(graph.step("MatMul", piece.result, rows))
    return terms[0] if len(terms) == 1 else graph.step("Sum", *terms)


def some_features(graph: Graph, pieces: list[FeatureTensor], columns: Array) -> str:
    """Some of the features, which are named in rising order, as one matrix."""
    matrices = []
    start = 0
    for piece in pieces:
        wanted = columns[(start <= columns) & (columns < start + piece.width)] - start
        start += piece.width
        if len(wanted) and piece.indicators:
            places = graph.cast(graph.step("Reshape", piece.result, [-1, 1]), np.int64)
            matrices.append(graph.cast(graph.step("Equal", places, wanted), np.float64))
        elif len(wanted):
            matrices.append(graph.step("Gather", piece.result, wanted, axis=1))
    return graph.step("Concat", *matrices, axis=1)


def ramps(graph: Graph, number: str, knots: tuple[float, ...]) -> FeatureTensor:
    """The `Ramps` of a matrix of one column."""
    beyond_start = graph.step("Sub", number, np.array(knots[:-1], np.float64))
    along = graph.step("Div", beyond_start, np.diff(knots).astype(np.float64))
    return FeatureTensor(graph.step("Min", graph.step("Max", along, 0.0), 1.0), len(knots) - 1)


def products(graph: Graph, first: FeatureTensor, second: FeatureTensor) -> FeatureTensor:
    """The `Products` of two runs of features."""
    left, right = (some_features(graph, [each], np.arange(each.width)) for each in (first, second))
    every_pair = graph.step("Mul", graph.step("Unsqueeze", left, [2]), graph.step("Unsqueeze", right, [1]))
    width = first.width * second.width
    return FeatureTensor(graph.step("Reshape", every_pair, [-1, width]), width)


def raw_columns(graph: Graph, encoding: Encoding, dtype: Any) -> tuple[list[FeatureTensor], dict[str, str]]:
    """The features, and the column that each input takes."""
    primitives = []
    refused = []
    for encoder in encoding.encoders:
        description = encoder.primitives()
        if description is None:
            refused.append(f"{quoted(encoder.name)} ({encoder.noun})")
        else:
            primitives += description
    if refused:
        raise SettingError(
            "ONNX cannot express the way that free text and dates become numbers, "
            f"and this model has {listed(refused)}. "
            f"Train again with such columns in {option('ignore')}, or export with {option('encoded', True)} "
            "and feed the result with model.encode(table)."
        )
    inputs = {
        column: graph.input(column, object if column_type.kind == "text" else dtype)
        for column, column_type in encoding.types.items()
    }
    translator = _OnnxTranslator(graph, inputs, dtype)
    pieces = [translator.features(primitive) for primitive in primitives]
    return pieces, {name: column for column, name in inputs.items()}


def _as_arrays(estimates: dict[int, Estimated], encoding: Encoding, fills: Array) -> tuple[Array, Array, Array]:
    """For each column, the places of the columns that estimate its gaps, their slopes, and the intercept."""
    # A column with fewer sources than the others has slopes of 0 in their place.
    places = {column: place for place, column in enumerate(encoding.columns)}
    sources = np.zeros((len(fills), max(len(each.slopes) for each in estimates.values())), np.int64)
    slopes = np.zeros(sources.shape)
    intercepts = fills.copy()
    for place, estimate in estimates.items():
        columns = [source.empty.column for source in estimate.sources if isinstance(source, Filled)]
        sources[place, : len(columns)] = [places[column] for column in columns]
        slopes[place, : len(columns)] = estimate.slopes
        intercepts[place] = estimate.intercept
    return sources, slopes, intercepts


def with_gaps_filled(graph: Graph, matrix: str, encoding: Encoding) -> str:
    """A matrix of plain numbers, with each NaN filled as the encoding fills it."""
    numbers = [primitive for encoder in encoding.encoders for primitive in encoder.primitives() or ()]
    estimates = {place: number for place, number in enumerate(numbers) if isinstance(number, Estimated)}
    plain = [number.number if isinstance(number, Estimated) else number for number in numbers]
    fills = np.array([number.fill for number in plain if isinstance(number, Filled)])
    is_empty = graph.step("IsNaN", matrix)
    filled = graph.step("Where", is_empty, fills, matrix)
    if not estimates:
        return filled
    sources, slopes, intercepts = _as_arrays(estimates, encoding, fills)
    parts = graph.step("Mul", graph.step("Gather", filled, sources, axis=1), slopes)
    estimated = graph.step("Add", graph.step("ReduceSum", parts, [2], keepdims=0), intercepts)
    return graph.step("Where", is_empty, estimated, matrix)


class _OnnxTranslator:
    """Adds primitives to a graph. `inputs` names each column's input, and `dtype` is that of its numbers."""

    def __init__(self, graph: Graph, inputs: dict[str, str], dtype: Any) -> None:
        self._graph = graph
        self._inputs = inputs
        self._dtype = dtype
        self._read: dict[IsEmpty, tuple[str, str]] = {}

    def features(self, primitive: Primitive) -> FeatureTensor:
        graph = self._graph
        match primitive:
            case IsEmpty():
                _, is_empty = self._numbers(primitive)
                return FeatureTensor(graph.cast(is_empty, np.float64), 1)
            case IsMarker(column, marker):
                numbers, _ = self._numbers(IsEmpty(column))
                is_marker = graph.step("Equal", numbers, np.array(marker, self._dtype))
                return FeatureTensor(graph.cast(is_marker, np.float64), 1)
            case IsExtreme():
                return FeatureTensor(graph.cast(self._is_extreme(primitive), np.float64), 1)
            case Filled() | Held() | Estimated():
                return FeatureTensor(self._number(primitive), 1)
            case Logarithm(column, of_zero):
                numbers = graph.cast(self._numbers(IsEmpty(column))[0], np.float64)
                is_zero = graph.step("Equal", numbers, 0.0)
                return FeatureTensor(graph.step("Where", is_zero, of_zero, graph.step("Log", numbers)), 1)
            case OneHot(column, places, default, width):
                place = graph.step(
                    "LabelEncoder",
                    self._inputs[column],
                    domain="ai.onnx.ml",
                    keys_strings=list(places),
                    values_int64s=list(places.values()),
                    default_int64=default,
                )
                return FeatureTensor(place, width, indicators=True)
            case Ramps(number, knots):
                return ramps(graph, self.features(number).result, knots)
            case Products(first, second):
                return products(graph, self.features(first), self.features(second))
            case _:
                assert_never(primitive)

    def _number(self, primitive: Filled | Held | Estimated) -> str:
        graph = self._graph
        match primitive:
            case Filled(empty, fill):
                numbers, is_empty = self._numbers(empty)
                return graph.step("Where", is_empty, fill, graph.cast(numbers, np.float64))
            case Held(number, extreme, low, high):
                numbers = self._number(number)
                nearer = graph.step("Min", graph.step("Max", numbers, low), high)
                return graph.step("Where", self._is_extreme(extreme), nearer, numbers)
            case Estimated(number, empty, intercept, sources, slopes):
                inputs = graph.step("Concat", *map(self._number, sources), axis=1)
                estimate = graph.step("Add", graph.step("MatMul", inputs, np.array(slopes)[:, np.newaxis]), intercept)
                return graph.step("Where", self._numbers(empty)[1], estimate, self._number(number))

    def _is_extreme(self, extreme: IsExtreme) -> str:
        graph = self._graph
        numbers, is_empty = self._numbers(extreme.empty)
        numbers = graph.cast(numbers, np.float64)
        is_below = graph.step("Less", numbers, extreme.least)
        is_above = graph.step("Greater", numbers, extreme.greatest)
        return graph.step("And", graph.step("Or", is_below, is_above), graph.step("Not", is_empty))

    def _numbers(self, empty: IsEmpty) -> tuple[str, str]:
        """An input as a matrix of one column, and which of its cells are empty. Each is computed once."""
        if empty not in self._read:
            graph = self._graph
            numbers = graph.step("Unsqueeze", self._inputs[empty.column], [1])
            is_empty = graph.step("IsNaN", numbers)
            for marker in empty.markers:
                is_empty = graph.step("Or", is_empty, graph.step("Equal", numbers, np.array(marker, self._dtype)))
            self._read[empty] = (numbers, is_empty)
        return self._read[empty]
