"""What the results of training, scoring and diagnosis share: their words, and the ways to show them."""

import os
from collections.abc import Callable, Iterable
from functools import cached_property, wraps
from typing import Any, TypeVar, cast

from rosenblatt.core.wording import labels_spelt
from rosenblatt.workflow.report.content import Picture, ReportTable, Section

Method = TypeVar("Method", bound=Callable[..., Any])


def as_the_table_spells(method: Method) -> Method:
    """Have a result's method write the classes as its `spellings` have them."""

    @wraps(method)
    def spelling(self: Any, *arguments: Any, **options: Any) -> Any:
        with labels_spelt(self.spellings):
            return method(self, *arguments, **options)

    return cast("Method", spelling)


class Result:
    """What a command found. `notes` says what was done to the table."""

    title: str
    notes: list[str]
    spellings: dict[Any, str]
    """Each class as its file spelt it, where that is not as Python does."""
    command: str = ""
    """The command or the Python that repeats it."""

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
            What the report gives under "To repeat this". By default, the call that made this result.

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

        write_report(path, [self.section(self.title)], title=self.title, command=command or self.command)

    def _repr_html_(self) -> str:
        """The report, for a notebook."""
        from rosenblatt.workflow.report.page import render_for_notebook

        return render_for_notebook(self.section(self.title), command=self.command)

    def __repr__(self) -> str:
        return "\n".join(self.verdict)
