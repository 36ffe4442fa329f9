"""Columns that name a subject, such as a patient or an account, whose rows share one target."""

from typing import NamedTuple

import numpy as np

from rosenblatt.data.sampling import sampled_rows
from rosenblatt.model_selection.leaks.pairs import Measure, Pairs
from rosenblatt.model_selection.leaks.sample import Sample
from rosenblatt.preprocessing.identifiers import FEWEST_GROUPS, hint_in

_FEWEST_SUBJECTS = 4
MANY_SUBJECTS = 30
_LEAST_REPEATED = 0.05
"""The share of the rows that must repeat a value."""
_NEARLY_FIXED = 0.15
"""The most `disagreement` in the target. For two equal classes, that is one row in 25 unlike its subject's others."""
_NEAR_COPIES = 0.15
_ALIKE = 0.6
"""The most `_spread` for rows that are near copies, and for rows that may still be recognised."""
_COLUMNS_COMPARED = 24


class Subject(NamedTuple):
    """A column whose values nearly fix the target. The rest says why it may be more than a cause."""

    name: str
    n_values: int
    has_near_copies: bool
    could_be_learned: bool
    """Whether it is like a name that a model may learn by heart: one of many, or with rows that are alike."""


def likeliest_subject(sample: Sample, cleared: set[str]) -> Subject | None:
    """The column with the most evidence. Of equals, the one with the fewest values, such as patients before visits."""
    names = [name for name in sample.names if name not in cleared and sample.kind(name) in ("text", "number")]
    found = [subject for name in names if (subject := _as_subject(sample, name))]
    return min(
        found, key=lambda each: (not each.has_near_copies, not each.could_be_learned, each.n_values), default=None
    )


def _as_subject(sample: Sample, name: str) -> Subject | None:
    is_text = sample.kind(name) == "text"
    if is_text and len(sample.rows[name].distinct[1]) <= _FEWEST_SUBJECTS:  # One of those stands for an empty cell.
        return None
    codes = sample.codes(name)
    filled = sample.in_order_of(codes)[np.count_nonzero(codes == 0) :]
    pairs = Pairs.of_neighbours(filled)
    pairs = pairs.where(pairs.agree_in(codes))
    n_values = len(filled) - len(pairs.first)
    repeats = len(pairs.first) >= _LEAST_REPEATED * sample.share * len(codes)
    if n_values < _FEWEST_SUBJECTS or not repeats or sample.target.disagreement(pairs) > _NEARLY_FIXED:
        return None
    spread = _spread(sample, name, pairs)
    # A region has many rows, and comes up again. Members outnumber the rows that each of them has.
    is_one_of_many = is_text and n_values >= max(MANY_SUBJECTS, sample.n_all_rows**0.5)
    is_recognisable = spread <= _ALIKE and n_values >= FEWEST_GROUPS
    is_named_so = hint_in(name) in ("subject", "perhaps subject") or (hint_in(name) is not None and not is_text)
    could_be_learned = is_one_of_many or is_recognisable or is_named_so
    if not (is_text or could_be_learned or spread <= _NEAR_COPIES):  # A quantity that predicts well.
        return None
    return Subject(name, n_values, spread <= _NEAR_COPIES, could_be_learned)


def _spread(sample: Sample, name: str, pairs: Pairs) -> float:
    """How far apart one value's rows are in a typical other column, beside those of two values with a like target."""
    strangers = Pairs.of_neighbours(sample.in_order_of(sample.bands))
    strangers = strangers.where(strangers.agree_in(sample.bands) & ~strangers.agree_in(sample.values(name)))
    others = [other for other in sample.features if other != name]
    if len(strangers.first) < FEWEST_GROUPS:
        return 1
    ratios = []
    for place in sampled_rows(len(others), _COLUMNS_COMPARED).tolist():
        measure = Measure.of(sample.values(others[place]), ordered=sample.kind(others[place]) != "text")
        if usual := measure.distance(strangers):
            ratios.append(measure.distance(pairs) / usual)
    return float(np.median(ratios)) if len(ratios) > 1 else 1
