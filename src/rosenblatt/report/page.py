"""Writes sections as one HTML file."""

import os
from base64 import b64encode
from collections.abc import Sequence

from rosenblatt import __version__
from rosenblatt.report.content import Section
from rosenblatt.system.atomic import atomic_write


def write_report(path: str | os.PathLike[str], sections: Sequence[Section], *, title: str, command: str) -> None:
    """Write the sections, then the `command` that repeats them. The file appears whole or not at all."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("rosenblatt.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"base64": lambda content: b64encode(content).decode()}
    page = templates.get_template("page.html").render(
        title=title, sections=sections, command=command, version=__version__
    )
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))
