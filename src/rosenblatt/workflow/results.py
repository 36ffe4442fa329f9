"""What the results of training, scoring and diagnosis share: their words, and the ways to show them."""

import os
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from rosenblatt.workflow.report.content import Picture, ReportTable, Section


class Result:
    """What a command found. `notes` says what was done to the table."""

    title: str
    notes: list[str]

    @cached_property
    def verdict(self) -> list[str]:
        """The findings, a line each, of which the first is the headline."""
        raise NotImplementedError

    def tables(self, *, whole: bool = False) -> list[ReportTable]:
        """The findings as tables. Unless they are wanted `whole`, those too large for a terminal are omitted."""
        raise NotImplementedError

    def as_json(self) -> dict[str, Any]:
        """What the command prints as JSON. It holds arrays, and may hold NaN."""
        return {"verdict": " ".join(self.verdict), "notes": self.notes}

    def pictures(self) -> Iterable[Picture]:
        """The report's pictures, each drawn as it is asked for."""
        return ()

    def section(self, title: str) -> Section:
        """The words, tables and pictures, as part of a report."""
        return Section(title, self.verdict, self.tables(whole=True), list(self.pictures()), self.notes)

    def write_report(self, path: str | os.PathLike[str], command: str = "") -> None:
        """Write the report, as one HTML file that opens offline.

        Parameters
        ----------
        path
            The file to write.
        command
            The command that repeats the run, with which the report ends.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> import rosenblatt as rb
        >>> X, y = rb.datasets.detector()
        >>> scored = rb.score(rb.LogisticNeuron().fit(X, y), X.assign(event=y), "event")
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     scored.write_report(pathlib.Path(folder, "report.html"))
        """
        from rosenblatt.workflow.report.page import write_report

        write_report(path, [self.section(self.title)], title=self.title, command=command)

    def _repr_html_(self) -> str:
        """The report, for a notebook. An iframe keeps its styles out of the page around it."""
        from rosenblatt.workflow.report.page import render_report

        page = render_report([self.section(self.title)], title=self.title, command="")
        source = page.replace("&", "&amp;").replace('"', "&quot;")
        style = "width: 100%; height: 800px; border: 0; resize: vertical; background: white"
        return f'<iframe title="Report" sandbox style="{style}" srcdoc="{source}"></iframe>'

    def __repr__(self) -> str:
        return "\n".join(self.verdict)
