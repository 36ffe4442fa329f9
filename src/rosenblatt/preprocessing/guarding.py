"""What a model's defaults add to the encoders: markers, the edges of each column, and fillings from other columns.

A column that is `spared` gets no markers or edges, and fills no gap in another.
"""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from rosenblatt.core.arrays import Array, Integers
from rosenblatt.io.batches import Batches
from rosenblatt.io.frame import Frame
from rosenblatt.preprocessing.dates import Dates
from rosenblatt.preprocessing.encoding import Encoding
from rosenblatt.preprocessing.filling import regressions
from rosenblatt.preprocessing.holders import NumberHolders
from rosenblatt.preprocessing.markers import is_customary
from rosenblatt.preprocessing.numbers import GapEstimate, Numbers
from rosenblatt.preprocessing.screening import NO_SCREEN, Screen, edges_of


def with_markers(plan: Encoding, tallies: Sequence[Any], spared: Collection[str]) -> Encoding:
    """The plan, with the markers that its tallies show. If it is new, the rows must be tallied again."""
    encoders = tuple(
        encoder if encoder.name in spared else encoder.with_markers(tally)
        for encoder, tally in zip(plan.encoders, tallies, strict=True)
    )
    return plan if encoders == plan.encoders else replace(plan, encoders=encoders)


def without_private_markers(plan: Encoding, batches: Batches, weights: Any, n_jobs: int | None) -> Encoding:
    """The plan, less each marker that repeats only in copies of one row, or in one person's visits."""
    screens = {each.column: each.screen for each in plan.encoders if isinstance(each, Numbers | Dates)}
    suspects = [(name, each) for name, screen in screens.items() for each in screen.markers if not is_customary(each)]
    if not suspects or len(plan.encoders) == 1:  # With one column, every repeat is a copy.
        return plan
    holders, _ = batches.reduce(partial(_holders_of_each, plan, suspects), _merged, weights, n_jobs)
    private = [suspect for suspect, held in zip(suspects, holders, strict=True) if held.is_private]
    encoders: dict[str, Any] = {encoder.name: encoder for encoder in plan.encoders}
    for name, _ in private:
        markers = tuple(marker for marker in screens[name].markers if (name, marker) not in private)
        encoders[name] = replace(encoders[name], screen=Screen(markers) if markers else NO_SCREEN)
    return replace(plan, encoders=tuple(encoders.values()))


def _holders_of_each(
    plan: Encoding, numbers: list[tuple[str, float]], batch: Frame, weights: Any, n_jobs: int | None
) -> list[NumberHolders]:
    return [NumberHolders.of(plan, batch, column, number, weights) for column, number in numbers]


def _merged(earlier: list[NumberHolders], later: list[NumberHolders]) -> list[NumberHolders]:
    return [first.merge(second) for first, second in zip(earlier, later, strict=True)]


def guarded(
    encoding: Encoding, tallies: dict[str, Any], spared: Collection[str], only_for: Frame | None = None
) -> Encoding:
    """The encoding with edges and estimates, from each encoder's tally by name. Plain numbers stay as they stand.

    If it is `only_for` one frame, a column with no gap there needs no estimate.
    """
    if not encoding.is_plain:
        edged = (each if each.name in spared else each.with_edges(tallies[each.name]) for each in encoding.encoders)
        encoding = replace(encoding, encoders=tuple(edged))
    places = [place for place, encoder in enumerate(encoding.encoders) if isinstance(encoder, Numbers)]
    numbers: list[Any] = [encoding.encoders[place] for place in places]
    wanted = np.array([only_for is None or each.has_unknowns(only_for) for each in numbers], bool)
    if not wanted.any():
        return encoding
    sample = np.array([each.screen.of_sample(tallies[each.column]) for each in numbers]).T
    encoders = list(encoding.encoders)
    for place, estimating in zip(places, with_estimates(numbers, sample, spared, wanted), strict=True):
        encoders[place] = estimating
    return replace(encoding, encoders=tuple(encoders))


def unguarded_extremes(encoding: Encoding, frame: Frame) -> dict[str, Integers]:
    """In plain numbers, which stay as they stand, the rows of each column's cells that would else count as extreme."""
    extremes = {}
    for encoder, tally in zip(encoding.encoders, encoding.tallies(frame, None), strict=True):
        edges = edges_of(tally) if isinstance(encoder, Numbers) else None
        if edges and edges.leave_out(tally.ends):
            cells = encoder.type.numbers(frame[encoder.column].chunks, encoder.column)
            extremes[encoder.column] = np.flatnonzero(edges.are_extreme(cells))
    return extremes


def with_estimates(
    encoders: Sequence[Numbers], sample: Array, spared: Collection[str], wanted: Array | None = None
) -> list[Numbers]:
    """The encoders, each of which fills its gaps from the others if the `sample` of their columns shows how."""
    estimating = list(encoders)
    for place, (intercept, sources, slopes) in regressions(sample, wanted).items():
        estimate = GapEstimate(intercept, tuple(encoders[source] for source in sources), tuple(slopes))
        estimating[place] = replace(encoders[place], estimate=estimate).apart_from(spared)
    return estimating
