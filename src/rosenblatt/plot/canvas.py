"""Gives one Axes our look, its legend and its caption. Matplotlib's global settings are never touched.

The axes and the legend are white, with dark text. The figure around them, and the text on it, follow the user's style.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, fontManager, get_font
from matplotlib.text import Text
from matplotlib.ticker import ScalarFormatter
from matplotlib.transforms import ScaledTranslation
from rich.cells import cell_len

from rosenblatt.plot.names import wrapped
from rosenblatt.plot.style import ALERT, FIGURE_SIZE, GRID, INK, MUTED, plain

# A label's size, near enough to lay text out before there is a renderer to measure it.
LETTERS_AN_INCH = 12
LINE_INCHES = 0.2

_OURS = "rosenblatt"  # The group id that marks our figures and our legend entries.
_LEGEND_KEY_LETTERS = 6  # The width of an entry's marker and gaps.
_MOST_ROW_LABELS = 40


def blank_figure(width: float = FIGURE_SIZE[0], height: float = FIGURE_SIZE[1]) -> Figure:
    """A figure for a file. It needs no display, and pyplot does not keep it alive."""
    return Figure((width, height), layout="constrained", gid=_OURS)


def shown_figure(width: float = FIGURE_SIZE[0], height: float = FIGURE_SIZE[1]) -> Figure:
    """A figure that a notebook, or the user's `plt.show()`, displays."""
    import matplotlib.pyplot as plt

    return plt.figure(figsize=(width, height), layout="constrained", gid=_OURS)


def style_axes(ax: Axes | None, xlabel: str = "", ylabel: str = "", title: str = "") -> Axes:
    """Style and label `ax`, or a new figure's if it is None. The labels are shown as they are typed."""
    if ax is None:
        ax = shown_figure().add_subplot()
    width, height = inches(ax)
    ax.set_facecolor("white")
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(which="both", color=MUTED, labelsize=9.5)
    ax.grid(color=GRID, linewidth=0.7)
    ax.set_axisbelow(True)
    ax.set_xlabel(plain(wrapped(xlabel, width * LETTERS_AN_INCH)), fontsize=10.5)
    ax.set_ylabel(plain(wrapped(ylabel, height * LETTERS_AN_INCH)), fontsize=10.5)
    ax.set_title(plain(wrapped(title, width * LETTERS_AN_INCH * 0.92)), fontsize=12, fontweight="bold", pad=9)
    ax.set_label("")
    return ax


def inches(ax: Axes) -> tuple[float, float]:
    """The width and height of the axes."""
    width, height = np.multiply(ax.get_position().size, ax.figure.bbox.size) / ax.figure.dpi
    return float(width), float(height)


def make_room(ax: Axes, height: float) -> None:
    """Let a figure that we made grow to this many inches. A user's keeps its size."""
    if ax.figure.get_gid() == _OURS:
        figure = ax.figure.figure
        figure.set_figheight(max(height, figure.get_figheight()))


def add_to_caption(ax: Axes, *sentences: str) -> None:
    """Add to the picture's caption."""
    ax.set_label(" ".join(filter(None, [caption(ax), *sentences])))


def caption(ax: Axes) -> str:
    """How to read the picture that was drawn on these axes, in a few sentences.

    Parameters
    ----------
    ax : matplotlib.axes.Axes
        What a function of `rosenblatt.plot` returned.

    Returns
    -------
    str
        The caption, as plain text.

    Examples
    --------
    >>> import rosenblatt as rb
    >>> X, y = rb.datasets.clusters()
    >>> rb.plot.caption(rb.plot.data(X, y))
    'Each mark is a row, in the colour of its class.'
    """
    return str(ax.get_label())


def remark(ax: Axes, text: str) -> None:
    """Say on the picture why something that the reader expects is not there."""
    box = {"boxstyle": "round,pad=0.4", "facecolor": "white", "edgecolor": ALERT, "alpha": 0.92}
    shown = plain(wrapped(text, inches(ax)[0] * LETTERS_AN_INCH))
    ax.text(0.5, 0.5, shown, transform=ax.transAxes, ha="center", va="center", color=INK, bbox=box, zorder=9)
    add_to_caption(ax, text)


def whole_numbers(ax: Axes) -> None:
    """Write large ticks, such as Unix times, in full, so that they can be compared with the table's cells."""
    for axis in (ax.xaxis, ax.yaxis):
        formatter = axis.get_major_formatter()
        if isinstance(formatter, ScalarFormatter):
            formatter.set_useOffset(False)
            formatter.set_powerlimits((-5, 14))
    if ax.get_xscale() == "linear" and max(map(abs, ax.get_xlim())) >= 1e5:
        ax.locator_params(axis="x", nbins=4)


def label_rows(ax: Axes, labels: Sequence[str]) -> None:
    """Name the heights 0, 1, 2 and so on, from the top down. Where they are too many, name evenly spaced ones."""
    shown = range(0, len(labels), math.ceil(len(labels) / _MOST_ROW_LABELS))
    texts = [wrapped(labels[row], inches(ax)[0] * LETTERS_AN_INCH * 0.62) for row in shown]
    lines = max(text.count("\n") + 1 for text in texts)
    make_room(ax, 1.3 + len(texts) * (0.06 + 0.15 * lines))
    ax.set_yticks(shown, [plain(text) for text in texts], multialignment="left")
    ax.set_ylim(len(labels) - 0.5, -0.5)


def add_to_legend(artist: Artist, text: str | None) -> None:
    """List a mark in the legend under a user's text. Matplotlib alone would skip one that starts with an underscore."""
    if text is not None:
        artist.set(label=text, gid=_OURS)


def finish(ax: Axes, legend_title: str | None = None) -> Axes:
    """Add the legend, and find fonts for names in other scripts."""
    _legend(ax, legend_title)
    for text in ax.findobj(Text):
        if not text.get_text().isascii():
            text.set_fontfamily([*text.get_fontfamily(), *_fonts_for(text)])
    return ax


def _legend(ax: Axes, title: str | None) -> None:
    """Add the legend under the axes, where it hides nothing, or inside them if the figure would make no room."""
    named = [artist for artist in ax.get_children() if artist.get_gid() == _OURS or _is_labelled(artist)]
    if not named:
        return
    room = inches(ax)[0] * LETTERS_AN_INCH * 1.3
    under = ax.figure.figure.get_layout_engine() is not None
    share = 1 if under else 0.5  # Inside the axes, it may cover half of their width.
    labels = [wrapped(str(artist.get_label()), (room - _LEGEND_KEY_LETTERS) * share) for artist in named]
    if under:
        place = _place_under(ax, labels, room, has_title=bool(title))
    else:
        place = {"loc": "best", "framealpha": 0.9, "edgecolor": GRID}
    if title:
        title = plain(wrapped(title, room * share))
    # The labels are set afterwards, since Matplotlib would skip any that start with an underscore.
    style: dict[str, Any] = {"fontsize": 9.5, "title_fontsize": 9.5, "frameon": True, "facecolor": "white"}
    legend = ax.legend(named, [" "] * len(named), title=title, labelcolor=INK, **style, **place)
    legend.get_title().set_color(MUTED)
    for text, label, handle in zip(legend.get_texts(), labels, legend.legend_handles, strict=True):
        text.set_text(plain(label))
        if handle is not None and hasattr(handle, "set_sizes"):
            handle.set_sizes([55])
            handle.set_alpha(1)


def _place_under(ax: Axes, labels: list[str], room: float, *, has_title: bool) -> dict[str, Any]:
    """Make room for a legend of `room` letters' width under the axes, and give the options that put it there."""
    widths = [max(map(cell_len, label.split("\n"))) + _LEGEND_KEY_LETTERS for label in labels]
    most_columns = len(labels) if sum(widths) <= room else max(1, int(room // max(widths)))
    rows = math.ceil(len(labels) / most_columns)
    columns = math.ceil(len(labels) / rows)  # The fewest that need no more rows, so that the rows fill evenly.
    lines = math.ceil(sum(_line_count(label) for label in labels) / columns)
    if has_title:
        lines += 1
    make_room(ax, FIGURE_SIZE[1] + LINE_INCHES * (lines - 1))
    drop = 0.24  # Inches, which clear the ticks.
    if ax.get_xlabel():
        drop += 0.17 * _line_count(ax.get_xlabel())
    return {
        "loc": "upper center",
        "bbox_to_anchor": (0.5, 0),
        "bbox_transform": ax.transAxes + ScaledTranslation(0, -drop, ax.figure.dpi_scale_trans),
        "framealpha": 1,
        "edgecolor": "none",
        "ncols": columns,
        "columnspacing": 1.2,
        "handletextpad": 0.4,
        "handlelength": 1.7,
    }


def _line_count(text: str) -> int:
    return text.count("\n") + 1


def _is_labelled(artist: Artist) -> bool:
    label = artist.get_label()
    return isinstance(label, str) and label[:1] not in ("", "_")


def _fonts_for(text: Text) -> Iterator[str]:
    """Installed fonts that have the letters which the text's own font lacks."""
    missing = set(map(ord, text.get_text().replace("\n", ""))) - _letters(findfont(text.get_fontproperties()))
    # The font of last resort has a box for every letter.
    for font in sorted(fontManager.ttflist, key=lambda font: ("Last Resort" in font.name, font.name)):
        if not missing:
            return
        supplied = missing & _letters(font.fname)
        if supplied:
            missing -= supplied
            yield font.name


@cache
def _letters(path: str) -> frozenset[int]:
    try:
        return frozenset(get_font(path).get_charmap())
    except (OSError, RuntimeError):  # Matplotlib's list of fonts outlives the files.
        return frozenset()
