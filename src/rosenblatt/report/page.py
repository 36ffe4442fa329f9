"""Writes sections as one HTML file."""

import os
import re
from base64 import b64encode
from collections.abc import Sequence
from typing import Any

from rosenblatt import __version__
from rosenblatt.atomic import atomic_write
from rosenblatt.report.content import Section, Table
from rosenblatt.report.sections import diagnosis_section, training_section

_NUMBER = re.compile(r"[-+\d.,e%± ]*|n/a")


def write_report(
    path: str | os.PathLike[str], sections: Sequence[Section], *, title: str, command: str
) -> None:
    """Write the sections, then the `command` that repeats them. The file appears whole or not at all."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("rosenblatt.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"base64": lambda content: b64encode(content).decode(), "alignments": _alignments}
    page = templates.get_template("page.html").render(
        title=title, sections=sections, command=command, version=__version__
    )
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))


def write_training_report(
    path: str | os.PathLike[str], model: Any, X: Any, y: Any, *, title: str, command: str, **content: Any
) -> None:
    """Write the report of one run. `content` is as for `training_section`."""
    write_report(path, [training_section(model, X, y, title=title, **content)], title=title, command=command)


def write_diagnosis_report(
    path: str | os.PathLike[str], X: Any, y: Any, findings: Any, *, title: str, command: str, **content: Any
) -> None:
    """Write the report of one diagnosis. `content` is as for `diagnosis_section`."""
    section = diagnosis_section(X, y, findings, title=title, **content)
    write_report(path, [section], title=title, command=command)


def _alignments(table: Table) -> list[str]:
    """Columns of numbers are set to the right."""
    return [
        "number" if column and all(_NUMBER.fullmatch(str(row[column])) for row in table.rows) else "text"
        for column in range(len(table.columns))
    ]
