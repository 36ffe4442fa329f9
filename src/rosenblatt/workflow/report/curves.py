"""Curves in words: when to try them, and what a model's came to."""

from collections.abc import Sequence
from typing import Any

from rosenblatt.core.wording import counted, listed, option, quoted
from rosenblatt.solvers.curves.search import MOST_CURVES

_MOST_NAMED = 3


def about_bends(model: Any, columns: Sequence[str]) -> list[str]:
    """Suggest curves for the `columns` along which a straight model misses a bend."""
    if not columns:
        return []
    advice = option("curves", True)
    if "curves" not in model.settings():
        advice = f"{option('model', 'logistic')} with {advice}"
    return [f"A straight line misses a clear bend in {listed(map(quoted, columns), _MOST_NAMED)}. Try {advice}."]


def about_curves(model: Any) -> list[str]:
    """How many curves and pairs the model has, if any."""
    curves = model.curves_
    if curves is None:
        return []
    pairs = [quoted(curves.name_of(table)) for table in curves.tables if len(table.axes) == 2]
    n_curves = len(curves.tables) - len(pairs)
    sentence = f"It has {counted(n_curves, 'curve')}"
    if n_curves == MOST_CURVES and model.curves is True:
        sentence += ", which is the limit, for the columns that bend most"
    if pairs:
        sentence += f", and {counted(len(pairs), 'pair')}: {listed(pairs, _MOST_NAMED)}"
    return [f"{sentence}."]
