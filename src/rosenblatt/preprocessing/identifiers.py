"""Which columns number or name the rows. Mostly the name must say so, since 1, 2, 3 may as well be a dose."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from rosenblatt.core.arrays import Floats, Integers
from rosenblatt.data.long_numbers import LEAST_LONG_NUMBER
from rosenblatt.io.arrow import as_numpy, as_text, lengths, matching, strings
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.column import Column
from rosenblatt.preprocessing.tokens import sampled_texts

# The reasons for leaving a column out.
SAVED_INDEX = "a saved row index"
IDENTIFIER = "an identifier"
ALL_DIFFERENT = "nearly all its values differ"
IGNORED = "as asked"
EMPTY = "empty"

FEWEST_GROUPS = 10
"""A column with fewer different values cannot group the rows into folds."""

_PERSON = (
    "patient|subject|subj|person|participant|respondent|individual|volunteer|donor|customer|client|student|employee"
    "|user|speaker|player|mouse|rat"
)
_SUBJECT = f"({_PERSON}|member|child|household|family|animal)"  # Alone, these five may be a count or a kind.
_THING = (
    "shop|store|branch|outlet|site|station|school|firm|company|team|department|product|item|sku|brand|make|model"
    "|country|state|province|region|county|district|city|town|village|neighbou?rhood|zone|area|location|zip|postcode"
    "|route|airport|species|breed|variety|category|type|class|genre|occupation|industry|diagnosis"
)
_NUMBER = "(n[or]|nbr|num|number|key|code|#)"
# Each is matched against a name's words in lower case, so that PassengerId is "passenger id".
_PATTERNS = {
    "index": r"|unnamed( \d+)+|index level \d+|null dask index|row ?names",
    "subject": rf"(\w+ )*{_SUBJECT} ?id|(national|tax) id( {_NUMBER})?|id {_SUBJECT}|id( ?{_NUMBER})?|uid|uuid|guid",
    "personal": (
        r"(.* )?(ssn|social security|passport|national (insurance|number)|nhs|iban|(tele|cell)?phone|tel|mobile)"
        rf"( ?{_NUMBER})?|(identity|identification|personal|card|licen[cs]e) ?{_NUMBER}"
    ),
    "id": r"(.* )?(id|uid|uuid|guid)|id .*",
    "perhaps subject": rf"{_PERSON}|{_SUBJECT} ?({_NUMBER}|name|ref|identifier)|pid|mrn",
    "perhaps id": (
        rf"index|idx|level 0|order|seq|sn|s ?no|sl no|sr no|{_NUMBER}|\w+(?<![au])(?<!ac)(?<!b)id"
        rf"|(row|record|serial|sample|case|obs|observation|entry|item|line)( ?({_NUMBER}|names?|index))?"
        rf"|(order|invoice|account|ticket|transaction|booking|receipt|policy|claim|parcel|ref|reference) ?{_NUMBER}"
    ),
}
_HINTS = re.compile("|".join(f"(?P<{hint.replace(' ', '_')}>{pattern})" for hint, pattern in _PATTERNS.items()))

_EMAIL_ADDRESS = r"^\s*([^<>@]*<)?[^\s@]+@[^\s@]+\.\w+>?\s*$"
_SSN_OR_PHONE = r"^\s*(\d{3}-\d\d-\d{4}|(\+\d{1,3}[ -]?)?(\(\d{3}\) ?|\d{3}-)\d{3}-\d{4})\s*$"
_LONG_CODE = r"^\s*\+?[A-Z]{0,4}[ -]?(\d[ -]?){6,}[A-Z]?\s*$"
_STREET_ADDRESS = (
    r"(?i)^\s*\d+\w?,? .*\b(st|street|rd|road|ave|avenue|lane|ln|drive|dr|way|blvd|close|court|place|terrace)\b"
)
_LONG_NUMBER = r"(\d\D{0,2}){6}"
_MAY_MATCH = re.compile(r"@|\d([^\d\0]{0,3}\d){5}|\d\w?,? ")
"""A text that matches any of those five has an @, six digits close together, or a house number."""
_LEAST_ID_NUMBER = 10**7
"""With no name to go by, it takes eight digits. Prices and map coordinates often have seven."""
_TIMES = (19000101, 21001231), (6e8, 2.2e9), (6e11, 2.2e12), (6e14, 2.2e15), (6e17, 2.2e18)
"""Where dates written as numbers lie, and counts of seconds, milliseconds and so on from 1970."""
_MANY_VISITS = 10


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
    words = _words_of(name)
    if not words and name.strip():  # A sign such as %.
        return None
    match = _HINTS.fullmatch("" if name == "...1" else words)
    return match.lastgroup.replace("_", " ") if match and match.lastgroup else None


def names_a_thing(name: str) -> bool:
    """Whether a column's name says that its values are places or goods, and so no people.

    >>> [names_a_thing(name) for name in ("StoreID", "home_town", "code", "store_manager")]
    [True, True, False, False]
    """
    return re.fullmatch(rf"(.* )?({_THING})s?( ?(id|name|{_NUMBER}))?", _words_of(name)) is not None


def _words_of(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def judge(column: Column, kind: ColumnType, hint: str, *, stream: bool = False) -> Verdict | None:
    """What to do with a column whose name has a hint, or None if its values are no identifier's."""
    if hint == "index":
        return Verdict(SAVED_INDEX)
    codes, distinct = column.distinct
    values = kind.read(distinct, column.name)
    filled = as_numpy(values.is_valid())
    is_personal = _is_personal(column, values, kind, hint)
    if not (is_personal or _could_identify(values, kind)):
        return None
    counts = np.bincount(codes, minlength=len(values))[filled]
    counts = counts[counts > 0]
    if is_personal:
        return Verdict(IDENTIFIER, _repeats(counts))
    if _are_answers(column, values, kind, counts, stream=stream):
        return None
    return _judge_by_hint(column, kind, hint, values.drop_null(), counts, stream=stream)


def _judge_by_hint(
    column: Column, kind: ColumnType, hint: str, values: Any, counts: Integers, *, stream: bool
) -> Verdict | None:
    """The verdict on `values` that could identify, and come so many times each."""
    if hint == "subject":
        return Verdict(IDENTIFIER, _repeats(counts))
    if hint == "personal":  # Such as a phone's make, or whether there is one.
        return None
    n_rows = counts.sum()
    if n_rows < (FEWEST_GROUPS if stream else 3):  # Too few to tell.
        return Verdict(None) if hint == "id" else None
    if hint == "perhaps id":
        serial = kind.kind == "text" or _look_serial(as_numpy(values))
        return Verdict(IDENTIFIER) if serial and len(counts) >= 0.98 * n_rows else None
    return _judge_by_repeats(column, kind, hint, counts)


def judge_codes(column: Column) -> Verdict | None:
    """Whatever its name, a column of long codes or street addresses that come a few times each tells people apart."""
    if not (column.holds_text and _mostly_match(column, f"{_LONG_CODE}|{_STREET_ADDRESS}")):
        return None
    codes, distinct = column.distinct
    counts = np.bincount(codes, minlength=len(distinct))[lengths(as_text(distinct)) > 0]
    counts = counts[counts > 0]
    is_identifier = _repeats(counts) and counts.mean() < _MANY_VISITS and _are_even(counts)
    return Verdict(IDENTIFIER, groups=True) if is_identifier else None


def judge_numbers(column: Column, kind: ColumnType) -> Verdict | None:
    """Whatever their name, long whole numbers of one length are ID numbers, unless they are round or may be times."""
    numbers = kind.numbers(column.chunks, column.name)
    numbers, counts = np.unique(numbers[numbers > 0], return_counts=True)
    if len(numbers) < FEWEST_GROUPS or (numbers % 1).any() or (numbers % 1000 == 0).mean() > 0.5:
        return None
    if any(first <= numbers[0] and numbers[-1] <= last for first, last in _TIMES):
        return None
    n_digits = np.floor(np.log10(np.quantile(numbers, [0.15, 1])))  # A tenth may have lost a leading zero.
    is_identifier = n_digits[0] == n_digits[1] >= np.log10(_LEAST_ID_NUMBER)
    return Verdict(IDENTIFIER, _repeats(counts)) if is_identifier else None


def _are_answers(column: Column, values: Any, kind: ColumnType, counts: Integers, *, stream: bool) -> bool:
    """Whether the values belie the name: they are 0 and 1 or two words, or a few words under a bare "ID"."""
    # A stream's first rows may all be of two people, so there the name too must ask, as has_member_id does.
    may_answer = column.name.casefold().startswith(("has", "is")) if stream else counts.sum() >= 3 * len(counts)
    if not may_answer:
        return False
    if kind.kind == "number":
        return bool(np.isin(as_numpy(values.drop_null()), (0, 1)).all())
    most = FEWEST_GROUPS - 1 if column.name.casefold() == "id" else 2
    return len(counts) <= most and not matching(as_text(values), r"\d").any()


def _repeats(counts: Integers) -> bool:
    """Whether values that come so many times each could group the rows: there are enough, and 5% of rows share one."""
    return bool(len(counts) >= FEWEST_GROUPS and counts[counts > 1].sum() > counts.sum() / 20)


def _are_even(counts: Integers) -> bool:
    """Whether no value has ten times the usual number of rows, as a web site in a click log has."""
    return bool(counts.max() <= 10 * counts.mean())


def _judge_by_repeats(column: Column, kind: ColumnType, hint: str, counts: Integers) -> Verdict | None:
    """The verdict on an "id" or a "perhaps subject", from how many rows hold each of its values."""
    n_rows = counts.sum()
    repeats = _repeats(counts)
    if np.count_nonzero(counts == 1) > n_rows / 2 and (hint == "id" or len(counts) >= min(n_rows, FEWEST_GROUPS)):
        return Verdict(IDENTIFIER, repeats)
    if hint == "perhaps subject":
        # Text is likely the people's names, but a subject may be one of a school or a letter.
        are_names = kind.kind == "text" and not column.name.casefold().startswith("subj")
        reason = IDENTIFIER if are_names else None
        return Verdict(reason, groups=True) if repeats else None
    # A shop or a web site comes up again in new rows. If a few of them hold most rows, folds cannot keep them apart.
    return Verdict(None, repeats and _are_even(counts))


def holds_addresses(column: Column) -> bool:
    """Whether the cells are e-mail addresses, or phone or social security numbers, whose form shows it."""
    return column.holds_text and _mostly_match(column, f"{_EMAIL_ADDRESS}|{_SSN_OR_PHONE}")


def _is_personal(column: Column, values: Any, kind: ColumnType, hint: str) -> bool:
    """Whether the cells are e-mail addresses, phone numbers or the like."""
    return hint == "address" or (hint in ("personal", "perhaps subject") and _holds_long_codes(column, values, kind))


def _holds_long_codes(column: Column, values: Any, kind: ColumnType) -> bool:
    """Whether the cells are like phone numbers. Those are of much the same length, where counts of phones are not."""
    if kind.kind == "number":
        numbers = as_numpy(values.drop_null())
        numbers = numbers[numbers > 0]
        if not len(numbers) or (numbers % 1).any():
            return False
        low, high = np.quantile(numbers, [0.25, 0.75])
        return bool(low >= LEAST_LONG_NUMBER and high < 10 * low)
    return kind.kind == "text" and _mostly_match(column, _LONG_NUMBER)


def _mostly_match(column: Column, pattern: str) -> bool:
    """Whether most of the different values match one of this file's patterns. A filler such as "none" counts once."""
    texts = list(sampled_texts(column))
    if not _MAY_MATCH.search("\0".join(texts)):  # Arrow compiles a pattern anew for each call.
        return False
    return bool(2 * np.count_nonzero(matching(strings(texts), pattern)) > len(texts))


def _could_identify(values: Any, kind: ColumnType) -> bool:
    """Whether the values are whole numbers or short texts, as an identifier's are."""
    if kind.kind == "number":
        return not (as_numpy(values) % 1).any()
    return kind.kind == "text" and (as_numpy(pc.count_substring(as_text(values[:1000]), " ")) > 1).mean() <= 0.5


def _look_serial(numbers: Floats) -> bool:
    """Whether the numbers are in order, close together or all long. Counts that happen to differ are none of those."""
    return bool((np.diff(numbers) > 0).all() or np.ptp(numbers) < 10 * len(numbers) or numbers.min() >= 10_000)
