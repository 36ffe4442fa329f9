"""HTML and SVG. All text that passes through here is escaped, unless it is markup already."""

import os
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rosenblatt.core.wording import counted

SCRIPT = (files(__package__) / "web" / "explorer.js").read_text("utf-8")
REPLAY_SCRIPT = (files(__package__) / "web" / "replay.js").read_text("utf-8")
STYLE = (files(__package__) / "web" / "explorer.css").read_text("utf-8")


def number(value: float, digits: int = 3) -> str:
    """A number short enough for a picture.

    >>> number(0.12345), number(1234.5), number(2.5e-7), number(-0.0)
    ('0.123', '1,234', '2.5e-7', '0')
    """
    text = f"{value:,.0f}" if 10**digits - 1 < abs(value) < 1e6 else f"{value + 0.0:,.{digits}g}"
    return text.replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")


def factor(value: float) -> str:
    """A number as it stands in a product."""
    return f"({number(value)})" if value < 0 else number(value)


def short(name: str, most: int, among: Iterable[str] = ()) -> str:
    """A name on one line, cut in the middle. If one that it is `among` would look the same, the part that differs.

    >>> short("width of the petal in cm", 12)
    'width …in cm'
    >>> short("width of the petal in cm", 12, ["width of the sepal in cm"])
    '…petal in c…'
    """
    cut = _cut(name, most)
    twins = [other for other in among if other != name and _cut(other, most) == cut]
    if not twins:
        return cut
    fork = max(len(os.path.commonprefix([name, twin])) for twin in twins)  # noqa: RUF071
    start = max(name.rfind(" ", 0, fork) + 1, fork - most // 2)
    end = start + most - 2
    return _cut(f"…{name[start:end]}{'…' if end < len(name) else ''}", most)


def _cut(name: str, most: int) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in name)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def tag(name: str, kind: str = "", *children: str | Iterable[str], **attributes: Any) -> Markup:
    """An HTML or SVG element, with `kind` as its CSS class.

    >>> print(tag("text", "tick", "a < b", text_anchor="end", x=1.234))
    <text class="tick" text-anchor="end" x="1.2">a &lt; b</text>
    """
    pairs = Markup().join(
        Markup(' {}="{}"').format(key.replace("_", "-"), f"{value:.1f}" if isinstance(value, float) else value)
        for key, value in ({"class": kind} | attributes).items()
    )
    inside = Markup().join(child if isinstance(child, str) else Markup().join(child) for child in children)
    return Markup("<{0}{1}>{2}</{0}>").format(name, pairs, inside)


_TEMPLATES = Environment(
    loader=PackageLoader(__package__, "web"), autoescape=True, undefined=StrictUndefined, auto_reload=False
)
_TEMPLATES.filters |= {"counted": counted, "number": number, "factor": factor, "short": short}


def template(name: str) -> Any:
    """The macros of a file in web/, as functions."""
    return _TEMPLATES.get_template(name).module
