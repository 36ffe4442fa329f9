"""Classify points with the perceptron."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from markupsafe import Markup

from rosenblatt.core.arrays import Floats
from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import counted
from rosenblatt.diagnostics.separability import separability
from rosenblatt.explorer import verdict
from rosenblatt.explorer.charts import Size, class_key, markers, run_chart, thumbnail
from rosenblatt.explorer.controls import Control, Dial, Dropdown, Switch
from rosenblatt.explorer.data import LessonTable
from rosenblatt.explorer.diagram import Diagram, weight_vector
from rosenblatt.explorer.lesson import Finding, Lesson, Regions, python_call
from rosenblatt.explorer.markup import short
from rosenblatt.explorer.plane import ClassRegions, plane_axes, weight_arrows
from rosenblatt.explorer.playback import MOST_STEPPED_ROWS, Playback, Snapshot
from rosenblatt.explorer.points import MOST_KERNEL_POINTS, MOST_POINTS, Edits, Points, Scaler, worst_scaled
from rosenblatt.models.kernel import KernelModel
from rosenblatt.models.perceptron import PerceptronModel
from rosenblatt.plot.deciders import model_with
from rosenblatt.plot.style import class_colour

_REACH = 8  # Pixels from a point within which a click removes it.
_MOST_DRAWN_UNITS = 10
_MODELS: dict[str, type[PerceptronModel | KernelModel]] = {
    "Perceptron": PerceptronModel,
    "KernelPerceptron": KernelModel,
}


class Classify(Lesson):
    """The textbook rule on two features. A click adds a point, or removes the one under it."""

    title = "Classify"

    def __init__(self, tables: Mapping[str, LessonTable]) -> None:
        super().__init__(tables)
        self.bend = Dropdown("Bend the boundary with", ["nothing", "units", "a kernel"], kind="buttons")
        self.units = Dial("Association units", 1, 500, 50)
        self.kernel = Dropdown("Kernel", ["rbf", "poly"], kind="buttons")
        self.rate = Dial("Learning rate", 1e-3, 10, 1.0)
        self.epochs = Dial("Epochs", 1, 1000, 50)
        self.tie = Dropdown("A sum of 0 is", ["positive", "negative", "mistake"])
        self.keep = Dropdown("Weights to keep", ["last", "average", "best"])
        self.shuffle = Switch("Shuffle the rows")
        self.step = Dropdown("Step by", ["update", "epoch"], kind="buttons")
        previews = (Points(table, table.first_pair, table.codes) for table in tables.values())
        self.thumbnails = [thumbnail(points.X, points.y) for points in previews]
        self._edits: dict[tuple[int, ...], Edits] = {}
        self.changed(self.data)

    def controls(self) -> list[Control]:
        controls: list[Control] = [self.data, self.adds, *self._settings()]
        if self._can_step:
            controls.append(self.step)
        return controls

    def _settings(self) -> list[Control]:
        settings: list[Control] = [self.across, self.up, self.standardise, self.shuffle, self.bend]
        if self.bend.value == "units":
            settings.append(self.units)
        elif self.bend.value == "a kernel":
            settings.append(self.kernel)
        return [*settings, self.rate, self.epochs, self.tie, self.keep]

    def act(self, action: str, name: str, value: Any) -> None:
        super().act(action, name, value)
        if action == "click":
            self.click(self.axes.point(value))
        elif action == "restore":
            self.points.edits.added.clear()
            self.points.edits.removed.clear()
            self._train()

    def state(self) -> dict[str, Any]:
        clicks = [[pair, sorted(edits.removed), edits.added] for pair, edits in self._edits.items() if any(edits)]
        return super().state() | {"clicks": clicks}

    def resume(self, state: Mapping[str, Any]) -> None:
        self._edits = {tuple(pair): Edits(set(removed), added) for pair, removed, added in state["clicks"]}
        self._drawn = {}
        self._train()
        super().resume(state)

    def key(self) -> Markup:
        return Markup(self.macros.class_keys(self.adds.options, class_key))

    def click(self, point: Floats) -> None:
        """Remove the point at this place, or add one."""
        distances = np.hypot(*((self.X - point) * self.axes.scale).T)
        if len(distances) and distances.min() < _REACH:
            self.points.remove(int(distances.argmin()))
        else:
            digits = [math.ceil(math.log10(abs(scale))) for scale in self.axes.scale]  # As fine as a pixel.
            rounded = [round(float(value), places) for value, places in zip(point, digits, strict=True)]
            self.points.add(rounded, self.adds.place)
        self._train()

    def changed(self, control: Control) -> None:
        table = self.table
        if control is self.data:
            self.across = Dropdown("Across", table.features, table.first_pair[0])
            self.up = Dropdown("Up", table.features, table.first_pair[1])
            self.adds = Dropdown("A click adds", table.classes or [])
        if control is self.bend:
            self.keep.options[2] = "vote" if self.bend.value == "a kernel" else "best"
        if control is not self.adds:
            self._train()

    def _train(self) -> None:
        columns = self.across.place, self.up.place
        edits = self._edits.setdefault((self.data.place, *sorted(columns)), Edits(set(), []))
        most = MOST_KERNEL_POINTS if self.bend.value == "a kernel" else MOST_POINTS
        self.points = Points(self.table, columns, self.table.codes, edits, most)
        self.X = self.points.X
        self.y = self.points.y
        self.scaler = Scaler(self.X, on=self.standardise.value)
        n_classes = len(np.unique(self.y))
        traceable = n_classes == 2 and self.bend.value == "nothing" and not self.shuffle.value
        self._can_step = traceable and len(self.y) <= MOST_STEPPED_ROWS
        self.playback: Playback | None = None
        self._witness: list[int] = []
        self.findings = [Finding("Add a point of a second class.", "A perceptron needs two classes to tell apart.")]
        if n_classes > 1:
            try:
                self._run()
            except DataError as error:
                self.findings = [Finding("These points cannot be learned.", str(error), "bad")]
        self.last_frame = self.playback.last_frame if self.playback else 0
        self.frame = self.last_frame

    def _run(self) -> None:
        playback = self._playback(self.scaler, by_update=self._can_step and self.step.value == "update")
        proof = separability(playback.X, self.y)
        if proof.witness is not None and playback.model.is_linear:
            self._witness = proof.witness.tolist()
        ringed = [self.points.name(row) for row in self._witness]
        self.playback = playback
        self.findings = [verdict.on_the_run(playback), verdict.on_the_points(proof, playback, ringed)]
        column = worst_scaled(playback.X)
        if column is not None:
            name = short(self._names[column], 30, self._names)
            self.findings += verdict.on_the_scale(playback, name, lambda: self._playback(Scaler(self.X, on=True)))

    def _playback(self, scaler: Scaler, *, by_update: bool = False) -> Playback:
        estimator, settings = self._recipe()
        return Playback(_MODELS[estimator].textbook(**settings), scaler(self.X), self.y, by_update=by_update)

    def _recipe(self) -> tuple[str, dict[str, Any]]:
        """The estimator and its settings, which both the run and the Python on the page are made from."""
        rule = {"learning_rate": self.rate.value, "max_iter": self.epochs.value}
        settings: dict[str, Any] = {**rule, "tie": self.tie.value, "keep": self.keep.value}
        if self.shuffle.value:
            settings["shuffle"] = True
        if self.bend.value == "a kernel":
            return "KernelPerceptron", {"kernel": self.kernel.value, **settings}
        if self.bend.value == "units":
            return "Perceptron", {"units": self.units.value, **settings}
        return "Perceptron", settings

    @property
    def _names(self) -> list[str]:
        return [self.across.value, self.up.value]

    def _draw_run(self, plane: Size) -> Regions:
        macros = self.macros
        points = self.points
        axes = plane_axes(points.original, self.X, plane, *self._names)
        self.axes = axes
        self._grid = axes.frame()
        marks = [*markers(axes.pixels(self.X), self.y), *axes.rings("proof", self.X[self._witness], 9)]
        if self.playback and self.keep.value != "last":
            marks.append(ClassRegions(axes, self.playback.model, self.scaler).boundaries("kept"))
        run = [*self.scaler.python(), python_call(*self._recipe()), "model.fit(X, y)"]
        return {
            "controls": macros.controls(self.data, self.thumbnails, self._settings(), points.note, any(points.edits)),
            "points": axes.layer(marks),
            "pointer": macros.pointer(100 * axes.corner / axes.size, 100 * axes.extent / axes.size),
            "legend": macros.classes(self.adds, class_key, self.keep.value),
            "steps": macros.choice(self.step) if self._can_step else Markup(),
            "run": macros.run([*run, "print(model.history_.mistakes, model.score(X, y))"]),
        }

    def _draw_frame(self, curve: Size) -> Regions:
        playback = self.playback
        axes = self.axes
        macros = self.macros
        if playback is None:
            self.moment = ""
            return {"ground": self._grid}
        frame = playback.frame(self.frame)
        self.moment = frame.title
        marks = axes.rings("watched", self.X[[frame.row]], 12)
        vector = Markup()
        if playback.model.is_linear and len(frame.sums) == 1:
            before = self.scaler.in_input_units(frame.before[0])
            after = self.scaler.in_input_units(frame.weights[0])
            marks += weight_arrows(axes, before, after)
            vector = weight_vector(frame.before[0, :2], frame.weights[0, :2])
        if frame.update:
            marks.append(self._class_regions(playback, frame.before).boundaries("boundary before"))
        actual = short(self.adds.options[self.y[frame.row]], 24, self.adds.options)
        predicted = short(self.adds.options[frame.output], 24, self.adds.options)
        working = macros.update if frame.update else macros.epoch
        class_regions = self._class_regions(playback, frame.weights)
        chart = run_chart(playback.mistakes, frame.epoch - 1, curve, first=1)
        return {
            "ground": self._grid + axes.layer(class_regions.shades()),
            "marks": axes.layer(class_regions.boundaries("boundary"), marks),
            "neuron": self._diagram(playback, frame).draw(),
            "working": working(playback, frame, self.points.name(frame.row), actual, predicted, vector),
            "curves": macros.curves({"Mistakes by epoch": chart}),
        }

    def _class_regions(self, playback: Playback, weights: Floats) -> ClassRegions:
        return ClassRegions(self.axes, model_with(playback.model, weights), self.scaler)

    def _diagram(self, playback: Playback, frame: Snapshot) -> Diagram:
        weights = frame.weights
        layer = ""
        if not playback.model.is_linear:
            units = self.bend.value == "units"
            weights = weights[:, 2:] if units else weights  # The inputs' own weights come first.
            count = weights.shape[1] - 1
            weights = weights[:, [*range(min(count, _MOST_DRAWN_UNITS)), -1]]
            layer = counted(count, "fixed unit" if units else "kept row")
            if count > _MOST_DRAWN_UNITS:
                layer = f"{_MOST_DRAWN_UNITS} of {layer}"
        return Diagram(
            names=self._names,
            row=playback.X[frame.row],
            weights=weights,
            sums=frame.sums,
            activation="step" if len(frame.sums) == 1 else "largest",
            output=self.adds.options[frame.output],
            colour=class_colour(frame.output),
            before=frame.before if frame.update else None,
            layer=layer,
            classes=playback.model.classes_.tolist(),
            class_names=self.adds.options,
            standardised=self.scaler.on,
        )
