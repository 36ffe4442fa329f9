"""The explorer's controls and figures, in the style of the other pictures."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

import panel as pn
from bokeh.models import Div, PlainText, Range1d
from bokeh.plotting import figure

from rosenblatt.errors import TrainingWarning
from rosenblatt.plot.style import ALERT, GREEN, GRID, INK, MUTED

CONTROL_WIDTH = 250
_TONES = {"good": GREEN, "bad": ALERT, "neutral": MUTED}


class Dial:
    """A number to type, with a slider beneath it. `box.value` is the number."""

    def __init__(self, name: str, low: float, high: float, value: float, *, log: bool = False) -> None:
        whole, to_slider = isinstance(value, int), math.log10 if log else float
        box = pn.widgets.IntInput if whole else pn.widgets.FloatInput
        self.box = box(label=name, start=low, end=high, value=value, width=CONTROL_WIDTH, margin=(6, 10, 0, 10))
        self.slider = pn.widgets.FloatSlider(
            start=to_slider(low),
            end=to_slider(high),
            value=to_slider(value),
            step=0.01 if log else 1 if whole else 0.1,
            show_value=False,
            width=CONTROL_WIDTH,
            margin=(0, 10, 4, 10),
        )
        self._low, self._high, self._last = low, high, value

        def typed(_: object) -> None:
            self.slider.value = to_slider(self.value)

        def slid(event: Any) -> None:
            if event.new != to_slider(self.value):
                number = float(f"{10**event.new:.3g}") if log else round(event.new, 1)
                self.box.value = round(number) if whole else number

        self.box.param.watch(typed, "value")
        self.slider.param.watch(slid, "value")

    @property
    def value(self) -> Any:
        """Within the range. While the box is empty, the number before stands."""
        if self.box.value is not None:
            self._last = min(max(self.box.value, self._low), self._high)
        return self._last

    def __panel__(self) -> Any:
        return pn.Column(self.box, self.slider)


def choice(name: str, options: list[str]) -> Any:
    return pn.widgets.Select(label=name, options=options, width=CONTROL_WIDTH)


def offer_options(select: Any, options: list[str], place: int) -> None:
    select.param.update(options=options, value=options[min(place, len(options) - 1)])


class Message:
    """A line or two of plain text."""

    def __init__(self, role: str, width: int = 760) -> None:
        # Bokeh's own, since in a notebook Panel's HTML pane fetches stylesheets from the web on each change.
        self.div = Div(width=width, css_classes=[role], margin=(4, 10), disable_math=True)

    def show(self, text: str, tone: str = "neutral") -> None:
        style = f"border-left: 4px solid {_TONES[tone]}; padding: 2px 10px; color: {INK}; font-size: 13px"
        self.div.text = f'<div style="{style}">{escape(text)}</div>'


def chart(name: str, title: str, width: int, height: int, **options: Any) -> Any:
    """A figure whose ranges the explorer sets itself, since a diverged run would wreck automatic ones."""
    drawn = figure(
        name=name,
        title=title,
        width=width,
        height=height,
        x_range=Range1d(0, 1),
        y_range=Range1d(0.1, 1),
        **{"tools": "", "toolbar_location": None} | options,
    )
    drawn.grid.grid_line_color, drawn.outline_line_color = GRID, None
    drawn.axis.minor_tick_line_color = None
    drawn.axis.axis_label_text_font_style, drawn.toolbar.logo = "normal", None
    return drawn


def label_axes(drawn: Any, across: str, up: str) -> None:
    """As plain text, where Bokeh would read a pair of dollar signs as a formula."""
    drawn.xaxis.axis_label, drawn.yaxis.axis_label = PlainText(text=across), PlainText(text=up)


def set_range(shown: Any, start: float, end: float) -> None:
    shown.update(start=start, end=end, reset_start=start, reset_end=end)


@contextmanager
def redrawing(pane: Any) -> Iterator[None]:
    """Send the block's changes together. A notebook hears of changes to Bokeh's models only when they are pushed."""
    with pn.io.hold():
        yield
    pn.io.push_notebook(pane)


@contextmanager
def complaints() -> Iterator[list[Any]]:
    """Collects training's warnings, which the explorer shows as results."""
    with warnings.catch_warnings(record=True, action="always", category=TrainingWarning) as heard:
        yield heard
