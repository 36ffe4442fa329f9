"""Fit a line by gradient descent."""

import math
from collections.abc import Mapping

import numpy as np
from markupsafe import Markup

from rosenblatt.core.arrays import Floats
from rosenblatt.core.wording import counted
from rosenblatt.diagnostics.least_squares import least_squares
from rosenblatt.diagnostics.rates import stable_learning_rate
from rosenblatt.explorer.charts import Size, SvgAxes, markers, run_chart, thumbnail
from rosenblatt.explorer.controls import Control, Dial, Dropdown
from rosenblatt.explorer.data import LessonTable
from rosenblatt.explorer.diagram import Diagram
from rosenblatt.explorer.lesson import Finding, Lesson, Regions, fitted, python_call
from rosenblatt.explorer.markup import number, short
from rosenblatt.explorer.points import Points, Scaler, worst_scaled
from rosenblatt.models.linear import LinearModel
from rosenblatt.plot.geometry import Box, boundary_segment, span
from rosenblatt.solvers.rates import safe_rate


def _power_of_ten(value: float) -> int:
    """The power of ten at or below a value."""
    return math.floor(math.log10(value or 1))


def _shifted(value: float, power: int) -> float:
    """The value times a power of ten, with no rounding error to show in a box."""
    return float(f"{value * 10.0**power:.12g}")


class LineFit(Lesson):
    """Textbook descent on one feature, beside least squares."""

    title = "Fit a line"

    def __init__(self, tables: Mapping[str, LessonTable]) -> None:
        super().__init__(tables)
        self.iterations = Dial("Iterations", 1, 100_000, 10_000)
        self.epochs = Dial("Epochs", 1, 1000, 500)
        previews = (Points(table, [0], table.values) for table in tables.values())
        self.thumbnails = [
            thumbnail(np.column_stack([rows.X, rows.y]), np.zeros(len(rows.y), int)) for rows in previews
        ]
        self.changed(self.data)

    def controls(self) -> list[Control]:
        dials = self.rate, self.batch, self._length, self.tolerance, self.weight, self.bias
        return [self.data, self.feature, self.standardise, *dials]

    def key(self) -> Markup:
        return Markup(self.macros.lines())

    def changed(self, control: Control) -> None:
        if control is self.data:
            self.feature = Dropdown("Feature", self.table.features)
        if not isinstance(control, Dial):
            self._take_points()
        self._train()

    def _take_points(self) -> None:
        """Take the chosen feature's rows, and make dials for them.

        The dials' ranges are the lesson's, moved by as many powers of ten as the data differs from its line.
        """
        self.points = Points(self.table, [self.feature.place], self.table.values)
        self.scaler = Scaler(self.points.X, on=self.standardise.value)
        X = self.scaler(self.points.X)
        y = self.points.y
        self.X = X
        self.y = y
        self.limit = stable_learning_rate(X)
        self._best = least_squares(X, y)
        self._lowest = float(np.mean((self._best.predict(X) - y) ** 2))
        rate = _power_of_ten(self.limit / 2)
        cost = _power_of_ten(3 * y.var())
        height = _power_of_ten(3 * np.abs(y).mean())
        slope = _power_of_ten(3 * y.std() / (X.std() or 1))
        self.rate = Dial("Learning rate", _shifted(1e-3, rate), _shifted(1e4, rate), _shifted(1, rate))
        self.rate.note = f"Stable below {safe_rate(self.limit):g} (in one batch)"
        self.batch = Dial("Batch size", 1, len(y), len(y))
        self.tolerance = Dial("Tolerance", _shifted(1e-8, min(0, cost)), _shifted(10, cost), _shifted(1e-6, cost))
        self.weight = Dial("Starting weight", _shifted(-50, slope), _shifted(50, slope), 0.0, log=False)
        self.bias = Dial("Starting bias", _shifted(-50, height), _shifted(5000, height), 0.0, log=False)

    def _train(self) -> None:
        self._length = self.iterations
        self._step = "iteration"
        mini_batches = {}
        if self.batch.value < len(self.y):
            self._length = self.epochs
            self._step = "epoch"
            mini_batches = {"batch_size": self.batch.value}
        settings = {"learning_rate": self.rate.value, "max_iter": self._length.value, "tol": self.tolerance.value}
        self._settings = settings | mini_batches
        model = LinearModel.textbook(**self._settings)
        self.model = fitted(model, self.X, self.y, self.weight.value, self.bias.value)
        history = model.history_
        # The history holds the weights before each step, so the run's end is one more frame.
        self.path = np.vstack([np.column_stack([history.weights, history.biases]), model.parameters()])
        with np.errstate(all="ignore"):
            errors = self.X[:, 0] * model.coef_ + model.intercept_ - self.y
            self.costs = np.append(np.asarray(history.costs), np.mean(errors**2))
        self.last_frame = len(self.path) - 1
        self.frame = self.last_frame
        self.findings = self._findings()

    def _findings(self) -> list[Finding]:
        def line(weight: float, bias: float, cost: float) -> str:
            return f"w = {number(weight, 6)}, b = {number(bias, 6)}, cost {number(cost, 6)}."

        steps = counted(self.model.n_iter_, self._step)
        reason = self.model.stop_reason_
        learned = line(self.path[-1, 0], self.path[-1, 1], self.costs[-1])
        best = line(self._best.weights[0], self._best.bias, self._lowest)
        ideal = Finding("Least squares is the best line:", best)
        arrived = self.costs[-1] <= 1.01 * self._lowest + 1e-4 * self.y.var()
        if reason == "diverged":
            why = "The rate is too high, so each step overshoots by more than the last."
            return [Finding(f"Diverged, seen after {steps}.", why, "bad"), ideal]
        if reason == "converged":
            outcome = "Converged" if arrived else "Stopped short"
            tone = "good" if arrived else "neutral"
            why = "It stops when the cost changes by less than the tolerance."
        else:
            outcome = "Not converged"
            tone = "neutral"
            why = "The cost still changes by more than the tolerance."
        run = Finding(f"{outcome} after {steps}:", f"{learned} {why}", tone)
        if not arrived and worst_scaled(self.X) is not None:
            why = f"A rate that suits the weight of “{short(self.feature.value, 30)}” does not suit the bias."
            return [run, Finding("Scale is the trouble.", f"{why} Standardise it. Least squares has {best}", "bad")]
        return [run, ideal]

    def _draw_run(self, plane: Size) -> Regions:
        macros = self.macros
        points = np.column_stack([self.points.X, self.y])
        box = Box(*span(points[:, 0]), *span(self.y, 0.15))
        axes = SvgAxes(box, plane, self.feature.value, self.table.target)
        self.axes = axes
        start = f", coef_init={self.weight.value}, intercept_init={self.bias.value}" if self.path[0].any() else ""
        run = [*self.scaler.python(), python_call("LinearNeuron", self._settings), f"model.fit(X, y{start})"]
        return {
            "controls": macros.controls(self.data, self.thumbnails, self.controls()[1:], self.points.note),
            "ground": axes.frame(),
            "points": axes.layer(
                markers(axes.pixels(points), np.zeros(len(points), int)),
                axes.rings("watched", points[[self.X.argmax()]], 12),
                self._line("kept", np.append(self._best.weights, self._best.bias)),
            ),
            "legend": self.key(),
            "run": macros.run([*run, "print(model.n_iter_, model.coef_, model.intercept_)"]),
        }

    def _draw_frame(self, curve: Size) -> Regions:
        macros = self.macros
        frame = self.frame
        row = self.X.max(axis=0)
        both = [max(0, frame - 1), frame]
        now = self.path[frame]
        output = row * now[0] + now[1]
        batches = math.ceil(len(self.y) / self.batch.value)
        charts = {
            f"Cost by {self._step}": run_chart(self.costs, frame, curve, log=True),
            "Weight": run_chart(self.path[:, 0], frame, curve),
            "Bias": run_chart(self.path[:, 1], frame, curve),
        }
        self.moment = f"{self._step.capitalize()} {frame:,} of {self.last_frame:,}" if frame else "The start"
        neuron = Diagram([self.feature.value], row, now[np.newaxis], output, "identity", number(output[0]))
        return {
            "marks": self.axes.layer(self._line("boundary", now)),
            "neuron": neuron._replace(standardised=self.scaler.on).draw(),
            "working": macros.descent(frame, *self.path[both], self.costs[both], self.rate.value, batches),
            "curves": macros.curves(charts),
        }

    def _line(self, kind: str, parameters: Floats) -> Markup:
        weight, bias = self.scaler.in_input_units(parameters)
        return self.axes.path(kind, [boundary_segment([weight, -1], bias, self.axes.box)])
