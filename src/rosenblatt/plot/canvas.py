"""Gives one Axes our look. Matplotlib's global settings are never touched."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rosenblatt.plot.style import ALERT, FIGURE_SIZE, GRID, INK, MUTED, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LONGEST_LEGEND_INSIDE = 6


def blank_figure(width: float = FIGURE_SIZE[0], height: float = FIGURE_SIZE[1]) -> Figure:
    """A figure for a file. It needs no display, and pyplot does not keep it alive."""
    from matplotlib.figure import Figure

    return Figure((width, height), layout="constrained", facecolor="white")


def shown_figure(width: float = FIGURE_SIZE[0], height: float = FIGURE_SIZE[1]) -> Figure:
    """A figure that a notebook, or the user's `plt.show()`, displays."""
    import matplotlib.pyplot as plt

    return plt.figure(figsize=(width, height), layout="constrained", facecolor="white")


def dress(ax: Axes | None, xlabel: str = "", ylabel: str = "", title: str = "") -> Axes:
    """Style and label `ax`, or a new figure's if it is None. The labels are shown as they are typed."""
    if ax is None:
        ax = shown_figure().add_subplot()
    ax.set_facecolor("white")
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(which="both", color=MUTED, labelsize=9)
    ax.grid(color=GRID, linewidth=0.7)
    ax.set_axisbelow(True)
    ax.set_xlabel(plain(xlabel), fontsize=10)
    ax.set_ylabel(plain(ylabel), fontsize=10)
    ax.set_title(plain(title), fontsize=11, fontweight="bold")
    return ax


def legend(ax: Axes, title: str | None = None, *, outside: bool = False) -> None:
    """Name what has a label: where it hides least or, for a long list, beside the axes."""
    count = len(ax.get_legend_handles_labels()[0])
    if not count:
        return
    outside = outside or count > _LONGEST_LEGEND_INSIDE
    key = ax.legend(
        title=title and plain(title),
        loc="upper left" if outside else "best",
        bbox_to_anchor=(1, 1) if outside else None,
        fontsize=9,
        title_fontsize=9,
        labelcolor=INK,
        facecolor="white",
        edgecolor=GRID,
        framealpha=0.9,
    )
    key.get_title().set_color(INK)
    for handle in key.legend_handles:
        if handle is not None and hasattr(handle, "set_sizes"):
            handle.set_sizes([40])
            handle.set_alpha(1)


def remark(ax: Axes, text: str) -> None:
    """Say on the picture why something that the reader expects is not there."""
    box = {"boxstyle": "round,pad=0.4", "facecolor": "white", "edgecolor": ALERT, "alpha": 0.92}
    ax.text(0.5, 0.5, plain(text), transform=ax.transAxes, ha="center", va="center", color=INK, bbox=box)
