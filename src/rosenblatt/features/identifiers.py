"""Which columns number or name the rows. The name must say so, since 1, 2, 3 may as well be a dose or a year."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from rosenblatt.features.frames import Column
from rosenblatt.tables.arrow import as_numpy, as_text
from rosenblatt.tables.cells import ColumnType

SAVED_INDEX, IDENTIFIER, ALL_DIFFERENT = "a saved row index", "an identifier", "nearly all its values differ"

_FEWEST_GROUPS = 10
_SUBJECT = (
    "(patient|subject|subj|person|participant|respondent|individual|user|customer|client|member|student|employee"
    "|child|household|family|animal|mouse|speaker|player)"
)
_NUMBER = "(n[or]|nbr|num|number|key|code|#)"
# Each is matched against a name's words in lower case, so that PassengerId is "passenger id".
_PATTERNS = {
    "index": r"|unnamed( \d+)+|index level \d+|null dask index|row ?names",
    "subject": rf"(\w+ )*{_SUBJECT} ?id|id {_SUBJECT}|id|uid|uuid|guid",
    "id": r"(.* )?(id|uid|uuid|guid)|id .*",
    "perhaps subject": rf"{_SUBJECT}( ?{_NUMBER})?|pid|mrn",
    "perhaps id": (
        rf"index|idx|level 0|order|seq|sn|s ?no|sl no|sr no|{_NUMBER}|\w+(?<![au])(?<!ac)(?<!b)id"
        rf"|(row|record|serial|sample|case|obs|observation|entry|item|line)( ?({_NUMBER}|names?|index))?"
        rf"|(order|invoice|account|ticket|transaction|booking|receipt|policy|claim|parcel|ref|reference) ?{_NUMBER}"
    ),
}
_HINTS = re.compile("|".join(f"(?P<{hint.replace(' ', '_')}>{pattern})" for hint, pattern in _PATTERNS.items()))


class Verdict(NamedTuple):
    """An identifier with no `reason` to leave it out is a category. It `groups` the rows if its values repeat."""

    reason: str | None
    groups: bool = False


@lru_cache(2**14)
def hint_in(name: str) -> str | None:
    """What a column's name suggests.

    >>> [hint_in(name) for name in ("Unnamed: 0", "PatientID", "site_id", "Order", "width")]
    ['index', 'subject', 'id', 'perhaps id', None]
    """
    words = " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))
    if not words and name.strip():  # A sign such as %.
        return None
    found = _HINTS.fullmatch("" if name == "...1" else words)
    return found.lastgroup.replace("_", " ") if found and found.lastgroup else None


def judge(column: Column, kind: ColumnType, hint: str, *, stream: bool = False) -> Verdict | None:
    """What to do with a column whose name has a hint, or None if its values are no identifier's."""
    if hint == "index":
        return Verdict(SAVED_INDEX)
    codes, distinct = column.distinct
    values = kind.read(distinct, column.name)
    if kind.kind == "number":
        if (as_numpy(values) % 1).any():
            return None
    elif kind.kind != "text" or (as_numpy(pc.count_substring(as_text(values[:1000]), " ")) > 1).mean() > 0.5:
        return None
    counts = np.bincount(codes, minlength=len(values))[as_numpy(values.is_valid())]
    counts = counts[counts > 0]
    n_rows, many = counts.sum(), len(counts) >= _FEWEST_GROUPS
    repeats = many and counts[counts > 1].sum() > n_rows / 20
    if n_rows < (_FEWEST_GROUPS if stream else 3) and hint != "subject":  # Too few to tell.
        return Verdict(None) if hint == "id" else None
    if hint == "perhaps id":
        return Verdict(IDENTIFIER) if len(counts) >= 0.98 * n_rows else None
    if hint == "perhaps subject" and not many and len(counts) < n_rows:
        return None
    if hint != "id" or np.count_nonzero(counts == 1) > n_rows / 2:
        return Verdict(IDENTIFIER, bool(repeats))
    # A shop or a web site comes up again in new rows. If a few of them hold most rows, folds cannot keep them apart.
    return Verdict(None, bool(repeats and counts.max() <= 10 * counts.mean()))
