"""Classify points with the perceptron."""

from typing import Any

import numpy as np
import panel as pn
from bokeh.events import Tap
from bokeh.models import ColumnDataSource, Legend, LegendItem

from rosenblatt.explorer.course import MOST_STEPPED_ROWS, Course, course_of, verdict_on
from rosenblatt.explorer.data import MOST_CLASSES, Offer
from rosenblatt.explorer.widgets import Dial, Message, chart, choice, label_axes, offer_options, redrawing, set_range
from rosenblatt.plot.geometry import Box, borders, class_regions
from rosenblatt.plot.inputs import Rule
from rosenblatt.plot.style import ALERT, GREEN, INK, class_colour, class_marker
from rosenblatt.plot.thinning import sample

MOST_POINTS = 5000
_REACH = 0.014
_MARKERS = {
    "o": "circle",
    "^": "triangle",
    "s": "square",
    "D": "diamond",
    "v": "inverted_triangle",
    "P": "plus",
    "X": "hex",
}
_COLUMNS = {
    "rows": ("x", "y", "colour", "marker"),
    "regions": ("xs", "ys", "colour"),
    "boundary": ("xs", "ys"),
    "kept": ("xs", "ys"),
    "proof": ("x", "y"),
    "moved by": ("x", "y"),
}


class Classify:
    """The textbook rule on two features. A click adds a point, or removes the one under it."""

    _points: Any
    _codes: Any

    def __init__(self, offers: dict[str, Offer]) -> None:
        self._offers = offers
        self.data, self.across, self.up = choice("Data", list(offers)), choice("Across", []), choice("Up", [])
        self.rate, self.epochs = Dial("Rate", 1e-3, 10, 1.0, log=True), Dial("Epochs", 1, 1000, 20, log=True)
        self.tie = choice("A score of 0 is", ["positive", "negative", "mistake"])
        self.keep = choice("Weights to keep", ["last", "average", "best"])
        self.step, self.adds = choice("Step by", ["epoch", "update"]), choice("A click adds", [])
        self.player = pn.widgets.Player(
            start=0, end=1, interval=350, width=760, show_loop_controls=False, show_value=False, margin=(0, 10)
        )
        self.caption, self.result, self.verdict = Message("caption"), Message("result"), Message("verdict")
        self.sources = {name: ColumnDataSource({key: [] for key in keys}, name=name) for name, keys in _COLUMNS.items()}
        self._plane = self._make_plane()
        self._pane = pn.pane.Bokeh(self._plane)
        self._course: Course | None = None
        self._changing = False
        self._choose_data()
        self.data.param.watch(self._choose_data, "value")
        for feature in (self.across, self.up):
            feature.param.watch(self._choose_features, "value")
        for control in (self.rate.box, self.epochs.box, self.tie, self.keep, self.step):
            control.param.watch(self._train, "value")
        self.player.param.watch(self._draw_frame, "value")
        self._plane.on_event(Tap, lambda event: self.click(event.x, event.y))

    def __panel__(self) -> Any:
        controls = (self.data, self.across, self.up, self.rate, self.epochs, self.tie, self.keep, self.step, self.adds)
        messages = self.caption.div, self.result.div, self.verdict.div
        return pn.Row(pn.Column(*controls), pn.Column(self._pane, self.player, *messages))

    def click(self, x: float, y: float) -> None:
        """Remove the point at this place, or add one."""
        sizes = [shown.end - shown.start for shown in (self._plane.x_range, self._plane.y_range)]
        distances = np.hypot(*((self._points - [x, y]) / sizes * [1.4, 1]).T)
        if len(distances) and distances.min() < _REACH:
            self._points, self._codes = (
                np.delete(values, distances.argmin(), 0) for values in (self._points, self._codes)
            )
        else:
            self._points = np.vstack([self._points, [x, y]])
            self._codes = np.append(self._codes, self.adds.options.index(self.adds.value))
        self._change_points()

    def _make_plane(self) -> Any:
        sources = self.sources
        plane = chart(
            "plane", "Click to add or remove a point", 780, 450, tools="pan,wheel_zoom,reset", toolbar_location="above"
        )
        plane.patches(source=sources["regions"], color="colour", alpha=0.12, line_width=0)
        plane.scatter(
            source=sources["rows"], marker="marker", fill_color="colour", line_color="white", size=9, fill_alpha=0.85
        )
        ring = {"fill_color": None, "line_width": 2}
        plane.scatter(source=sources["moved by"], line_color=INK, size=24, **ring)
        self._named = {
            "boundary now": plane.multi_line(source=sources["boundary"], color=INK, line_width=3),
            "weights kept": plane.multi_line(source=sources["kept"], color=GREEN, line_width=2, line_dash="dashed"),
            "rows of the proof": plane.scatter(source=sources["proof"], line_color=ALERT, size=18, **ring),
        }
        self._class_keys = [
            plane.scatter([np.nan], [np.nan], color=class_colour(code), marker=_MARKERS[class_marker(code)], size=9)
            for code in range(MOST_CLASSES)
        ]
        plane.add_layout(Legend(border_line_color=None), "right")
        return plane

    def _choose_data(self, _: object = None) -> None:
        offer, self._changing = self._offers[self.data.value], True
        with redrawing(self._pane):
            lesson = "spectral_centroid_hz" in offer.features  # The pair that lesson B starts with.
            offer_options(self.across, offer.features, 0)
            offer_options(self.up, offer.features, offer.features.index("spectral_centroid_hz") if lesson else 1)
            offer_options(self.adds, [f"{offer.target} {name}" for name in offer.classes or ()], 0)
            keys = dict(zip(self.adds.options, self._class_keys, strict=False)) | self._named
            self._plane.legend.items = [
                LegendItem(label={"value": name}, renderers=[drawn]) for name, drawn in keys.items()
            ]
            self._changing = False
            self._choose_features()

    def _choose_features(self, _: object = None) -> None:
        if self._changing:
            return
        offer, names = self._offers[self.data.value], (self.across.value, self.up.value)
        some = sample(len(offer.X), MOST_POINTS)
        self._points = offer.X[some][:, [offer.features.index(name) for name in names]]
        self._codes = np.asarray(offer.codes)[some]
        shown, self._box = Box.around(self._points, 0.15), Box.around(self._points, 5)
        with redrawing(self._pane):
            sampled = f" ({len(some):,} of the {len(offer.X):,} rows)" * (len(some) < len(offer.X))
            self._plane.title.text = f"Click to add or remove a point{sampled}"
            label_axes(self._plane, *names)
            set_range(self._plane.x_range, *shown[:2])
            set_range(self._plane.y_range, *shown[2:])
            self._change_points()

    def _change_points(self) -> None:
        self._present, self._places = np.unique(self._codes, return_inverse=True)
        codes = self._codes.tolist()
        styles = {"colour": [class_colour(c) for c in codes], "marker": [_MARKERS[class_marker(c)] for c in codes]}
        text, separable, witness = "Add a point of a second class.", None, np.empty(0, np.int64)
        if len(self._present) > 1:
            text, separable, witness = verdict_on(self._points, self._places)
        with redrawing(self._pane):
            self.sources["rows"].data = self._at(slice(None)) | styles
            self.sources["proof"].data = self._at(witness)
            self.verdict.show(text, {True: "good", False: "bad", None: "neutral"}[separable])
            self.step.disabled = len(self._present) != 2 or len(codes) > MOST_STEPPED_ROWS
            self._train()

    def _train(self, _: object = None) -> None:
        settings = {
            "learning_rate": self.rate.value,
            "max_iter": self.epochs.value,
            "tie": self.tie.value,
            "keep": self.keep.value,
        }
        by_update = self.step.value == "update" and not self.step.disabled
        course = (
            course_of(self._points, self._places, by_update=by_update, **settings) if len(self._present) > 1 else None
        )
        self._course, last = course, len(course.frames) - 1 if course else 0
        with redrawing(self._pane):
            self.sources["kept"].data = self._lines(course.kept if course else None)
            self.result.show(course.summary if course else "", "good" if course and course.converged else "neutral")
            self.player.param.update(end=max(1, last), value=last)
            self._draw_frame()

    def _draw_frame(self, _: object = None) -> None:
        frame = self._course.frames[min(self.player.value, len(self._course.frames) - 1)] if self._course else None
        regions = class_regions(frame.rule.weights, frame.rule.biases, self._box, frame.rule.tie) if frame else []
        colours = [class_colour(code) for code in self._present[: len(regions)]]
        with redrawing(self._pane):
            self.sources["regions"].data = _paths(regions) | {"colour": colours}
            self.sources["boundary"].data = self._lines(frame.rule if frame else None)
            self.sources["moved by"].data = self._at([frame.row] if frame and frame.row is not None else [])
            self.caption.show(frame.caption if frame else "")

    def _at(self, rows: Any) -> dict[str, Any]:
        return {"x": self._points[rows, 0].copy(), "y": self._points[rows, 1].copy()}

    def _lines(self, rule: Rule | None) -> dict[str, Any]:
        return _paths(borders(rule.weights, rule.biases, self._box) if rule else [])


def _paths(corners: list[Any]) -> dict[str, Any]:
    return {"xs": [path[:, 0].tolist() for path in corners], "ys": [path[:, 1].tolist() for path in corners]}
