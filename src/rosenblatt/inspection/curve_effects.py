"""A model's curves and pairs as effects: one for each knot, or for each two knots of a pair."""

from collections.abc import Mapping
from itertools import product

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.data.curves import Axis, Curves
from rosenblatt.inspection.term_effects import Knots, TermEffects
from rosenblatt.preprocessing.dates import CYCLES, Dates
from rosenblatt.preprocessing.encoding import Encoding

_SECONDS_A_DAY = 86_400
_OTHER = "(other)"


def with_curves(
    plain: Mapping[int, TermEffects], curves: Curves, parameters: Floats, encoding: Encoding | None, quantile: float
) -> list[TermEffects]:
    """The `plain` terms, which go by their first feature, with each curve in place of its line, and then the pairs.

    A band reaches `quantile` standard errors to each side.
    """
    by_feature = {feature: [term] for feature, term in plain.items()}
    pairs = []
    for table, values in zip(curves.tables, curves.values(parameters), strict=True):
        axes = curves.axes_of(table)
        knots = [_knots(axis, encoding) for axis in axes]
        if len(axes) == 2:
            pairs.append(_pair(curves.name_of(table), knots, values))
            continue
        margins = quantile * np.array(table.errors) if table.errors else np.full(values.shape, np.nan)
        feature = axes[0].features[0]
        by_feature[feature] = _curve(plain[feature], axes[0], knots[0], values, margins)
    return [*(term for terms in by_feature.values() for term in terms), *pairs]


def _curve(line: TermEffects, axis: Axis, knots: Knots, values: Floats, margins: Floats) -> list[TermEffects]:
    """A curve includes its column's own weight. That is 0 but for a date, whose trend goes on beyond the knots."""
    from_mean = np.array(axis.knots) - line.means[0]
    effect = values + line.effect * from_mean
    beyond = []
    if line.kind == "trend":
        margins = np.hypot(margins, (line.high - line.low) / 2 * from_mean)
        beyond = [line._replace(values=["per year beyond"], labels=[f"{line.name}:per year beyond its curve"])]
    return [_shaped(line.name, "curve", [knots], effect, margins), *beyond]


def _pair(name: str, knots: list[Knots], values: Floats) -> TermEffects:
    """The knot for any other level is left out where no row had one."""
    for number, each in enumerate(knots):
        if each.are_levels and not each.shares[0]:
            knots[number] = each._replace(places=each.places[:-1], values=each.values[1:], shares=each.shares[1:])
            values = np.delete(values, 0, axis=1 + number)
    effect = values.reshape(len(values), -1)
    return _shaped(name, "pair", knots, effect, np.full(effect.shape, np.nan))


def _shaped(name: str, kind: str, knots: list[Knots], effect: Floats, margins: Floats) -> TermEffects:
    values = knots[0].values
    shares = knots[0].shares
    if len(knots) == 2:
        values = list(product(values, knots[1].values))
        shares = np.outer(shares, knots[1].shares).ravel()
    bounds = (effect - margins, effect + margins)
    return TermEffects(name, kind, values, [], effect, *bounds, np.sqrt(shares), shares, knots=tuple(knots))


def _knots(axis: Axis, encoding: Encoding | None) -> Knots:
    """The knots as the table has them: numbers, dates or levels."""
    places = np.array(axis.knots, np.float64)
    shares = np.array(axis.shares)
    if axis.levels and encoding is not None:
        names = encoding.names()
        levels = [names[feature].removeprefix(f"{axis.name}=") for feature in axis.features]
        return Knots(axis.name, places, [_OTHER, *levels], shares, are_levels=True)
    encoder = encoding.by_column.get(axis.name) if encoding else None
    if not isinstance(encoder, Dates):
        return Knots(axis.name, places, places.tolist(), shares, are_levels=False)
    days = (encoder.origin or 0) + places * CYCLES["year"].days
    seconds = np.round(days * _SECONDS_A_DAY).astype(np.int64)
    unit = "M8[s]" if (seconds % _SECONDS_A_DAY).any() else "M8[D]"
    return Knots(axis.name, days, list(seconds.view("M8[s]").astype(unit)), shares, are_levels=False)
