"""One student's explorer. The page sends what was done, and gets back the regions that this changed."""

import json
from typing import Any

from rosenblatt.core.settings import check_choice
from rosenblatt.explorer.classify import Classify
from rosenblatt.explorer.data import USER_TABLE_TITLE, LessonTable, built_in
from rosenblatt.explorer.lesson import Lesson
from rosenblatt.explorer.line import LineFit


class Session:
    """Each tab offers the user's table first, if it suits. `opening` is the title of the tab to start on."""

    def __init__(self, user_table: LessonTable | None, opening: str | None = None) -> None:
        tables = {USER_TABLE_TITLE: user_table, **built_in()} if user_table else built_in()
        self.classify = Classify({name: table for name, table in tables.items() if table.classes})
        self.line = LineFit({name: table for name, table in tables.items() if table.values is not None})
        self.lesson: Lesson = self.line if user_table and not user_table.classes else self.classify
        self.lessons = {lesson.title: lesson for lesson in (self.classify, self.line)}
        if opening is not None:
            check_choice("lesson", opening, tuple(self.lessons))
            self.lesson = self.lessons[opening]
        self._sizes = {"plane": (560.0, 380.0), "curve": (420.0, 110.0)}
        self._shown: dict[str, str] = {}

    def answer(self, message: dict[str, Any]) -> dict[str, str]:
        """Carry out a message from the page, and give the HTML of each region that has changed.

        Its `actions` lists (action, name, value), and its `sizes` gives the pixels that the charts have.
        The answer's `state` is no region: the page keeps it, and after a reload sends it back as the action "resume".
        """
        self._sizes |= {chart: tuple(size) for chart, size in message.get("sizes", {}).items()}
        for action, name, value in message.get("actions", ()):
            if action == "open":
                self.lesson = self.lessons[name]
            elif action == "resume":
                self._resume(json.loads(value))
            else:
                self.lesson.act(action, name, value)
        macros = self.lesson.macros
        regions = {"page": macros.page(), "tabs": macros.tabs(self.lessons, self.lesson.title)}
        regions["hint"] = macros.hint(self.lesson.table.hint)
        regions |= self.lesson.regions(**self._sizes)
        regions["state"] = json.dumps(self._state())
        changed = {name: html for name, html in regions.items() if html != self._shown.get(name)}
        self._shown = regions
        return changed

    def _state(self) -> dict[str, Any]:
        return {"open": self.lesson.title} | {title: lesson.state() for title, lesson in self.lessons.items()}

    def _resume(self, state: dict[str, Any]) -> None:
        self.lesson = self.lessons[state["open"]]
        for title, lesson in self.lessons.items():
            lesson.resume(state[title])
