"""The explorer in a notebook's cell. It talks through the kernel, so it opens no port."""

import uuid
from collections import defaultdict
from typing import Any

from anywidget import AnyWidget
from IPython.display import display
from traitlets import Unicode

from rosenblatt.explorer.data import LessonTable
from rosenblatt.explorer.markup import SCRIPT, STYLE, template
from rosenblatt.explorer.session import Session


class Explorer(AnyWidget):
    """The widget that `explore` gives. Each view of it has a state of its own."""

    _esm = SCRIPT
    _css = STYLE
    notice = Unicode().tag(sync=True)
    """The class of the "not live" notice, which a live view hides."""

    def __init__(self, user_table: LessonTable | None) -> None:
        Session(user_table).answer({})  # Anything that must be compiled, or that fails, does so while the cell runs.
        super().__init__(notice=f"rosenblatt-{uuid.uuid4().hex}")
        self._sessions: dict[str, Session] = defaultdict(lambda: Session(user_table))
        self.on_msg(self._answer)

    def _answer(self, _: object, message: dict[str, Any], buffers: object) -> None:
        self.send({"view": message["view"], "regions": self._sessions[message["view"]].answer(message)})

    def _ipython_display_(self) -> None:
        # An output of its own, so that it stays when the notebook cannot draw the widget.
        notice = {"text/html": template("page.html").not_live(self.notice)}
        widget, _ = self._repr_mimebundle_() or ({}, {})
        display(notice, widget, raw=True)  # type: ignore[no-untyped-call]

    def __repr__(self) -> str:
        return "<The Rosenblatt explorer>"
