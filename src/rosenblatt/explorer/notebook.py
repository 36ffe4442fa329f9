"""The explorer in a notebook's cell. It talks through the kernel, so it opens no port."""

import uuid
from collections import defaultdict
from typing import Any

from anywidget import AnyWidget
from IPython.display import display
from traitlets import Unicode

from rosenblatt.explorer.data import LessonTable
from rosenblatt.explorer.markup import SCRIPT, STYLE, template
from rosenblatt.explorer.recording import recorded_page
from rosenblatt.explorer.session import Session

_FRAMES = 13  # Of each recorded run. They are fewer than a file's, since the cell waits for them.


class Explorer(AnyWidget):
    """The widget that `explore` gives. Each view of it has a state of its own."""

    _esm = SCRIPT
    _css = STYLE
    recording = Unicode().tag(sync=True)
    """The CSS class of the recording, which a view hides once Python has answered it."""

    def __init__(self, user_table: LessonTable | None, lesson: str | None = None) -> None:
        self._page = recorded_page(user_table, lesson, most_frames=_FRAMES, framed=True)
        super().__init__(recording=f"rosenblatt-{uuid.uuid4().hex}")
        self._sessions: dict[str, Session] = defaultdict(lambda: Session(user_table, lesson))
        self.on_msg(self._answer)

    def _answer(self, _: object, message: dict[str, Any], buffers: object) -> None:
        self.send({"view": message["view"], "regions": self._sessions[message["view"]].answer(message)})

    def _ipython_display_(self) -> None:
        # An output of its own, so that it stays when the notebook cannot draw the widget.
        recording = {"text/html": template("page.html").in_a_cell(self.recording, self._page)}
        widget, _ = self._repr_mimebundle_() or ({}, {})
        display(recording, widget, raw=True)  # type: ignore[no-untyped-call]

    def __repr__(self) -> str:
        return "<The Rosenblatt explorer>"
