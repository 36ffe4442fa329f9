"""What the results of training, scoring and diagnosis share: their words, and the ways to show them."""

import os
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from rosenblatt.workflow.report.content import Picture, ReportTable, Section


class Result:
    """`verdict` has sentences, of which the first is the headline. `notes` says what was done to the table."""

    title: str
    notes: list[str]

    @cached_property
    def verdict(self) -> list[str]:
        raise NotImplementedError

    def tables(self, *, whole: bool = False) -> list[ReportTable]:
        """Unless they are wanted `whole`, those too large for a terminal are left out."""
        raise NotImplementedError

    def as_json(self) -> dict[str, Any]:
        """What the command prints as JSON. It holds arrays, and may hold NaN."""
        return {"verdict": " ".join(self.verdict), "notes": self.notes}

    def pictures(self) -> Iterable[Picture]:
        return ()

    def section(self, title: str) -> Section:
        """The words, tables and pictures, as part of a report."""
        return Section(title, self.verdict, self.tables(whole=True), list(self.pictures()), self.notes)

    def write_report(self, path: str | os.PathLike[str], command: str = "") -> None:
        """Write one HTML file that opens offline. It ends with the `command` that repeats the run."""
        from rosenblatt.workflow.report.page import write_report

        write_report(path, [self.section(self.title)], title=self.title, command=command)

    def _repr_html_(self) -> str:
        """A frame of its own keeps the report's styles out of the notebook."""
        from rosenblatt.workflow.report.page import render_report

        page = render_report([self.section(self.title)], title=self.title, command="")
        source = page.replace("&", "&amp;").replace('"', "&quot;")
        style = "width: 100%; height: 800px; border: 0; resize: vertical; background: white"
        return f'<iframe title="Report" sandbox style="{style}" srcdoc="{source}"></iframe>'

    def __repr__(self) -> str:
        return " ".join(self.verdict)
