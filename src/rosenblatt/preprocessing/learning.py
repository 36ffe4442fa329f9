"""Learning an encoding from the training rows."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
from msgspec.structs import replace

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import listed, option, quoted
from rosenblatt.data.checks import row_weights
from rosenblatt.data.long_numbers import blurred
from rosenblatt.data.outliers import usual_range
from rosenblatt.data.sampling import sample_among
from rosenblatt.io.any_frame import batches_of
from rosenblatt.io.batches import Batches
from rosenblatt.io.frame import Frame
from rosenblatt.kernels.rows import LARGEST, Csr, Rows, as_matrix, as_rows, check_finite
from rosenblatt.preprocessing.axes import by_name_or_place
from rosenblatt.preprocessing.choices import AUTOMATIC, Choices
from rosenblatt.preprocessing.encoding import AnyEncoder, Encoding
from rosenblatt.preprocessing.guarding import guarded, with_estimates, with_markers, without_private_markers
from rosenblatt.preprocessing.holders import with_holders
from rosenblatt.preprocessing.identifiers import ALL_DIFFERENT, EMPTY, hint_in
from rosenblatt.preprocessing.kinds import plan_for
from rosenblatt.preprocessing.markers import SAMPLE_ROWS, SortedColumns
from rosenblatt.preprocessing.numbers import Numbers
from rosenblatt.preprocessing.privacy import are_all_shared, private_in_table
from rosenblatt.preprocessing.usual import usual_sizes

_ROWS_A_SUM = 2**13
"""Longer sums of float32 would lose digits."""
_NEARLY_ALL = 0.95
"""A column of categories is left out if more than this share of its cells are private."""


class NoValuesError(DataError):
    """Every column that could be learned from is empty. A stream's later rows may fill them."""


class Encoded(NamedTuple):
    """A table's features, and what made them. A model takes this in place of the table, and so saves the work."""

    encoding: Encoding
    features: Any


def learn_encoding(X: Any, choices: Choices = AUTOMATIC, weights: Any = None) -> Encoding:
    """The encoding of a pandas, Polars, Arrow or Dask table. Nothing is learned from a row whose weight is zero."""
    return learn_and_transform(X, choices, weights).encoding


def learn_and_transform(
    X: Any,
    choices: Choices = AUTOMATIC,
    weights: Any = None,
    *,
    stream: bool = False,
    fold: bool = False,
    n_jobs: int | None = 1,
) -> Encoded:
    """The encoding and the table's features, from one reading of each column. With `stream`, more rows will come.

    A `fold` of cross-validation meets no rows but those of `X`, so it is spared the work that only others would need.
    """
    batches = batches_of(X)
    frame = batches.local
    if frame is not None:
        _check_not_empty(frame)
    plan = _shared_plan(sample_of(batches, choices, n_jobs), choices, stream=stream)
    guards = choices.guarded and not stream  # A stream's first rows cannot tell what is usual.
    looks_ahead = not (stream or fold)
    spared = {by_name_or_place(column, plan.inputs) for column in choices.unguarded}
    if frame is not None:
        plain = _of_plain_numbers(frame, plan, weights, spared, guards=guards, looks_ahead=looks_ahead)
        if plain:
            return plain
    tallies, features = survey(batches, plan, weights, n_jobs)
    marked = with_markers(plan, tallies, spared) if guards else plan
    if marked is not plan:
        marked = without_private_markers(marked, batches, weights, n_jobs)
        tallies, features = survey(batches, marked, weights, n_jobs)
    encoding = _concluded(marked, tallies, choices, stream=stream)
    by_name = {each.name: tally for each, tally in zip(plan.encoders, tallies, strict=True)}
    if guards:
        encoding = guarded(encoding, by_name, spared, only_for=frame if fold else None)
    if looks_ahead:
        encoding = _with_usual_sizes(encoding, by_name)
    return Encoded(encoding, features(encoding))


def _shared_plan(frame: Frame, choices: Choices, *, stream: bool) -> Encoding:
    """The frame keeps its last plan, since each of its folds comes with the same choices."""
    asked, plan = frame.readings.get(Choices, (None, None))
    if plan is None or asked != (choices, stream):
        plan = plan_for(frame, choices, stream=stream)
        frame.readings[Choices] = (choices, stream), plan
    return cast(Encoding, plan)


def sample_of(batches: Batches, choices: Choices, n_jobs: int | None) -> Frame:
    """The rows from which to tell the columns' kinds. Plain numbers need none to be read."""
    schema = batches.schema
    if schema is batches.local:
        return schema
    if choices.categorical or any(hint_in(name) or name not in schema.number_kinds for name in schema.names):
        return batches.preview(n_jobs)
    return schema


def survey(
    batches: Batches, plan: Encoding, weights: Any, n_jobs: int | None
) -> tuple[list[Any], Callable[[Encoding], Any]]:
    """The plan's tallies of a table, and a function from what is learned to the table's features."""
    tallies, lengths = batches.reduce(partial(_tallies, plan), _merged, weights, n_jobs)
    if not sum(lengths):
        raise DataError("X has no rows.")

    def features(encoding: Encoding) -> Any:
        # Rows in memory have been tried as plain numbers already.
        encode = encoding.transform_batch if batches.local is None else encoding.features
        return batches.to_array(encode, n_jobs, lengths)

    return tallies, features


def _tallies(plan: Encoding, batch: Frame, weights: Any, n_jobs: int | None) -> list[Any]:
    return with_holders(plan, batch, plan.tallies(batch, weights, n_jobs), weights)


def _merged(earlier: list[Any], later: list[Any]) -> list[Any]:
    return [first.merge(second) for first, second in zip(earlier, later, strict=True)]


def _concluded(plan: Encoding, tallies: Sequence[Any], choices: Choices, *, stream: bool) -> Encoding:
    """The encoding that a plan and its encoders' tallies come to."""
    encoders = []
    left_out = dict(plan.left_out)
    gaps = {}
    wanted = {*choices.categorical, *choices.keep}
    for blank, tally in zip(plan.encoders, tallies, strict=True):
        name = blank.name
        if tally.n_rows and tally.n_empty == tally.n_rows:
            left_out[name] = EMPTY
            continue
        is_wanted = stream or name in wanted
        encoder, all_differ = _learned(blank, tally, plan, stream=stream)
        if (all_differ and not is_wanted) or not (encoder.width or stream):
            left_out[name] = ALL_DIFFERENT
            continue
        encoders.append(encoder)
        if tally.n_empty:
            gaps[name] = tally.n_empty
    if not encoders:
        reasons = listed(f"{quoted(name)} ({reason})" for name, reason in left_out.items())
        error = NoValuesError if EMPTY in left_out.values() else DataError
        raise error(
            f"There is no column to learn from, since all were left out: {reasons}. "
            f"To use one all the same, name it in {option('categorical')}."
        )
    return replace(plan, encoders=tuple(encoders), left_out=left_out, gaps=gaps)


def _learned(blank: AnyEncoder, tally: Any, plan: Encoding, *, stream: bool) -> tuple[AnyEncoder, bool]:
    """The encoder that a tally gives, with no feature for a private value. Also whether nearly every cell is one."""
    if not blank.has_vocabulary or are_all_shared(tally):
        return blank.learned(tally, stream=stream), False
    is_private = private_in_table(blank, tally, plan.encoders)
    encoder = blank.learned(tally._replace(counts=np.where(is_private, 1, tally.counts)), stream=stream)
    n_private = int(tally.counts[is_private].sum())
    n_filled = tally.n_rows - tally.n_empty
    return encoder, not blank.splits_cells and n_private > max(_NEARLY_ALL * n_filled, 1)


def _check_not_empty(frame: Frame) -> None:
    if not (len(frame) and frame.names):
        what = "feature" if len(frame) else "sample"
        raise DataError(f"X has 0 {what}(s) (shape={len(frame), len(frame.names)}) while a minimum of 1 is required.")


def _with_usual_sizes(encoding: Encoding, tallies: dict[str, Any]) -> Encoding:
    """The encoding, knowing how large its numbers usually are, so that it can tell when new rows are unlike them."""
    numbers = [each.column for each in encoding.encoders if isinstance(each, Numbers)]
    if not numbers:
        return encoding
    sample = np.array([tallies[name].sample for name in numbers]).T
    return replace(encoding, usual=usual_sizes(numbers, sample))


def _of_plain_numbers(
    frame: Frame, plan: Encoding, weights: Any, spared: set[str], *, guards: bool, looks_ahead: bool
) -> Encoded | None:
    """The quick way for a table whose columns are its features, which needs no work for each column."""
    refusal = _of_plain_numbers, *plan.columns  # Empty cells are there for every fold.
    numbers = plan.plain_numbers(frame) if plan.encoders and refusal not in frame.readings else None
    if numbers is None:
        return None
    rows = as_rows(numbers)
    weights = None if weights is None else row_weights(weights, len(frame))
    means = _means(rows, weights, plan.columns)
    if means is None:
        frame.readings[refusal] = True
        return None
    sample = _sample_of_rows(rows, weights)
    if sample is None:
        return Encoded(replace(plan, encoders=_filling_with(means, plan, len(frame))), as_matrix(rows))
    ordered = SortedColumns.of(sample.T)
    if guards and ordered.markers():
        return None
    encoders = _filling_with(np.clip(means, *usual_range(*ordered)), plan, len(frame))
    if guards and looks_ahead:
        encoders = tuple(with_estimates(encoders, sample, spared))
    usual = usual_sizes(plan.columns, sample) if looks_ahead else {}
    return Encoded(replace(plan, encoders=encoders, usual=usual), as_matrix(rows))


def _sample_of_rows(rows: Rows, weights: Floats | None) -> Array | None:
    """Some of those that have weight. None if there are none, or if they are sparse."""
    among = None if weights is None else np.flatnonzero(weights)
    if isinstance(rows, Csr) or (among is not None and not len(among)):
        return None
    return sample_among(rows, SAMPLE_ROWS, among)


def _filling_with(means: Floats, plan: Encoding, n_rows: int) -> tuple[Numbers, ...]:
    fills = map(blurred, means.tolist()) if n_rows == 1 else means.tolist()  # As a stream may begin.
    return tuple(Numbers(each.column, each.type, fill) for each, fill in zip(plan.encoders, fills, strict=True))


def _means(rows: Rows, weights: Floats | None, columns: list[str]) -> Floats | None:
    """Each column's weighted mean. None as soon as an empty cell shows."""
    matrix = as_matrix(rows)
    n_rows = matrix.shape[0]
    shares = np.full(n_rows, 1 / n_rows) if weights is None else weights / (weights.sum() or 1)
    means = np.zeros(matrix.shape[1])
    shares = shares.astype(matrix.dtype, copy=False)
    with np.errstate(all="ignore"):
        for start in range(0, len(shares), _ROWS_A_SUM):
            means += shares[start : start + _ROWS_A_SUM] @ matrix[start : start + _ROWS_A_SUM]
            if not np.isfinite(means).all():
                return None
    if np.abs(means).max() > LARGEST / n_rows:  # Training would refuse such a value, but not know its name.
        check_finite(rows, columns)
    return means
