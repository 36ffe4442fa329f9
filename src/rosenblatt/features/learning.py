"""Learning an encoding from the training rows."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from rosenblatt.arrays import Floats, is_dask
from rosenblatt.data.checks import row_weights
from rosenblatt.errors import DataError
from rosenblatt.features.blocks import joined
from rosenblatt.features.categories import Categories
from rosenblatt.features.choices import AUTOMATIC, Choices
from rosenblatt.features.encoder import Encoder
from rosenblatt.features.encoding import Encoding
from rosenblatt.features.frames import Frame
from rosenblatt.features.identifiers import ALL_DIFFERENT
from rosenblatt.features.kinds import EMPTY, Plan, plan_for
from rosenblatt.features.numbers import Numbers, usual_range
from rosenblatt.kernels.rows import LARGEST, Csr, as_rows, check_finite
from rosenblatt.system.threads import on_threads
from rosenblatt.wording import listed, option, quoted

_ROWS_FOR_THREADS = 50_000
_ROWS_A_SUM = 2**13  # Longer sums of float32 would lose digits.


class Encoded(NamedTuple):
    """A table's features, and what made them. A model takes this in place of the table, and so saves the work."""

    encoding: Encoding
    features: Any


def learn_encoding(X: Any, choices: Choices = AUTOMATIC, weights: Any = None) -> Encoding:
    """The encoding of a pandas, Polars, Arrow or Dask table. Nothing is learned from a row whose weight is zero."""
    return learn_and_transform(X, choices, weights).encoding


def learn_and_transform(
    X: Any, choices: Choices = AUTOMATIC, weights: Any = None, *, stream: bool = False, n_jobs: int | None = 1
) -> Encoded:
    """The encoding and the table's features, from one reading of each column. With `stream`, more rows will come."""
    if not is_dask(X):
        X = Frame.of(X)
        if not (len(X) and X.names):
            what = "feature" if len(X) else "sample"
            raise DataError(f"X has 0 {what}(s) (shape={len(X), len(X.names)}) while a minimum of 1 is required.")
    first = sample_of(X, choices, n_jobs)
    plan = plan_for(first, choices, stream=stream)
    if first is X and (plain := _of_plain_numbers(X, plan, _checked(weights, X))):
        return plain
    reading = Reading.of(X, plan.encoders, weights, n_jobs)
    encoding = _concluded(first.names, plan, reading.tallies, choices, stream=stream)
    return Encoded(encoding, reading.features(encoding))


def sample_of(X: Any, choices: Choices, n_jobs: int | None) -> Frame:
    """The rows from which to tell the columns' kinds: all, if they are in memory."""
    if not is_dask(X):
        return Frame.of(X)
    from rosenblatt.features.dask import sample

    return sample(X, choices, n_jobs)


class Reading(NamedTuple):
    """Some encoders' tallies of a table, and the way to its features that does not read it again."""

    tallies: list[Any]
    features: Callable[[Encoding], Any]

    @classmethod
    def of(cls, X: Any, encoders: Sequence[Encoder], weights: Any, n_jobs: int | None) -> "Reading":
        if is_dask(X):
            from rosenblatt.features import dask

            tallies, lengths = dask.tallies(X, encoders, weights, n_jobs)
            return cls(tallies, lambda encoding: dask.transformed(encoding, X, lengths))
        weights, n_jobs = _checked(weights, X), n_jobs if len(X) >= _ROWS_FOR_THREADS else 1

        def features(encoding: Encoding) -> Any:
            blocks = on_threads(lambda encoder: encoder.blocks(encoder.cells(X)), encoding.encoders, n_jobs)
            return joined([block for some in blocks for block in some], len(X))

        return cls(on_threads(lambda encoder: encoder.tally(encoder.cells(X), weights), encoders, n_jobs), features)


def _checked(weights: Any, frame: Frame) -> Floats | None:
    return None if weights is None else row_weights(weights, len(frame))


def _concluded(names: Sequence[str], plan: Plan, tallies: Sequence[Any], choices: Choices, *, stream: bool) -> Encoding:
    """The encoding that a plan and its encoders' tallies come to."""
    encoders, left_out, gaps = list[Any](), dict(plan.left_out), {}
    for blank, tally in zip(plan.encoders, tallies, strict=True):
        name, n_filled = blank.column, tally.n_rows - tally.n_empty
        if not n_filled and tally.n_rows:
            left_out[name] = EMPTY
            continue
        encoder = blank.learned(tally, stream=stream)
        asked_for = stream or name in choices.categorical or name in choices.keep
        alone = np.count_nonzero(tally.counts == 1) if isinstance(encoder, Categories) and not asked_for else 0
        if alone > max(0.95 * n_filled, 1) or not (encoder.width or stream):
            left_out[name] = ALL_DIFFERENT
            continue
        encoders.append(encoder)
        if tally.n_empty:
            gaps[name] = tally.n_empty
    if not encoders:
        reasons = listed(f"{quoted(name)} ({reason})" for name, reason in left_out.items())
        raise DataError(
            f"There is no column to learn from, since all were left out: {reasons}. "
            f"To use one all the same, name it in {option('categorical')}."
        )
    return Encoding(tuple(names), tuple(encoders), left_out, tuple(plan.groups), gaps)


def _of_plain_numbers(frame: Frame, plan: Plan, weights: Floats | None) -> Encoded | None:
    """The quick way for a table whose columns are its features, which needs no work for each column."""
    blank = Encoding(tuple(frame.names), tuple(plan.encoders), plan.left_out, tuple(plan.groups))  # type: ignore[arg-type]
    if not plan.encoders or (numbers := blank.plain_numbers(frame)) is None:
        return None
    rows = as_rows(numbers)
    matrix, n_rows = rows.to_scipy() if isinstance(rows, Csr) else rows, len(frame)
    shares = np.full(n_rows, 1 / n_rows) if weights is None else weights / (weights.sum() or 1)
    means, shares = np.zeros(len(plan.encoders)), shares.astype(matrix.dtype, copy=False)
    with np.errstate(all="ignore"):
        for start in range(0, n_rows, _ROWS_A_SUM):
            means += shares[start : start + _ROWS_A_SUM] @ matrix[start : start + _ROWS_A_SUM]
            if not np.isfinite(means).all():
                return None
    if np.abs(means).max() > LARGEST / n_rows:  # Training would refuse such a value, but not know its name.
        check_finite(rows, blank.columns)
    if not isinstance(rows, Csr) and shares.any():
        means = np.clip(means, *usual_range(rows, None if weights is None else np.flatnonzero(weights)))
    encoders = (Numbers(each.column, each.type, fill) for each, fill in zip(plan.encoders, means.tolist(), strict=True))
    return Encoded(replace(blank, encoders=tuple(encoders)), matrix)
