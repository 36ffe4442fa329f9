"""Effects as a forest plot: a mark for each, on a bar that is its interval."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from rosenblatt.inspection.effects import ratios
from rosenblatt.inspection.ranking import strongest_effects
from rosenblatt.inspection.term_effects import TermEffects
from rosenblatt.plot.canvas import add_to_caption, add_to_legend, label_rows, whole_numbers
from rosenblatt.plot.names import Look, distinct
from rosenblatt.plot.style import GRID, MUTED

MOST_ROWS = 25
_FEWEST_SLOTS = 4  # Room for this many rows, so that one or two do not float.
_LANE = 0.6  # The share of a row over which several classes' marks are spread.


def draw_forest(ax: Axes, terms: Sequence[TermEffects], looks: Mapping[int, Look], ratio: str) -> None:
    """Draw the strongest effects for each output that has a look. With one output, print them or their `ratio`."""
    shown = strongest_effects(terms, MOST_ROWS)
    steps = np.array([_step(term, place) for term, place in shown])
    is_reference = np.array([place == term.reference for term, place in shown])
    rows = np.arange(len(shown))
    ax.axvline(0, color=MUTED, linewidth=1)
    for lane, (output, look) in enumerate(looks.items()):
        heights = rows + _LANE * ((lane + 0.5) / len(looks) - 0.5)
        cells = [(term.effect[output, at], term.low[output, at], term.high[output, at]) for term, at in shown]
        effect, low, high = np.array(cells).T * steps
        ax.hlines(heights, low, high, color=look.colour, linewidth=2)
        (marks,) = ax.plot(effect[~is_reference], heights[~is_reference], look.marker, color=look.colour, markersize=6)
        add_to_legend(marks, look.name or None)
        if len(looks) == 1:
            _print_values(ax, ratios(effect) if ratio else effect, ratio or "effect")
    ax.plot(np.zeros(is_reference.sum()), rows[is_reference], "o", color=MUTED, markerfacecolor="white", markersize=6)
    label_rows(ax, distinct(_label(term, place, step) for (term, place), step in zip(shown, steps, strict=True)))
    ax.set_ylim(max(len(shown), _FEWEST_SLOTS) - 0.5, -0.5)
    ax.grid(visible=False, axis="y")
    ax.tick_params(axis="y", length=0)
    for row in rows[1:]:
        if shown[row][0] is not shown[row - 1][0]:
            ax.axhline(row - 0.5, color=GRID, linewidth=0.7)
    ax.locator_params(axis="x", nbins=5)
    whole_numbers(ax)
    add_to_caption(ax, "A mark is what a level, or the stated rise in a number, adds while all else stays the same.")
    if is_reference.any():
        add_to_caption(ax, "Levels are compared with the one whose mark is hollow.")
    total = sum(len(term.values) for term in terms)
    if len(shown) < total:
        add_to_caption(ax, f"These are the strongest {len(shown)} of {total:,}.")


def _step(term: TermEffects, place: int) -> float:
    """A round rise in a number, near its standard deviation, so that columns in any units can share an axis."""
    deviation = term.deviations[place]
    mean = term.means[place]
    if term.kind != "line" or not deviation > 0 or math.isclose(deviation**2, mean * (1 - mean), rel_tol=1e-6):
        return 1.0  # The last is a column of 0 and 1.
    round_numbers = 10.0 ** math.floor(math.log10(deviation)) * np.array([1, 2, 5, 10])
    return float(round_numbers[np.abs(np.log(round_numbers / deviation)).argmin()])


def _label(term: TermEffects, place: int, step: float) -> str:
    return f"{term.labels[place]}, per {step:,.12g}" if term.kind == "line" else term.labels[place]


def _print_values(ax: Axes, values: np.ndarray, title: str) -> None:
    beside = ax.secondary_yaxis("right")
    texts = [f"{value:,.0f}" if 999 < abs(value) < 1e9 else f"{value + 0.0:.3g}" for value in values]
    beside.set_yticks(range(len(values)), texts, size=9)
    beside.set_ylabel(title, size=9.5)
    beside.tick_params(length=0)
    beside.spines[:].set_visible(False)
