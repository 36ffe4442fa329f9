"""Lays sections out as one HTML page, for a screen and for A4 paper."""

import os
from base64 import b64encode
from collections.abc import Iterator, Sequence
from itertools import takewhile

from rich.cells import cell_len

from rosenblatt import __version__
from rosenblatt.core.atomic import atomic_write
from rosenblatt.workflow.report.content import ReportTable, Section

_LINE = 104  # Letters that A4 holds on a line.
_CELL = 34  # Letters past which a cell wraps.
_HEADING = 16  # Letters past which a heading wraps.
_PADDING = 3  # Letters of room around a cell.
_SHORT_TABLE = 12  # The most rows of a table that comes before the pictures.


def write_report(path: str | os.PathLike[str], sections: Sequence[Section], *, title: str, command: str) -> None:
    """Write the page to a file, which appears whole or not at all."""
    page = render_report(sections, title=title, command=command)
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))


def render_report(sections: Sequence[Section], *, title: str, command: str) -> str:
    """The sections, then the `command` that repeats them."""
    return _render("page.html", title=title, sections=sections, command=command, version=__version__)


def render_for_notebook(section: Section, *, command: str) -> str:
    """The report in an iframe, and the verdict and the first table for a notebook that drops iframes."""
    return _render(
        "notebook.html", section=section, page=render_report([section], title=section.title, command=command)
    )


def _render(template: str, **values: object) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("rosenblatt.workflow.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"base64": lambda content: b64encode(content).decode(), "bands": bands, "short": _short}
    return templates.get_template(template).render(values)


def bands(table: ReportTable) -> Iterator[dict[int, int]]:
    """The table's columns, with their widths in letters, in groups that fit the paper. Each starts with the first.

    >>> [list(band) for band in bands(ReportTable("", ["row", *"abcdef"], [["1", *["1234567890.1234567"] * 6]]))]
    [[0, 1, 2, 3, 4], [0, 5, 6]]
    """
    widths = [
        max([min(cell_len(heading), _HEADING), *(min(cell_len(row[column]), _CELL) for row in table.rows)])
        for column, heading in enumerate(table.columns)
    ]
    band = {0: widths[0]}
    for column, width in list(enumerate(widths))[1:]:
        is_full = len(band) > 1 and sum(band.values()) + width + _PADDING * (len(band) + 1) > _LINE
        if is_full and not table.is_matrix:
            yield band
            band = {0: widths[0]}
        band[column] = width
    yield band


def _short(tables: Sequence[ReportTable]) -> list[ReportTable]:
    """The first few tables come before the pictures, unless they would push those out of sight."""
    return list(takewhile(lambda table: len(table.rows) * len(list(bands(table))) <= _SHORT_TABLE, tables[:3]))
