"""The columns along which curves and pairs can run, and how a setting names them."""

from collections.abc import Iterable, Sequence
from typing import Any

from rosenblatt.core.errors import SettingError
from rosenblatt.core.wording import listed, option, quoted
from rosenblatt.data.curves import Axis
from rosenblatt.preprocessing.encoding import Encoding
from rosenblatt.preprocessing.terms import Term


def by_name_or_place(name: str, inputs: Sequence[str]) -> str:
    """The column that a setting means by its name, or else by its place from 0."""
    is_place = name not in inputs and name.isdecimal() and int(name) < len(inputs)
    return inputs[int(name)] if is_place else name


class ColumnAxes:
    """The axes that an encoding's features offer, or else an array's, by name. A date's is its trend."""

    def __init__(self, encoding: Encoding | None, n_features: int) -> None:
        self._encoding = encoding
        if self._encoding:
            self.terms = self._encoding.terms
        else:
            self.terms = [Term(f"x{place}", "line", 1, (f"x{place}",)) for place in range(n_features)]
        self.trends = {term.columns[0] for term in self.terms if term.kind == "trend"}
        self.axes: dict[str, Axis] = {}
        start = 0
        for term in self.terms:
            if term.kind in ("line", "trend", "levels") and term.width:
                name = term.columns[0] if term.kind == "trend" else term.name
                self.axes[name] = Axis(name, tuple(range(start, start + term.width)), levels=term.kind == "levels")
            start += term.width

    def numbers(self) -> list[Axis]:
        """Those that can have a curve."""
        return [axis for axis in self.axes.values() if not axis.levels]

    def number(self, column: Any, setting: str) -> Axis:
        """The axis of a column of numbers that a setting names."""
        axis = self._axis(column, setting)
        if axis.levels:
            raise SettingError(f"{option(setting)} names {quoted(axis.name)}, which holds categories and not numbers.")
        return axis

    def pairs(self, pairs: Iterable[Any]) -> list[tuple[str, str]]:
        """The names of the axes in each pair, with no pair twice."""
        distinct = {}
        for pair in pairs:
            first, second = (self._axis(column, "pairs").name for column in pair)
            if first == second:
                raise SettingError(f"{option('pairs')} has {quoted(first)} with itself. Its curve covers that.")
            distinct[frozenset((first, second))] = (first, second)
        return list(distinct.values())

    def _axis(self, column: Any, setting: str) -> Axis:
        inputs = self._encoding.inputs if self._encoding else list(self.axes)
        name = by_name_or_place(str(column), inputs)
        if name in self.axes:
            return self.axes[name]
        if self._encoding and name in self._encoding.left_out:
            why = f"which was left out ({self._encoding.left_out[name]})"
        elif name in inputs:
            why = "which holds neither numbers nor categories"
        else:
            why = f"but the table's columns are {listed(map(quoted, inputs), 20)}"
        raise SettingError(f"{option(setting)} names {quoted(name)}, {why}.")
