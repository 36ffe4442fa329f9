"""What the two tabs share."""

import warnings
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, TypeVar

from markupsafe import Markup

from rosenblatt.core.errors import TrainingWarning
from rosenblatt.explorer.charts import Size
from rosenblatt.explorer.controls import Control, Dial, Dropdown, Switch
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
    thumbnails: list[Markup]

    def __init__(self, tables: Mapping[str, LessonTable]) -> None:
        self._tables = tables
        self.data = Dropdown("Data", list(tables))
        self.standardise = Switch("Standardise the inputs")
        self.frame = 0
        self.last_frame = 0
        self.moment = ""
        """What the player calls the frame that was drawn last."""
        self._drawn: dict[Size, Regions] = {}

    @property
    def table(self) -> LessonTable:
        return self._tables[self.data.value]

    def act(self, action: str, name: str, value: Any) -> None:
        """Do what the student did. A control is known by its label."""
        if action == "frame":
            self.frame = round(min(max(value, 0), 1) * self.last_frame)
            return
        self._drawn = {}
        for dial in self.controls():
            if isinstance(dial, Dial):
                dial.refusal = ""
        control = self._control(name)
        if control is None or action not in ("set", "slide", "nudge"):
            return
        getattr(control, action)(value)
        if not (isinstance(control, Dial) and control.refusal):
            self.changed(control)

    def _control(self, label: str) -> Control | None:
        return next((control for control in self.controls() if control.label == label), None)

    def choose(self, settings: Mapping[str, Any]) -> None:
        """Set the controls with these labels, in order, since one may bring another on show."""
        for label, setting in settings.items():
            control = self._control(label)
            if control is not None and control.setting != setting:
                self.act("set", label, setting)

    def state(self) -> dict[str, Any]:
        """What the student has done here, as JSON values for `resume`."""
        settings = {control.label: control.setting for control in self.controls()}
        return {"settings": settings, "frame": self.frame / (self.last_frame or 1)}

    def resume(self, state: Mapping[str, Any]) -> None:
        """Go on from where a page was before it was reloaded."""
        self.choose(state["settings"])
        self.act("frame", "", state["frame"])

    def regions(self, plane: Size, curve: Size) -> Regions:
        """The whole tab, with its charts at these sizes. Playing redraws only what moves."""
        if plane not in self._drawn:
            shared = {"verdict": self.macros.verdict(self.findings), "rows": self.macros.rows(self.points.python())}
            self._drawn = {plane: _EMPTY | shared | self._draw_run(plane)}
        regions = self._drawn[plane] | self._draw_frame(curve)
        return regions | {"player": self.macros.player(self.frame, self.last_frame, self.moment)}

    def key(self) -> Markup:
        """What the marks on the plane mean, with no control among them."""
        raise NotImplementedError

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
        """The regions that show the current frame. This also names the `moment`."""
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
