"""Results go to standard output, and messages to standard error. Users' text is never obeyed as markup."""

import json
import math
import re
import shutil
import sys
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TextIO

from rosenblatt.core.pipes import pipe_may_close

if TYPE_CHECKING:
    from rosenblatt.workflow.report.content import ReportTable
    from rosenblatt.workflow.results import Result

_CONTROLS = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
"""Characters that a terminal would obey: control codes, and those that turn the direction of writing."""
_WIDEST_PARAGRAPH = 110


def say(*sentences: str) -> None:
    """Print a paragraph of the result."""
    _write(" ".join(sentences), sys.stdout)


def tell(*messages: str, wrap: bool = True) -> None:
    """Print messages, one a line. One that holds a command to copy must not be wrapped."""
    for message in messages:
        _write(message, sys.stderr, wrap=wrap)


def show(verdict: Sequence[str], tables: Sequence["ReportTable"] = (), notes: Sequence[str] = ()) -> None:
    """Print a result as a report would have it."""
    for finding in verdict:
        say(finding)
    for table in tables:
        _show_table(table)
    if notes:
        say("")
    for note in notes:
        say(note)


def show_result(result: "Result", *, as_json: bool) -> None:
    """Print a result for people, or as JSON with its notes on standard error."""
    if as_json:
        tell(*result.notes)
        show_json(result.as_json())
    else:
        show(result.verdict, result.tables(), result.notes)


@pipe_may_close()
def show_json(content: dict[str, Any]) -> None:
    """One object on one line. JSON has no NaN or infinity, so those become null."""
    print(json.dumps(_plain(content), allow_nan=False))


def watched() -> bool:
    """Whether someone can see a progress bar."""
    return sys.stderr.isatty()


def _printable(text: str, stream: TextIO) -> str:
    """The text, with control characters and those that the stream cannot encode spelt out as escapes."""
    encoding = stream.encoding or "utf-8"
    escaped = _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)
    return escaped.encode(encoding, "backslashreplace").decode(encoding)


@pipe_may_close()
def _write(text: str, stream: TextIO, *, wrap: bool = True) -> None:
    text = _printable(text, stream)
    if wrap and stream.isatty():
        width = min(_WIDEST_PARAGRAPH, shutil.get_terminal_size().columns)
        text = textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)
    print(text, file=stream)


@pipe_may_close()
def _show_table(table: "ReportTable") -> None:
    from rich.cells import cell_len

    rows = [[_printable(cell, sys.stdout) for cell in row] for row in (table.columns, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    alignments = table.alignments()
    say("")
    say(table.title)
    for row in rows:
        cells = []
        for cell, width, alignment in zip(row, widths, alignments, strict=True):
            padding = " " * (width - cell_len(cell))
            cells.append(cell + padding if alignment == "text" else padding + cell)
        print(("  " + "  ".join(cells)).rstrip())
    if table.note:
        say(" ", table.note)


def _plain(value: Any) -> Any:
    """The value in JSON's own types."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
