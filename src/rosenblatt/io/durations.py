"""Lengths of time, such as 31:05:00 and 2h 50m, to seconds and back."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.core.arrays import Floats
from rosenblatt.io.arrow import as_numpy, bytes_of, distinct, matching, with_bytes
from rosenblatt.io.numbers import amounts
from rosenblatt.io.shapes import groups_of, is_digit

CLOCK = "0:00:00"
"""The form of durations that were typed as such, and never written."""

_AMOUNT = r"\d+(?:[.,]\d+)?"
_NAMES = {
    "weeks": "w|(?i:wks?|weeks?)",
    "days": "d|(?i:days?)",
    "hours": "h|(?i:hrs?|hours?)",
    "minutes": "m|(?i:mins?|minutes?)",
    "seconds": "s|(?i:secs?|seconds?)",
}
_IN_WORDS = "".join(rf"(?:t?(?P<{field}>{_AMOUNT}) ?(?:{names})[., ]*(?:and )?)?" for field, names in _NAMES.items())
_ON_A_CLOCK = r"(?:\+?(?:(?P<clock_hours>\d+):)?(?P<clock_minutes>\d+):(?P<clock_seconds>[0-5]\d(?:[.,]\d+)?))?"
_DURATION = rf"^(?P<minus>-)?p?{_IN_WORDS}{_ON_A_CLOCK}$"
_ISO_8601 = rf"^-?P(\d+[WD])*(T({_AMOUNT}[HMS])+)?$"  # Its capitals are taken in lower case. Elsewhere, 6M is months.
_ROUGHLY = re.compile(r"-?(PT?)?\d[\d.,]* ?(?i:[:wdhms])")
"""How every duration begins."""
_SECONDS = {"weeks": 604_800, "days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
_SECONDS |= {"clock_hours": 3600, "clock_minutes": 60, "clock_seconds": 1}


def may_be_durations(cells: list[str]) -> bool:
    """Whether most of these trimmed cells are durations."""
    candidates = list(filter(_ROUGHLY.match, cells))
    return 2 * len(candidates) > len(cells) and 2 * sum(map(bool, map(_match, candidates))) > len(cells)


def read_durations(text: pa.Array) -> Floats:
    """Trimmed cells in seconds, or NaN. Two fields, as in 3:45, are minutes and seconds."""
    texts, places = distinct(text)
    texts = pc.if_else(pc.match_substring_regex(texts, _ISO_8601), pc.ascii_lower(texts), texts)
    minus, *fields = groups_of(texts, _DURATION)
    parts = {name: size * amounts(field) for (name, size), field in zip(_SECONDS.items(), fields, strict=True)}
    seconds = np.sum(list(parts.values()), axis=0)
    # Python and pandas write an hour less than none as "-1 days +23:00:00".
    negative = np.where(matching(texts, r"days?,? \+?\d+:"), parts["days"], seconds)
    seconds = np.where(matching(minus, "-"), seconds - 2 * negative, seconds)
    is_duration = (as_numpy(minus.is_valid()) & matching(texts, r"\d")) | matching(texts, "^0$")
    return np.where(is_duration, seconds, np.nan).take(places)


def form_of(durations: pa.Array) -> str:
    """The fullest form in which these are written, with zeros for digits, such as "00:00:00" or "0h 0m"."""
    content, ends = bytes_of(durations)
    # All that counts of a digit is whether it is 0, and with 1 for the others few cells differ.
    forms = with_bytes(np.where(is_digit(content), content.clip(max=ord("1")), content), ends).unique()
    for digits, zeros in ((r"(^|[^\d:.,])[1-9]\d*", r"\10"), (r"\d", "0"), ("^-", ""), (r"\+", "")):
        forms = pc.replace_substring_regex(forms, digits, zeros)
    return fullest(forms.unique().to_pylist())


def fullest(forms: list[str]) -> str:
    """The form with the most fields, and of those the longest."""
    return max(forms, key=lambda form: (len(re.findall(_AMOUNT, form)), len(form), form))


def as_duration(seconds: float, form: str) -> str:
    """A duration in a form that `form_of` gave.

    >>> as_duration(7731.4, "00:00:00"), as_duration(10_200, "0h 0m"), as_duration(-59.96, "0:00.0")
    ('02:08:51', '2h 50m', '-1:00.0')
    """
    if not np.isfinite(seconds):
        return ""
    fields = _match(form)
    assert fields is not None
    names = [name for name in _SECONDS if fields[name]]
    last = names[-1]
    n_decimals = len(re.sub(r"^\d+[.,]?", "", fields[last]))
    ticks_a_second = 10**n_decimals / _SECONDS[last]
    ticks = round(abs(seconds) * ticks_a_second)
    text = "-" if seconds < 0 and ticks else ""
    done = 0
    for name in names:
        count, ticks = divmod(ticks, 1 if name == last else round(_SECONDS[name] * ticks_a_second))
        digits = str(count).zfill(sum(map(str.isdigit, fields[name])))
        if name == last and n_decimals:
            digits = digits[:-n_decimals] + fields[name][-n_decimals - 1] + digits[-n_decimals:]
        text += form[done : fields.start(name)] + digits
        done = fields.end(name)
    return text + form[done:]


def is_form(form: str) -> bool:
    """Whether `as_duration` can use it."""
    return bool("0" in form and _match(form))


def _match(cell: str) -> re.Match[str] | None:
    return re.match(_DURATION, cell.lower() if re.match(_ISO_8601, cell) else cell)
