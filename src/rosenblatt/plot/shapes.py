"""A curve with its band, and a pair as a map."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap

from rosenblatt.core.arrays import Floats
from rosenblatt.inspection.term_effects import Knots, TermEffects
from rosenblatt.plot.canvas import add_to_caption, add_to_legend, whole_numbers
from rosenblatt.plot.names import Look, distinct, wrapped
from rosenblatt.plot.style import BLUE, INK, MUTED, VERMILLION, plain

_STRIP = 0.14  # The share of the axes' height that shows where the rows lie.
_BARS = 40
_PIXELS = 120  # Along a map's axis of numbers.
_LEVEL_LETTERS = 16
_COLOURS = LinearSegmentedColormap.from_list("effect", [BLUE, "white", VERMILLION])


def draw_curve(ax: Axes, term: TermEffects, looks: Mapping[int, Look]) -> None:
    """Draw the curve of each output that has a look, above a histogram of the rows."""
    (knots,) = term.knots
    ax.axhline(0, color=MUTED, linewidth=1)
    for output, look in looks.items():
        ax.fill_between(knots.places, term.low[output], term.high[output], color=look.colour, alpha=0.2, linewidth=0)
        (line,) = ax.plot(knots.places, term.effect[output], color=look.colour, linewidth=2)
        add_to_legend(line, look.name or None)
    bottom, top = ax.get_ylim()
    edges, shares = _histogram(knots)
    heights = _STRIP * shares / shares.max()
    ax.stairs(heights, edges, fill=True, color=MUTED, alpha=0.35, linewidth=0, transform=ax.get_xaxis_transform())
    ax.set_ylim(bottom - (top - bottom) * _STRIP / (1 - _STRIP), top)
    whole_numbers(ax)
    _write_dates(ax.xaxis, knots)
    add_to_caption(ax, "A curve is what its column adds, against the average row. Grey bars show where the rows lie.")


def _histogram(knots: Knots) -> tuple[Floats, Floats]:
    """The edges of equal bars, and the share of the rows in each. A knot's rows are spread halfway to the next."""
    places = knots.places
    if (np.diff(places) == 1).all():  # Whole numbers, each with a knot of its own.
        return np.append(places - 0.5, places[-1] + 0.5), knots.shares
    halfway = np.concatenate([places[:1], (places[1:] + places[:-1]) / 2, places[-1:]])
    edges = np.linspace(places[0], places[-1], _BARS + 1)
    return edges, np.diff(np.interp(edges, halfway, np.append(0, np.cumsum(knots.shares))))


def draw_pair(ax: Axes, term: TermEffects, output: int, scale: str) -> None:
    """Draw what the two columns add together, with the first across. `scale` names the colours."""
    across, up = term.knots
    x_edges, x_blend = _pixels(across)
    y_edges, y_blend = _pixels(up)
    values = y_blend @ term.effect[output].reshape(len(across.places), -1).T @ x_blend.T
    norm = CenteredNorm(halfrange=np.abs(values).max() or 1)
    mesh = ax.pcolormesh(x_edges, y_edges, values, cmap=_COLOURS, norm=norm, rasterized=True)
    bar = ax.figure.colorbar(mesh, ax=ax)
    bar.set_label(plain(wrapped(scale, 36)), size=9.5)
    bar.ax.tick_params(labelsize=9)
    ax.grid(visible=False)
    whole_numbers(ax)
    for axis, knots in ((ax.xaxis, across), (ax.yaxis, up)):
        if knots.are_levels:
            names = [plain(wrapped(name, _LEVEL_LETTERS)) for name in distinct(knots.values)]
            axis.set_ticks(knots.places, names, rotation=90 if axis is ax.xaxis and len(names) > 4 else 0)
        _write_dates(axis, knots)
    _mark_rows(ax, across, up)
    add_to_caption(
        ax, "A map is what two columns add together, beyond their own effects. Ticks mark each twentieth of the rows."
    )


def _pixels(knots: Knots) -> tuple[Floats, Floats]:
    """The edges of a map's cells along one axis, and how much each cell takes from each knot."""
    count = len(knots.places)
    if knots.are_levels:
        return np.linspace(-0.5, count - 0.5, count + 1), np.eye(count)
    edges = np.linspace(knots.places[0], knots.places[-1], _PIXELS + 1)
    middles = (edges[1:] + edges[:-1]) / 2
    return edges, np.column_stack([np.interp(middles, knots.places, hat) for hat in np.eye(count)])


def _mark_rows(ax: Axes, across: Knots, up: Knots) -> None:
    style: dict[str, Any] = {"color": INK, "alpha": 0.6, "markersize": 9, "scalex": False, "scaley": False}
    if not across.are_levels:
        ticks = _twentieths(across)
        ax.plot(ticks, np.zeros(len(ticks)), "|", transform=ax.get_xaxis_transform(), **style)
    if not up.are_levels:
        ticks = _twentieths(up)
        ax.plot(np.zeros(len(ticks)), ticks, "_", transform=ax.get_yaxis_transform(), **style)


def _twentieths(knots: Knots) -> Floats:
    edges, shares = _histogram(knots)
    return np.asarray(np.interp(np.arange(1, 20) / 20, np.append(0, np.cumsum(shares)), edges))


def _write_dates(axis: Any, knots: Knots) -> None:
    """Dates are placed by days since 1970, as Matplotlib's are."""
    if isinstance(knots.values[0], np.datetime64):
        from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

        locator = AutoDateLocator(minticks=3, maxticks=6)  # type: ignore[no-untyped-call]
        axis.set_major_locator(locator)
        axis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
