"""The neuron itself, and its weight vector."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from rosenblatt.core.arrays import Floats
from rosenblatt.explorer.charts import arrow, polyline
from rosenblatt.explorer.markup import number, short, tag
from rosenblatt.plot.style import class_colour

# Places in the drawing, in pixels: the height of its middle, and then how far across each stage stands.
_MIDDLE = 88.0
_INPUTS = 42.0
_LAYER = 150.0
_SUMS = 258.0
_ACTIVATION = 326.0
_OUTPUT = 394.0

_SIGNS = {-1: "negative", 0: "zero", 1: "positive"}
_GLYPHS = {"step": "M-13,9h13v-18h13", "identity": "M-11,11l22-22", "largest": "M-9,11v-9M0,11v-22M9,11v-14"}


class Diagram(NamedTuple):
    """One row's way through the neuron. `weights` has a row for each sum, with the bias last."""

    names: Sequence[str]
    row: Floats
    weights: Floats
    sums: Floats
    activation: str
    output: str
    colour: str = "var(--panel)"
    before: Floats | None = None
    """The weights that gave `sums`, if this row has since changed them."""
    layer: str = ""
    """What stands between the inputs and the sums, if anything. `weights` then belongs to a few of those."""
    classes: Sequence[int] = ()
    """The class of each sum, where there are several."""
    class_names: Sequence[str] = ()
    """What else `output` could have been."""
    standardised: bool = False
    """Whether `row` is in standard deviations, and so differs from what the plane's axes show."""

    def draw(self) -> Markup:
        """The SVG: connections first, so that the nodes cover their ends."""
        inputs = _column(_INPUTS, len(self.row) + 1, 56)
        sums_x = _SUMS - 22 if len(self.sums) > 1 else _SUMS  # Several sums need room for their values beside them.
        sums = _column(sums_x, len(self.sums), 46)
        sources = inputs
        connections = []
        nodes = []
        if self.layer:
            layer = _column(_LAYER, self.weights.shape[1] - 1, 20, 108) - [0, 18]
            sources = np.vstack([layer, inputs[-1]])
            connections += [_connection("fixed", start, end) for start in inputs[:-1] for end in layer]
            nodes += [tag("circle", "node", cx=x, cy=y, r=5) for x, y in layer]
            nodes.append(tag("text", "", self.layer, x=_LAYER + 10, y=172))
        activation = np.array([_ACTIVATION, _MIDDLE])
        connections += [tag("path", "fixed", d=polyline(np.array([start, activation]))) for start in sums]
        connections.append(arrow("fixed", activation, np.array([_OUTPUT - 22, _MIDDLE])))
        connections += self._weights(sources, sums)
        for (x, y), name, value in zip(inputs, [*self.names, "constant"], [*self.row, 1], strict=True):
            nodes.append(tag("rect", "node", x=x - 29, y=y - 12, width=58, height=24, rx=12))
            nodes.append(tag("text", "value", number(value), x=x, y=y + 4))
            nodes.append(tag("text", "", short(name, 14, self.names), tag("title", "", name), x=x, y=y - 17))
        if self.standardised:
            nodes.append(tag("text", "end", "The inputs are standardised", x=434, y=172))
        label = f"The neuron. Its sum is {', '.join(map(number, self.sums))}, and its output is {self.output}."
        marks = [*connections, *nodes, *self._sums(sums), *self._output()]
        return tag("svg", "", marks, viewBox="-4 0 442 178", role="img", aria_label=label)

    def _weights(self, sources: Floats, sums: Floats) -> list[Markup]:
        """A connection for each weight: as thick as it is large, and coloured by its sign."""
        labelled = len(sums) == 1 and not self.layer  # Otherwise they are too many to label.
        widths = 1 + (13 if labelled else 6) * np.abs(self.weights) / (np.abs(self.weights).max() or 1)
        marks = []
        for (output, source), weight in np.ndenumerate(self.weights):
            kind = f"weight {_SIGNS[int(np.sign(weight))]}"
            marks.append(_connection(kind, sources[source], sums[output], widths[output, source]))
        if labelled:
            symbols = ["w₁", "w₂", "b"] if len(self.row) > 1 else ["w", "b"]
            for source, (symbol, weight) in enumerate(zip(symbols, self.weights[0], strict=True)):
                was = "" if self.before is None else f"{number(self.before[0, source])} → "
                y = sources[source, 1] - 12
                marks.append(tag("text", "value start", f"{symbol} = {was}{number(weight)}", x=_INPUTS + 52, y=y))
        return marks

    def _sums(self, places: Floats) -> list[Markup]:
        if len(places) > 1:
            radius = min(14, 60 / len(places))
            return [
                tag("circle", "node", cx=x, cy=y, r=radius, style=f"fill: {class_colour(code)}")
                + tag("text", "value start", number(total), x=x + radius + 3, y=y + 4)
                for (x, y), total, code in zip(places, self.sums, self.classes, strict=True)
            ]
        return [
            tag("circle", "node", cx=_SUMS, cy=_MIDDLE, r=22),
            tag("text", "symbol", "Σ", x=_SUMS, y=_MIDDLE + 7),
            tag("text", "", "sum", x=_SUMS, y=_MIDDLE - 29),
            tag("text", "value", number(self.sums[0]), x=_SUMS + 4, y=_MIDDLE + 39),
        ]

    def _output(self) -> list[Markup]:
        name = short(self.output, 12, self.class_names)
        return [
            tag("rect", "node", x=_ACTIVATION - 19, y=_MIDDLE - 19, width=38, height=38, rx=7),
            tag("path", "glyph", d=_GLYPHS[self.activation], transform=f"translate({_ACTIVATION},{_MIDDLE})"),
            tag("text", "", self.activation, x=_ACTIVATION + 4 if self.classes else _ACTIVATION, y=_MIDDLE - 29),
            tag("circle", "node", cx=_OUTPUT, cy=_MIDDLE, r=19, style=f"fill: {self.colour}"),
            tag("text", "", "output", x=_OUTPUT, y=_MIDDLE - 29),
            tag("text", "value", name, tag("title", "", self.output), x=_OUTPUT, y=_MIDDLE + 39),
        ]


def _column(x: float, count: int, gap: float, height: float = 150) -> Floats:
    """The places of `count` nodes one above another, `gap` apart or as close as it takes to fit in `height`."""
    offsets = (np.arange(count) - (count - 1) / 2) * min(gap, height / max(1, count - 1))
    return np.column_stack([np.full(count, x), _MIDDLE + offsets])


def _connection(kind: str, start: Floats, end: Floats, width: float = 1.0) -> Markup:
    """A curve between two nodes. It is level for most of its way, which leaves room for a label."""
    drop = end[1] - start[1]
    curve = f"M{start[0]},{start[1]:.1f}H{end[0] - 85}c55,0 55,{drop / 2:.1f} 85,{drop:.1f}"
    return tag("path", kind, d=curve, style=f"stroke-width: {width:.1f}px")


def weight_vector(before: Floats, after: Floats) -> Markup:
    """The weights as an arrow: the old one, plus the update, gives the new one."""
    old, new = np.array([before, after]) * [44, -44] / (max(np.hypot(*before), np.hypot(*after)) or 1)
    cross = polyline(np.array([[-50, 0], [50, 0]])) + polyline(np.array([[0, -50], [0, 50]]))
    return tag(
        "svg",
        "vector",
        tag("circle", "grid", r=50),
        tag("path", "grid", d=cross),
        tag("text", "", "w₁", x=42, y=11),
        tag("text", "", "w₂", x=-10, y=-38),
        arrow("old", 0 * old, old),
        arrow("update", old, new),
        arrow("new", 0 * new, new),
        viewBox="-52 -52 104 104",
        role="img",
        aria_label="The weight vector before this step, and after it",
    )
