"""Fit a line by gradient descent."""

from typing import Any

import numpy as np
import panel as pn
from bokeh.models import ColumnDataSource

from rosenblatt.arrays import Array
from rosenblatt.diagnostics.least_squares import least_squares
from rosenblatt.diagnostics.rates import stable_learning_rate
from rosenblatt.explorer.data import Offer
from rosenblatt.explorer.widgets import (
    CONTROL_WIDTH,
    Dial,
    Message,
    chart,
    choice,
    complaints,
    label_axes,
    offer_options,
    redrawing,
    set_range,
)
from rosenblatt.models.linear import LinearModel
from rosenblatt.plot.geometry import Box, boundary_segment, span
from rosenblatt.plot.style import BLUE, INK, ORANGE
from rosenblatt.plot.thinning import envelope, sample
from rosenblatt.wording import counted

_MOST_POINTS = 3000


class LineFit:
    """Lesson B's controls, the fit beside least squares, and the three traces."""

    def __init__(self, offers: dict[str, Offer]) -> None:
        self._offers = offers
        self.data, self.feature = choice("Data", list(offers)), choice("Feature", [])
        self.rate = Dial("Learning rate", 1e-6, 10, 1e-3, log=True)
        self.iterations = Dial("Iterations", 1, 100_000, 100, log=True)
        self.tolerance = Dial("Tolerance", 1e-8, 10, 1e-4, log=True)
        self.weight, self.bias = Dial("Starting weight", -50, 50, 0.0), Dial("Starting bias", -50, 5000, 0.0)
        self.limit, self.result = Message("limit", CONTROL_WIDTH), Message("result")
        names = "points", "neuron", "least squares", "weight", "bias", "cost"
        self.sources = {name: ColumnDataSource({"x": [], "y": []}, name=name) for name in names}
        self._fit = chart("fit", "The fitted line beside least squares", 780, 350)
        self._fit.scatter(source=self.sources["points"], color=BLUE, size=6, alpha=0.6)
        self._fit.line(source=self.sources["neuron"], color=INK, line_width=3, legend_label="neuron")
        self._fit.line(
            source=self.sources["least squares"],
            color=ORANGE,
            line_width=2,
            line_dash="dashed",
            legend_label="least squares",
        )
        self._fit.legend.location = "top_left"
        self._pane, self._traces = pn.pane.Bokeh(self._fit), {}
        for name in names[3:]:
            trace = chart(
                f"{name} trace", name.capitalize(), 260, 220, y_axis_type="log" if name == "cost" else "linear"
            )
            trace.line(source=self.sources[name], color=BLUE, line_width=2)
            trace.xaxis.axis_label, trace.xaxis.ticker.desired_num_ticks = "iteration", 3
            self._traces[name] = trace
        self._choose_data()
        self._choose_feature()
        self.data.param.watch(self._choose_data, "value")
        self.feature.param.watch(self._choose_feature, "value", onlychanged=False)
        for dial in (self.rate, self.iterations, self.tolerance, self.weight, self.bias):
            dial.box.param.watch(self._redraw, "value")

    def __panel__(self) -> Any:
        dials = self.iterations, self.tolerance, self.weight, self.bias
        return pn.Row(
            pn.Column(self.data, self.feature, self.rate, self.limit.div, *dials),
            pn.Column(self._pane, pn.Row(*self._traces.values()), self.result.div),
        )

    def _choose_data(self, _: object = None) -> None:
        offer_options(self.feature, self._offers[self.data.value].features, 0)

    def _choose_feature(self, _: object = None) -> None:
        offer = self._offers[self.data.value]
        self._X, self._y = offer.X[:, [offer.features.index(self.feature.value)]], np.asarray(offer.values)
        self._limit, self._best = stable_learning_rate(self._X), least_squares(self._X, self._y)
        self._lowest = np.mean((self._best.predict(self._X) - self._y) ** 2)
        self._box = Box(*span(self._X), *span(self._y, 0.15))
        some = sample(len(self._y), _MOST_POINTS)
        with redrawing(self._pane):
            self.sources["points"].data = {"x": self._X[some, 0], "y": self._y[some]}
            self._draw_line("least squares", self._best.weights[0], self._best.bias)
            label_axes(self._fit, self.feature.value, offer.target)
            set_range(self._fit.x_range, *self._box[:2])
            set_range(self._fit.y_range, *self._box[2:])
            self._redraw()

    def _redraw(self, _: object = None) -> None:
        rate = self.rate.value
        model = LinearModel.textbook(learning_rate=rate, max_iter=self.iterations.value, tol=self.tolerance.value)
        with complaints():
            model.fit(self._X, self._y, self.weight.value, self.bias.value)
        history, diverged = model.history_, model.stop_reason_ == "diverged"
        with redrawing(self._pane):
            self._draw_line("neuron", np.nan if diverged else model.coef_[0], model.intercept_)
            self._draw_trace("weight", history.steps, history.weights[:, 0])
            self._draw_trace("bias", history.steps, history.biases)
            self._draw_trace("cost", np.arange(len(history)), np.maximum(np.asarray(history.costs), 1e-30))
            self.limit.show(f"Stable below a rate of {self._limit:.4g}", "bad" if rate > self._limit else "good")
            self.result.show(*self._account(model))

    def _account(self, model: LinearModel) -> tuple[str, str]:
        steps = counted(model.n_iter_, "iteration")
        if model.stop_reason_ == "diverged":
            return (
                f"Diverged, seen after {steps}: above the stable limit, each step overshoots by more than the last.",
                "bad",
            )
        stop = "Converged, to the tolerance," if model.stop_reason_ == "converged" else "Not yet converged"
        cost = np.mean((model.predict(self._X) - self._y) ** 2)
        return (
            f"{stop} after {steps}: w = {model.coef_[0]:.6g}, b = {model.intercept_:.6g}, cost {cost:.6g}. "
            f"Least squares: w = {self._best.weights[0]:.6g}, b = {self._best.bias:.6g}, cost {self._lowest:.6g}."
        ), "good" if cost <= 1.01 * self._lowest else "neutral"

    def _draw_line(self, name: str, weight: float, bias: float) -> None:
        ends = boundary_segment([weight, -1], bias, self._box)
        self.sources[name].data = {"x": ends[:, 0], "y": ends[:, 1]}

    def _draw_trace(self, name: str, steps: Array, values: Array) -> None:
        trace, some = self._traces[name], envelope(values, 250)
        self.sources[name].data = {"x": steps[some], "y": values[some]}
        set_range(trace.x_range, 0, max(1, len(values) and int(steps[-1])))
        set_range(trace.y_range, *(np.exp(span(np.log(values))) if name == "cost" else span(values)))
