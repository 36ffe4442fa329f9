"""In a stream, later rows bring new categories, words and gaps. Each gets a feature, which was 0 in all rows before."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from rosenblatt.core.arrays import Integers
from rosenblatt.io.any_frame import batches_of
from rosenblatt.kernels.tallies import SEVERAL
from rosenblatt.preprocessing.choices import Choices
from rosenblatt.preprocessing.encoder import Encoder, NewValues
from rosenblatt.preprocessing.encoding import Encoding
from rosenblatt.preprocessing.holders import merged
from rosenblatt.preprocessing.kinds import plan_for
from rosenblatt.preprocessing.learning import sample_of, survey
from rosenblatt.preprocessing.privacy import private
from rosenblatt.preprocessing.vocabulary import Counts

MOST_VALUES = 2**18
"""A stream stops adding to a column's vocabulary here."""
MOST_WAITING = 2**16
"""Of the values in a column that have no feature, a stream remembers the latest so many."""

_FEATURES_A_ROW = 16
"""Adding features takes time in step with the model's width, so it waits a row for each so many features."""


class SeenValues(NamedTuple):
    """How many rows have held a value, and who."""

    n_rows: int
    holders: dict[str, int]

    def again(self, later: "SeenValues") -> "SeenValues":
        return SeenValues(self.n_rows + later.n_rows, merged(self.holders, later.holders))


Sightings = dict[str, dict[str, SeenValues]]
"""By column, and then by value."""

_UNSEEN = SeenValues(0, {})


@dataclass
class Arrivals:
    """How often each value that has no feature yet has come. It holds names, so the model file does not."""

    waiting: defaultdict[str, dict[str, SeenValues]] = field(default_factory=lambda: defaultdict(dict))
    holders: dict[str, int] = field(default_factory=dict)
    """Those of all the values that have waited, taken together."""
    n_rows: int = 0
    rows_since_growth: int = 0

    def is_due(self, n_rows: int, width: int) -> bool:
        """Whether, with these rows, it is time to add the values that have come twice."""
        return (self.rows_since_growth + n_rows) * _FEATURES_A_ROW >= width

    def record(self, n_rows: int, sightings: Sightings, *, grew: bool) -> None:
        """Take note of a batch, once it is sure to be learned."""
        self.n_rows += n_rows
        self.rows_since_growth = 0 if grew else self.rows_since_growth + n_rows
        for column, counts in sightings.items():
            waiting = self.waiting[column]
            for text, seen in counts.items():
                waiting.pop(text, None)
                self.holders |= merged(self.holders, seen.holders)
                if seen.n_rows:
                    waiting[text] = seen
            if len(waiting) > MOST_WAITING:
                self.waiting[column] = dict(islice(waiting.items(), len(waiting) - MOST_WAITING // 2, None))

    def record_row(self, new: NewValues, holders: dict[str, dict[str, int]], width: int) -> bool:
        """Take note of one row's new values by column, unless it may be time to add one of them."""
        sightings: Sightings = {}
        for column, text in new:
            seen = self.waiting[column].get(text, _UNSEEN).again(SeenValues(1, holders[column]))
            sightings.setdefault(column, {})[text] = seen
            if seen.n_rows > 1 and self.is_due(1, width):
                return False
        self.record(1, sightings, grew=False)
        return True


class Growth(NamedTuple):
    """A batch's `features` by the new `encoding`, whose new features go before the old ones at `places`."""

    encoding: Encoding
    features: Any
    places: Integers
    n_rows: int
    sightings: Sightings
    """Each new value's rows so far, or none if it now has a feature."""


def grow(encoding: Encoding, arrivals: Arrivals, X: Any, choices: Choices, weights: Any, n_jobs: int | None) -> Growth:
    """What a batch adds to an encoding. Nothing is changed, in case the batch is then refused."""
    batches = batches_of(X)
    still_empty = encoding.empty_columns
    if batches.local is not None and not still_empty:
        rows = encoding.complete_numbers(batches.local)
        if rows is not None:
            return Growth(encoding, rows, np.empty(0, np.int64), len(batches.local), {})
    plan = encoding
    if still_empty:
        blanks = plan_for(sample_of(batches, choices, n_jobs), choices, stream=True, only=still_empty).encoders
        plan = replace(encoding, encoders=encoding.encoders + blanks)
    tallies, features = survey(batches, plan, weights, n_jobs)
    widened = tuple(encoder.widened(tally) for encoder, tally in zip(plan.encoders, tallies, strict=True))
    if widened != plan.encoders:
        plan = replace(plan, encoders=widened)
        encoding = replace(encoding, encoders=widened[: len(encoding.encoders)])
    encoders, places, sightings = _grown_encoders(encoding, plan.encoders, tallies, arrivals)
    if places:
        used = {encoder.column for encoder in encoders}
        left_out = {name: reason for name, reason in encoding.left_out.items() if name not in used}
        encoding = replace(encoding, encoders=tuple(encoders), left_out=left_out)
    return Growth(encoding, features(encoding), np.array(places, np.int64), tallies[0].n_rows, sightings)


def _grown_encoders(
    encoding: Encoding, planned: Sequence[Encoder], tallies: list[Any], arrivals: Arrivals
) -> tuple[list[Encoder], list[int], Sightings]:
    """The `planned` encoders after a batch, the old places before which their new features go, and the new values."""
    is_due = arrivals.is_due(tallies[0].n_rows, encoding.width)
    encoders = []
    places = []
    sightings = {}
    start = 0
    for encoder, tally in zip(planned, tallies, strict=True):
        old_width = 0 if encoder.column in encoding.left_out else encoder.width
        is_first = old_width == 0
        may_grow = is_due or is_first or not encoder.has_vocabulary
        if encoder.has_vocabulary:
            tally, sightings[encoder.column] = _with_earlier(encoder, tally, arrivals, planned, due=may_grow)
        if is_first and tally.n_empty >= tally.n_rows:
            continue
        grown = encoder.grown(tally, is_first=is_first) if may_grow else encoder
        encoders.append(grown)
        place = start if is_first else start + encoder.grows_at
        places += [place] * (grown.width - old_width)
        start += old_width
    return encoders, places, sightings


def _with_earlier(
    encoder: Encoder, tally: Counts, arrivals: Arrivals, encoders: Sequence[Encoder], *, due: bool
) -> tuple[Counts, dict[str, SeenValues]]:
    """The tally of the values that have no feature, with their earlier sightings. Also what to remember of them."""
    places = encoder.places(tally.vocabulary)
    new = np.flatnonzero((places < 0) & (tally.counts > 0))
    waiting = arrivals.waiting[encoder.column]
    vocabulary = tally.vocabulary.take(new)
    texts = vocabulary.tolist()
    sightings = []
    everyone = arrivals.holders
    for text, place in zip(texts, new.tolist(), strict=True):
        now = SeenValues(int(tally.counts[place]), {kind: int(held[place]) for kind, held in tally.holders.items()})
        sightings.append(waiting.get(text, _UNSEEN).again(now))
        everyone = merged(everyone, now.holders)
    counts = np.array([seen.n_rows for seen in sightings], np.int64)
    holders = {kind: np.array([seen.holders[kind] for seen in sightings], np.int64) for kind in tally.holders}
    so_far = Counts(vocabulary, counts, arrivals.n_rows + tally.n_rows, tally.n_empty, holders)
    n_alone = len(waiting) + int(np.count_nonzero(counts == 1))
    same_throughout = [kind for kind, holder in everyone.items() if holder != SEVERAL]
    counts[private(encoder, so_far, encoders, n_alone, so_far.n_rows, same_throughout)] = 1
    if due:
        room = max(0, MOST_VALUES - len(encoder.vocabulary))
        counts[np.flatnonzero(counts > 1)[room:]] = 1
    remembered = {
        text: seen._replace(n_rows=0) if due and count > 1 else seen
        for text, seen, count in zip(texts, sightings, counts.tolist(), strict=True)
    }
    return so_far._replace(counts=counts), remembered
