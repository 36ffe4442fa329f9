"""What the two tabs share."""

import warnings
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, TypeVar

from markupsafe import Markup

from rosenblatt.core.errors import SettingError, TrainingWarning
from rosenblatt.explorer.charts import Size
from rosenblatt.explorer.controls import Control, Dropdown, Switch
from rosenblatt.explorer.data import LessonTable
from rosenblatt.explorer.markup import template
from rosenblatt.explorer.points import Points
from rosenblatt.models.base import Model

Regions = dict[str, Markup]
"""What regions of the page hold, by their names in web/lesson.html."""
_EMPTY = dict.fromkeys(("pointer", "steps", "neuron", "working", "curves", "marks"), Markup())
_Model = TypeVar("_Model", bound=Model)


class Finding(NamedTuple):
    """What a run shows: a headline, the detail, and "good", "bad" or "neutral"."""

    headline: str
    detail: str = ""
    tone: str = "neutral"


class Lesson:
    """A table, some controls, the run that they give, and one frame of that run."""

    title: ClassVar[str]
    macros = template("lesson.html")
    points: Points
    findings: list[Finding]

    def __init__(self, tables: Mapping[str, LessonTable]) -> None:
        self._tables = tables
        self.data = Dropdown("Data", list(tables))
        self.standardise = Switch("Standardise the inputs")
        self.frame = 0
        self.last_frame = 0
        self.refusal = ""
        self._drawn: dict[Size, Regions] = {}

    @property
    def table(self) -> LessonTable:
        return self._tables[self.data.value]

    def act(self, action: str, name: str, value: Any) -> None:
        """Do what the student did. A control is known by its label."""
        self.refusal = ""
        if action == "frame":
            self.frame = round(min(max(value, 0), 1) * self.last_frame)
            return
        self._drawn = {}
        control = {control.label: control for control in self.controls()}.get(name)
        if control is None or action not in ("set", "slide", "nudge"):
            return
        try:
            getattr(control, action)(value)
        except SettingError as error:
            self.refusal = str(error)
        else:
            self.changed(control)

    def regions(self, plane: Size, curve: Size) -> Regions:
        """The whole tab, with its charts at these sizes. Playing redraws only what moves."""
        if plane not in self._drawn:
            shared = {"verdict": self.macros.verdict(self.findings), "rows": self.macros.rows(self.points.python())}
            self._drawn = {plane: _EMPTY | shared | self._draw_run(plane)}
        return self._drawn[plane] | self._draw_frame(curve)

    def controls(self) -> list[Control]:
        """The controls that are on show."""
        raise NotImplementedError

    def changed(self, control: Control) -> None:
        """Train again, and go to the last frame."""
        raise NotImplementedError

    def _draw_run(self, plane: Size) -> Regions:
        """The regions that stay the same while a run is played."""
        raise NotImplementedError

    def _draw_frame(self, curve: Size) -> Regions:
        """The regions that show the current frame."""
        raise NotImplementedError


def fitted(model: _Model, *data: Any) -> _Model:
    """Fit the model with no warnings about training, since the explorer shows those as results."""
    with warnings.catch_warnings(action="ignore", category=TrainingWarning):
        model.fit(*data)
    return model


def python_call(estimator: str, settings: Mapping[str, Any]) -> str:
    """The line of Python that makes this model."""
    arguments = ", ".join(f"{name}={value!r}" for name, value in settings.items())
    return f"model = rb.{estimator}.textbook({arguments})"
