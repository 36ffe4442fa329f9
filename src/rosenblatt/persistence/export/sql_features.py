"""The feature stage in SQL: each of the encoders' primitives, with its weights, as a term of a sum."""

from collections import defaultdict
from itertools import pairwise
from typing import assert_never

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.io.cells import ColumnType
from rosenblatt.persistence.export.sql_cells import number_cell, spellings, text_cell, zero_unless_broken
from rosenblatt.persistence.export.sql_query import Query, number, summed, text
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

Single = IsEmpty | IsMarker | IsExtreme | Filled | Held | Estimated | Logarithm
"""The primitives that are one feature."""

_CASE_LINE = "\n        "
_ABOUT_CELLS = (
    "Read each column, whatever its type. Nothing here was learned: the long tests only tell a number from text,\n"
    "   and a row with text in place of a number gets NULL."
)
_ABOUT_FEATURES = "Fill gaps and bound extreme cells, as training did."


def weighted_terms(
    query: Query, primitives: list[Primitive], types: dict[str, ColumnType], weights: Floats
) -> list[list[str]]:
    """Add the steps from raw columns to features. Give the terms of each score, which has a row of the `weights`."""
    categories = {each.column: each for each in primitives if isinstance(each, OneHot)}
    cells = {}
    for column, column_type in types.items():
        cell = text_cell(categories[column]) if column in categories else number_cell(column, column_type)
        cells[column] = query.select(cell, column)
    numbers = {column: column_type for column, column_type in types.items() if column not in categories}
    checks = [query.select(zero_unless_broken(numbers), "null if broken")] if numbers else []
    query.end_step("cells", _ABOUT_CELLS, once=True)
    query.hand_on([*checks, *(cells[column] for column in categories)])
    translator = _SqlTranslator(query, cells, types)
    starts = np.cumsum([_width(each) for each in primitives])[:-1]
    terms = [
        [translator.term(each, own) for each, own in zip(primitives, np.split(row, starts), strict=True) if own.any()]
        for row in weights
    ]
    query.end_step("features", _ABOUT_FEATURES, once=any(isinstance(each, Ramps | Products) for each in primitives))
    return [own_terms + checks for own_terms in terms]


def _width(primitive: Primitive) -> int:
    match primitive:
        case OneHot():
            return primitive.width
        case Ramps():
            return len(primitive.knots) - 1
        case Products():
            return _width(primitive.first) * _width(primitive.second)
        case _:
            return 1


class _SqlTranslator:
    """Writes terms, and adds the numbers that they need to the query's present step. `cells` names the last step's."""

    def __init__(self, query: Query, cells: dict[str, str], types: dict[str, ColumnType]) -> None:
        self._query = query
        self._cells = cells
        self._types = types
        self._selected: dict[Single, str] = {}

    def term(self, primitive: Primitive, weights: Floats) -> str:
        """The primitive's features times their weights."""
        match primitive:
            case OneHot():
                return self._looked_up(primitive, weights)
            case Ramps(inner, knots):
                return _curve(self._feature(inner), knots, weights)
            case Products(first, second):
                by_first = weights.reshape(_width(first), -1)
                factors = self._factors(first)
                products = [f"{each} * {self.term(second, row)}" for each, row in zip(factors, by_first, strict=True)]
                return f"({summed(products)})"
            case _:
                return f"{number(weights[0])} * {self._feature(primitive)}"

    def _looked_up(self, categories: OneHot, weights: Floats) -> str:
        weights = np.append(weights, 0)  # The place past the last has no feature.
        by_place = defaultdict(list)
        for spelling, place in spellings(categories, self._types[categories.column]).items():
            if weights[place] != weights[categories.default]:
                by_place[place].append(text(spelling))
        cell = self._cells[categories.column]
        cases = [
            f"WHEN {cell} IN ({', '.join(texts)}) THEN {number(weights[place])}"
            for place, texts in sorted(by_place.items())
        ]
        other = number(weights[categories.default])
        return _CASE_LINE.join(["CASE", *cases, f"ELSE {other} END"]) if cases else other

    def _factors(self, primitive: Single | Ramps | OneHot) -> list[str]:
        """Each feature on its own."""
        if isinstance(primitive, OneHot):
            return [self._looked_up(primitive, weights) for weights in np.eye(primitive.width)]
        if not isinstance(primitive, Ramps):
            return [self._feature(primitive)]
        return [_ramp(self._feature(primitive.number), low, high) for low, high in pairwise(primitive.knots)]

    def _feature(self, primitive: Single) -> str:
        """The name under which the query selects it."""
        if primitive not in self._selected:
            self._selected[primitive] = self._query.select(self._value(primitive), _name_of(primitive))
        return self._selected[primitive]

    def _value(self, primitive: Single) -> str:
        match primitive:
            case IsEmpty() | IsMarker() | IsExtreme():
                return f"CASE WHEN {self._condition(primitive)} THEN 1 ELSE 0 END"
            case Filled(empty, fill):
                return f"COALESCE({self._known(empty)}, {number(fill)})"
            case Held(inner, extreme, low, high):
                known = self._known(extreme.empty)
                return (
                    f"CASE WHEN {known} < {number(extreme.least)} THEN {number(low)} "
                    f"WHEN {known} > {number(extreme.greatest)} THEN {number(high)} ELSE {self._value(inner)} END"
                )
            case Estimated(inner, empty, intercept, sources, slopes):
                parts = [f"{number(slope)} * {self._value(each)}" for slope, each in zip(slopes, sources, strict=True)]
                estimate = summed([number(intercept), *parts], _CASE_LINE)
                return f"CASE WHEN {self._condition(empty)} THEN {estimate}\n    ELSE {self._value(inner)} END"
            case Logarithm(column, of_zero):
                cell = self._cells[column]
                return f"CASE WHEN {cell} > 0 THEN LN({cell}) WHEN {cell} = 0 THEN {number(of_zero)} END"
            case _:
                assert_never(primitive)

    def _condition(self, primitive: IsEmpty | IsMarker | IsExtreme) -> str:
        match primitive:
            case IsEmpty():
                return f"{self._known(primitive)} IS NULL"
            case IsMarker(column, marker):
                return f"{self._cells[column]} = {number(marker)}"
            case IsExtreme(empty, least, greatest):
                return f"{self._known(empty)} NOT BETWEEN {number(least)} AND {number(greatest)}"

    def _known(self, empty: IsEmpty) -> str:
        """The cell, with NULL in place of any marker."""
        cell = self._cells[empty.column]
        for marker in empty.markers:
            cell = f"NULLIF({cell}, {number(marker)})"
        return cell


def _name_of(primitive: Single) -> str:
    match primitive:
        case IsEmpty(column):
            return f"{column} is empty"
        case IsMarker(column, marker):
            return f"{column} is {marker:g}"
        case IsExtreme(empty):
            return f"{empty.column} is extreme"
        case Filled(empty) | Estimated(_, empty):
            return f"{empty.column} value"
        case Held(inner):
            return _name_of(inner)
        case Logarithm(column):
            return f"log({column})"


def _ramp(x: str, low: float, high: float) -> str:
    along = f"({summed([x, number(-low)], ' ')}) / {number(high - low)}"
    return f"CASE WHEN {x} <= {number(low)} THEN 0 WHEN {x} >= {number(high)} THEN 1 ELSE {along} END"


def _curve(x: str, knots: tuple[float, ...], rises: Floats) -> str:
    """A line for each stretch between two knots, along which it rises so much. It is level beyond them."""
    heights = np.append(0, np.cumsum(rises))
    cases = [f"WHEN {x} <= {number(knots[0])} THEN 0"]
    for low, high, height, rise in zip(knots, knots[1:], heights, rises, strict=False):
        beyond = summed([x, number(-low)], " ")
        line = summed([number(height), f"{number(rise / (high - low))} * ({beyond})"], " ")
        cases.append(f"WHEN {x} <= {number(high)} THEN {line}")
    return _CASE_LINE.join(["CASE", *cases, f"ELSE {number(heights[-1])} END"])
