"""Classify points with the perceptron."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from markupsafe import Markup

from rosenblatt.arrays import Floats
from rosenblatt.diagnostics.separability import separability
from rosenblatt.explorer import verdict
from rosenblatt.explorer.charts import Axes, Size, class_key, course_chart, markers, thumbnail
from rosenblatt.explorer.controls import Choice, Control, Dial
from rosenblatt.explorer.course import MOST_STEPPED_ROWS, Course, Frame, leads
from rosenblatt.explorer.data import Offer
from rosenblatt.explorer.diagram import Diagram, weight_vector
from rosenblatt.explorer.lesson import Finding, Lesson, python_call
from rosenblatt.explorer.markup import short
from rosenblatt.explorer.plane import Regions, plane_axes, turning
from rosenblatt.explorer.points import Edits, Points, Scaler, worst_scaled
from rosenblatt.models.perceptron import PerceptronModel
from rosenblatt.plot.style import class_colour
from rosenblatt.wording import counted

_REACH = 8  # Pixels from a point within which a click removes it.
_MOST_DRAWN_UNITS = 10


class Classify(Lesson):
    """The textbook rule on two features. A click adds a point, or removes the one under it."""

    title = "Classify"

    def __init__(self, offers: Mapping[str, Offer]) -> None:
        super().__init__(offers)
        self.bend = Choice("Bend the boundary with", ["nothing", "units", "a kernel"], kind="buttons")
        self.units, self.kernel = Dial("Association units", 1, 500, 50), Choice("Kernel", ["rbf", "poly", "linear"])
        self.rate, self.epochs = Dial("Learning rate", 1e-3, 10, 1.0), Dial("Epochs", 1, 1000, 50)
        self.tie = Choice("A sum of 0 is", ["positive", "negative", "mistake"])
        self.keep = Choice("Weights to keep", ["last", "average", "best"])
        self.step = Choice("Step by", ["update", "epoch"], kind="buttons")
        tables = (Points(offer, offer.first_pair, offer.codes) for offer in offers.values())
        self._thumbnails = [thumbnail(points.X, points.y) for points in tables]
        self._edits: dict[tuple[int, ...], Edits] = {}
        self.changed(self.data)

    def controls(self) -> list[Control]:
        return [self.data, self.adds, *self._settings(), *[self.step] * self._can_step]

    def _settings(self) -> list[Control]:
        bent: list[list[Control]] = [[], [self.units], [self.kernel]]
        rule = self.rate, self.epochs, self.tie, self.keep
        return [self.across, self.up, self.standardise, self.bend, *bent[self.bend.place], *rule]

    def act(self, action: str, name: str, value: Any) -> None:
        super().act(action, name, value)
        if action == "click":
            self.click(self.axes.point(value))
        elif action == "restore":
            self.points.edits.added.clear()
            self.points.edits.removed.clear()
            self._train()

    def click(self, point: Floats) -> None:
        """Remove the point at this place, or add one."""
        distances = np.hypot(*((self.X - point) * self.axes.scale).T)
        if len(distances) and distances.min() < _REACH:
            self.points.remove(int(distances.argmin()))
        else:
            digits = [math.ceil(math.log10(abs(scale))) for scale in self.axes.scale]  # As fine as a pixel.
            self.points.add([round(float(v), d) for v, d in zip(point, digits, strict=True)], self.adds.place)
        self._train()

    def changed(self, control: Control) -> None:
        offer = self.offer
        if control is self.data:
            self.across, self.up = map(Choice, ("Across", "Up"), [offer.features] * 2, offer.first_pair)
            # A bare number does not read as the name of a class.
            names = [
                f"{short(offer.target, 20)} {name}" if name[-1:].isdigit() else name for name in offer.classes or ()
            ]
            self.adds = Choice("A click adds", names)
        if control is self.bend:
            self.keep.options[2] = "vote" if self.bend.value == "a kernel" else "best"
        if control is not self.adds:
            self._train()

    def _train(self) -> None:
        columns = self.across.place, self.up.place
        edits = self._edits.setdefault((self.data.place, *sorted(columns)), Edits([], []))
        self.points = Points(self.offer, columns, self.offer.codes, edits)
        self.X, self.y = self.points.X, self.points.y
        self.scaler, count = Scaler(self.X, on=self.standardise.value), len(np.unique(self.y))
        self._can_step = count == 2 and len(self.y) <= MOST_STEPPED_ROWS and self.bend.value == "nothing"
        self.course, self._witness, self.frame, self.last_frame = None, [], 0, 0
        self.findings = [Finding("Add a point of a second class.", "A perceptron needs two classes to tell apart.")]
        if count > 1:
            self.course = course = self._course(self.scaler, by_update=self._can_step and self.step.value == "update")
            self.frame = self.last_frame = course.last_frame
            proof, column, scale = separability(course.X, self.y), worst_scaled(course.X), None
            if column is not None and not self.scaler.on:
                name = short(self._names[column], 30)
                scale = verdict.on_the_scale(course, name, lambda: self._course(Scaler(self.X, on=True)))
            self.findings = [verdict.on_the_run(course), scale or verdict.on_the_points(proof, course)]
            if proof.witness is not None and course.model.is_linear and not scale:
                self._witness = proof.witness.tolist()

    def _course(self, scaler: Scaler, *, by_update: bool = False) -> Course:
        estimator, settings = self._recipe()
        return Course(_MODELS[estimator].textbook(**settings), scaler(self.X), self.y, by_update=by_update)

    def _recipe(self) -> tuple[str, dict[str, Any]]:
        """The estimator and its settings, which both the run and the Python on the page are made from."""
        settings = {"max_iter": self.epochs.value, "keep": self.keep.value}
        if self.bend.value == "a kernel":
            return "KernelPerceptron", {"kernel": self.kernel.value} | settings
        settings |= {"learning_rate": self.rate.value, "tie": self.tie.value}
        return "Perceptron", {"units": self.units.value} | settings if self.bend.value == "units" else settings

    @property
    def _names(self) -> list[str]:
        return [self.across.value, self.up.value]

    def regions(self, sizes: Mapping[str, Size]) -> dict[str, Markup]:
        parts, points = self.parts, self.points
        self.axes = axes = plane_axes(points.original, self.X, sizes["plane"], *self._names)
        run = [*self.scaler.python(), python_call(*self._recipe()), "model.fit(X, y)"]
        run.append("print(model.history_.mistakes, model.score(X, y))")
        return {
            "controls": parts.controls(self.data, self._thumbnails, self._settings(), points.note, any(points.edits)),
            "verdict": parts.verdict(self.findings),
            "points": axes.layer(markers(axes.pixels(self.X), self.y), axes.rings("proof", self.X[self._witness], 9)),
            "pointer": parts.pointer(100 * axes.corner / axes.size, 100 * axes.extent / axes.size),
            "legend": parts.classes(self.adds, class_key, self.keep.value),
            "steps": parts.choice(self.step) if self._can_step else Markup(),
            "rows": parts.rows(points.python()),
            "run": parts.run(run),
        } | (self._moment(self.course, axes, sizes["curve"]) if self.course else self._nothing(axes))

    def _nothing(self, axes: Axes) -> dict[str, Markup]:
        empty = dict.fromkeys(("neuron", "working", "curves", "marks"), Markup())
        return empty | {"ground": axes.frame(), "player": self.parts.player(0, 0, "")}

    def _moment(self, course: Course, axes: Axes, size: Size) -> dict[str, Markup]:
        """The regions that change from frame to frame."""
        frame, parts = course.frame(self.frame), self.parts
        model = course.model_with(frame.weights)
        scores, places = model.scores(course.X), np.searchsorted(model.classes_, self.y)
        right = np.count_nonzero(model.choose(scores) == places)
        row = frame.update.row if frame.update else int(leads(scores)[np.arange(len(places)), places].argmin())
        sums = np.array([frame.update.score]) if frame.update else scores[row]
        output = model.classes_[frame.update.output if frame.update else model.choose(scores[[row]])[0]]
        names = self.adds.options[self.y[row]], self.adds.options[output]
        marks, vector = [*axes.rings("watched", self.X[[row]], 12)], Markup()
        if self.keep.value != "last":
            marks.append(Regions(axes, course.model, self.scaler).boundaries("kept"))
        if model.is_linear and len(sums) == 1:
            marks += turning(axes, *map(self.scaler.in_input_units, (frame.before[0], frame.weights[0])))
            vector = weight_vector(frame.before[0, :2], frame.weights[0, :2])
        if frame.update:
            marks.append(Regions(axes, course.model_with(frame.before), self.scaler).boundaries("boundary before"))
            moment = f"Update {self.frame:,} of {len(course.updates):,}, in epoch {frame.epoch}"
            working = parts.update(frame, course.X[row], model.learning_rate, *names, vector)
        else:
            moment = f"Epoch {frame.epoch:,} of {len(course.mistakes):,}" if frame.epoch else "The start"
            made = f"made {counted(course.mistakes[frame.epoch - 1], 'mistake')}"
            working = parts.epoch(frame, made, right, len(places), row, course.X[row], sums, *names, vector)
        regions = Regions(axes, model, self.scaler)
        chart = course_chart(course.mistakes, frame.epoch - 1, size, first=1)
        return {
            "ground": axes.frame() + axes.layer(regions.shades(), regions.boundaries("boundary")),
            "marks": axes.layer(marks),
            "neuron": self._diagram(course, frame, row, sums, output).draw(),
            "working": working,
            "curves": parts.curves({"Mistakes by epoch": chart}),
            "player": parts.player(self.frame, self.last_frame, moment),
        }

    def _diagram(self, course: Course, frame: Frame, row: int, sums: Floats, output: int) -> Diagram:
        weights, layer, several = frame.weights, "", len(sums) > 1
        if not course.model.is_linear:
            units = self.bend.value == "units"
            weights = weights[:, 2:] if units else weights  # The inputs' own weights come first.
            count = weights.shape[1] - 1
            weights = weights[:, [*range(min(count, _MOST_DRAWN_UNITS)), -1]]
            layer = f"{weights.shape[1] - 1} of " * (count > _MOST_DRAWN_UNITS)
            layer += counted(count, "fixed unit" if units else "kept row")
        return Diagram(
            self._names,
            course.X[row],
            weights,
            sums,
            "largest" if several else "step",
            self.adds.options[output],
            class_colour(output),
            frame.before if frame.update else None,
            layer,
            course.model.classes_.tolist(),
        )


_MODELS = {"Perceptron": PerceptronModel}
