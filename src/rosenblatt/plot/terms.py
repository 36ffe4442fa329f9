"""What each term does to the score: a forest plot of the lines and levels, and a panel for each curve and pair."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from rosenblatt.core.errors import SettingError
from rosenblatt.core.wording import listed, quoted
from rosenblatt.inspection.effects import note_on_intervals, ratio_name, term_effects
from rosenblatt.inspection.ranking import panels_of
from rosenblatt.inspection.term_effects import TermEffects
from rosenblatt.models.base import Model
from rosenblatt.plot.canvas import add_to_caption, caption, finish, shown_figure, style_axes
from rosenblatt.plot.forest import draw_forest
from rosenblatt.plot.names import Look, Names, distinct, feature_labels, looks_of
from rosenblatt.plot.shapes import draw_curve, draw_pair
from rosenblatt.plot.style import CLASS_COLOURS

MOST_PANELS = 12
_PANELS_ACROSS = 3
_PANEL_INCHES = (4.4, 3.3)


def effects(
    model: Model,
    term: str | None = None,
    *,
    level: float = 0.95,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
    target_name: str | None = None,
    class_names: Mapping[Any, str] | None = None,
) -> Axes:
    """Draw `rosenblatt.effects`: numbers and levels with their intervals, each curve with its band, each pair as a map.

    Parameters
    ----------
    model : fitted model
        A linear or logistic neuron or a perceptron, with no association units.
    term : str, optional
        The one column or pair to draw. By default all are drawn, or the strongest if they are many.
    level : float
        How often such intervals are to hold the true effect.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure. Several panels share its space.
    feature_names, target_name, class_names : optional
        Names for an array's columns, for the target and for the classes.

    Returns
    -------
    matplotlib.axes.Axes
        The first panel, which has the caption of all. Its `figure` holds any others.

    Examples
    --------
    >>> import rosenblatt as rb
    >>> X, y = rb.datasets.detector()
    >>> rb.plot.effects(rb.LogisticNeuron().fit(X, y)).get_title()
    'Effects'
    """
    names = Names(feature_names=feature_names, target_name=target_name, class_names=class_names)
    terms = named_terms(model, term_effects(model, level), names)
    if term is not None:
        known = list(dict.fromkeys(each.name for each in terms))
        if term not in known:
            raise SettingError(f"The model has no term {term!r}. It has {listed(map(quoted, known), 20)}.")
        terms = [each for each in terms if each.name == term]
    panels = panels_of(terms)
    places = _axes(ax, min(len(panels), MOST_PANELS))
    first, *others = (draw_panel(model, panel, names, level, ax=at) for panel, at in zip(panels, places, strict=False))
    for other in others:
        new = [
            sentence for sentence in caption(other).replace(". ", ".\n").split("\n") if sentence not in caption(first)
        ]
        add_to_caption(first, *new)
    if len(panels) > MOST_PANELS:
        add_to_caption(first, f"Of {len(panels):,} panels, these {MOST_PANELS} show the most.")
    return first


def named_terms(model: Model, terms: list[TermEffects], names: Names) -> list[TermEffects]:
    """The terms, with the user's names for an array's columns."""
    if model.encoding_ is not None:
        return terms
    given = {f"x{place}": name for place, name in enumerate(feature_labels(model.n_encoded, names))}
    return [term.renamed(given) for term in terms]


def _axes(ax: Axes | None, count: int) -> list[Axes | None]:
    """A place for each panel. The user's `ax` shrinks to be the first."""
    if count == 1:
        return [ax]
    across = 2 if count == 4 else min(count, _PANELS_ACROSS)
    down = math.ceil(count / across)
    if ax is None:
        ax = shown_figure(across * _PANEL_INCHES[0], down * _PANEL_INCHES[1]).add_subplot()
    space = ax.get_subplotspec()
    if space is None:
        raise SettingError("These axes are no subplot, so they cannot be split into panels. Name one term to draw.")
    grid = space.subgridspec(down, across)
    ax.set_subplotspec(grid[0])
    return [ax, *(ax.figure.add_subplot(grid[place]) for place in range(1, count))]


def draw_panel(model: Model, terms: Sequence[TermEffects], names: Names, level: float, *, ax: Axes | None) -> Axes:
    """Draw one of `panels_of`: a curve, a pair, or all the other terms."""
    looks, scale = _looks_and_scale(model, names)
    first = terms[0]
    columns = model.encoding_.columns if model.encoding_ else feature_labels(model.n_encoded, names)
    titles = distinct((knots.name for knots in first.knots), among=columns)
    if first.kind == "curve":
        ax = style_axes(ax, titles[0], scale)
        draw_curve(ax, first, looks)
    elif first.kind == "pair":
        output = max(looks, key=lambda output: np.ptp(first.effect[output]))
        ax = style_axes(ax, titles[0], titles[1])
        draw_pair(ax, first, output, f"{scale}, for {looks[output].name}" if len(looks) > 1 else scale)
    else:
        ax = style_axes(ax, scale, "", "Effects")
        draw_forest(ax, terms, looks, ratio_name(model))
    if any(np.isfinite(term.low).any() for term in terms):
        add_to_caption(ax, f"{'Bands' if first.knots else 'Bars'} are {100 * level:g}% intervals.")
    if not first.knots:
        add_to_caption(ax, note_on_intervals(model))
    if model.n_outputs > len(looks) + 1:
        add_to_caption(ax, f"Only the first {len(looks) + 1} of {model.n_outputs:,} classes are shown.")
    return finish(ax)


def _looks_and_scale(model: Model, names: Names) -> tuple[dict[int, Look], str]:
    """A look for each output that is drawn, and what the effects are added to."""
    if not model.classifies:
        (target,) = distinct([names.get("target_name") or "the prediction"])
        return {0: Look("")}, f"effect on the logarithm of {target}" if ratio_name(model) else f"effect on {target}"
    classes = looks_of(model.classes_.tolist(), names)
    score = "log-odds" if model.gives_probabilities else "score"
    if len(classes) == 2:
        return {0: Look("")}, f"effect on the {score} of {classes[1].name}"
    return dict(enumerate(classes[1 : len(CLASS_COLOURS)], 1)), f"effect on the {score} against {classes[0].name}"
