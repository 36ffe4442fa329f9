"""The feature stage in ONNX: numbers and categories, from an input for each column."""

from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.core.errors import SettingError
from rosenblatt.core.wording import listed, option, quoted
from rosenblatt.io.numbers import bare_number
from rosenblatt.persistence.export.onnx_graph import Graph
from rosenblatt.preprocessing import Encoding
from rosenblatt.preprocessing.categories import Categories
from rosenblatt.preprocessing.numbers import Numbers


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
        own = weights[start : start + piece.width]
        start = start + piece.width
        if piece.indicators:
            terms.append(graph.step("Gather", np.vstack([own, 0 * own[:1]]), piece.result))
        else:
            terms.append(graph.step("MatMul", piece.result, own))
    return terms[0] if len(terms) == 1 else graph.step("Sum", *terms)


def raw_columns(graph: Graph, encoding: Encoding, dtype: Any) -> tuple[list[FeatureTensor], dict[str, str]]:
    """The features, and the column that each input takes."""
    if others := [each for each in encoding.encoders if not isinstance(each, Numbers | Categories)]:
        columns = listed(f"{quoted(each.column)} ({'text' if each.has_vocabulary else 'dates'})" for each in others)
        raise SettingError(
            f"ONNX cannot express the way that free text and dates become numbers, and this model has {columns}. "
            f"Train again with such columns in {option('ignore')}, or export with {option('encoded', True)} "
            "and feed the result with model.encode(table)."
        )
    pieces = []
    inputs = {}
    for encoder in encoding.encoders:
        name = graph.input(encoder.column, dtype if isinstance(encoder, Numbers) else object)
        inputs[name] = encoder.column
        if isinstance(encoder, Numbers):
            pieces += _numbers(graph, encoder, name, dtype)
        elif isinstance(encoder, Categories):
            pieces.append(_categories(graph, encoder, name))
    return pieces, inputs


def _numbers(graph: Graph, encoder: Numbers, name: str, dtype: Any) -> list[FeatureTensor]:
    column = graph.step("Unsqueeze", name, [1])
    empty = graph.step("IsNaN", column)
    for marker in map(bare_number, encoder.type.missing):
        if marker is not None:
            empty = graph.step("Or", empty, graph.step("Equal", column, np.array(marker, dtype)))
    filled = FeatureTensor(graph.step("Where", empty, float(encoder.fill), graph.cast(column, np.float64)), 1)
    return [filled, FeatureTensor(graph.cast(empty, np.float64), 1)] if encoder.marks_gaps else [filled]


def _categories(graph: Graph, encoder: Categories, name: str) -> FeatureTensor:
    places = encoder.spellings()
    place = graph.step(
        "LabelEncoder",
        name,
        domain="ai.onnx.ml",
        keys_strings=list(places),
        values_int64s=list(places.values()),
        default_int64=len(encoder.values),
    )
    return FeatureTensor(place, encoder.width, indicators=True)
