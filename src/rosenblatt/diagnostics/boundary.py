"""Whether one boundary separates two classes, with a proof either way."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats, Integers
from rosenblatt.core.neuron import Neuron
from rosenblatt.diagnostics import hulls
from rosenblatt.diagnostics.proofs import hulls_meet, separates
from rosenblatt.diagnostics.sides import ScaledRows, Sides, lowest

_MOST_ROUNDS = 200
"""How often rows may be added to the working set."""
_ROWS_A_TRY = 20
"""Random rows in each attempt at a clearer witness."""
_STRETCH = 1e4
"""How much one change of coordinates may widen a thin gap."""
_MOST_STRETCHES = 5
_MOST_SET_ASIDE = 30
"""How many rows at which the classes all but touch may be left out of the working set."""


@dataclass(frozen=True, eq=False)
class Separability:
    """A verdict and its proof.

    If `separable` is True, `neuron` gives 1 on every row of the later class and 0 on the rest. If it is False,
    no boundary gets all the rows in `witness` right; they count from 0. None means that floating point cannot
    tell. `reason` says it in words.

    With more than two classes the verdict is on the joint model, which has a neuron a class and picks the highest
    score. Its proof is `neurons`, and `by_class` has the verdict on each class against all the rest.

    If `fit_intercept` is False, all of that is about models with no bias, whose boundaries pass through the origin.
    """

    separable: bool | None
    reason: str
    neuron: Neuron | None = None
    witness: Integers | None = None
    neurons: Mapping[Any, Neuron] | None = field(default=None, repr=False)
    by_class: Mapping[Any, "Separability"] | None = field(default=None, repr=False)
    _sides: Sides | None = field(default=None, repr=False)
    fit_intercept: bool = field(default=True, repr=False, kw_only=True)

    def __bool__(self) -> bool:
        return self.separable is True

    @cached_property
    def margin(self) -> float | None:
        """The widest margin of any boundary, with a 1 appended to each row for a bias. It reads X again."""
        if self._sides is None or self.neuron is None:
            return None
        return _widest_margin(self._sides, np.append(self.neuron.weights, self.neuron.bias))

    @cached_property
    def radius(self) -> float | None:
        """The length of the longest row, with a 1 appended for a bias."""
        return self._sides.longest_row() if self._sides else None

    @property
    def mistake_bound(self) -> float | None:
        """Novikoff's bound on the textbook rule's mistakes: (radius / margin) squared, rounded down."""
        if self.margin is None or self.radius is None:
            return None
        ratio = self.radius / self.margin if self.margin > 0 else math.inf
        bound = ratio * ratio * (1 + 1e-12)  # So that rounding cannot take a whole number down by one.
        return math.floor(bound) if bound < 2**53 else bound


class _Answer(NamedTuple):
    """What the solver made of some rows: a boundary, a witness, or a row where the classes all but touch."""

    boundary: Floats | None = None
    witness: Integers | None = None
    touching: int | None = None


def decide(sides: Sides) -> Separability:
    """The verdict, by constraint generation: solve on a few rows, add those that the answer gets wrong, and repeat.

    A near-touch in one place must not hide a plain overlap in another, so a row that causes one is set aside.
    """
    if not sides.intercept:
        return replace(_through_the_origin(sides), fit_intercept=False)
    batch = sides.width + 50
    working = sides.sample(3 * batch)
    aside = np.empty(0, np.intp)
    for _ in range(_MOST_ROUNDS):
        boundary, witness, touching = _solve(sides, working)
        if witness is not None:
            return _refuted_by(_clearest(sides, witness))
        if touching is not None and len(aside) < _MOST_SET_ASIDE:
            aside = np.append(aside, touching)
            working = working[working != touching]
            continue
        if boundary is None or not np.abs(boundary).max() * max(1, sides.largest) < 1e300:
            break
        margins = sides.margins(boundary)
        if margins.min() > 0 and separates(sides, boundary, margins):
            neuron = Neuron(boundary[:-1], boundary[-1], "step")
            return Separability(True, "This neuron classifies every row.", neuron, _sides=sides)
        missed = lowest(margins, max(0, margins[working].min() / 2), batch, np.append(working, aside))
        if not len(missed):
            break
        working = np.append(working, missed)
    copies = _copies_in_both_classes(sides)
    if copies is not None:
        return _refuted_by(copies)
    return Separability(None, "The classes come so close that rounding hides whether they touch.")


def _refuted_by(witness: Integers) -> Separability:
    reason = f"No boundary gets these {len(witness)} rows right: their two classes' hulls meet."
    return Separability(False, reason, witness=np.sort(witness))


def _copies_in_both_classes(sides: Sides) -> Integers | None:
    """Two equal rows with different labels, a proof that no rounding can hide. Any weights score them alike."""
    weights = np.random.default_rng(0).standard_normal(sides.width) / max(1, sides.largest)
    scores = sides.margins(np.append(weights, 0)) * sides.signs
    order = np.argsort(scores, kind="stable")
    for index in np.flatnonzero((np.diff(scores[order]) == 0) & np.diff(sides.later[order])):
        pair = order[index : index + 2]
        if np.array_equal(*sides.take(pair)):
            return pair
    return None


def _through_the_origin(sides: Sides) -> Separability:
    """Weights alone will do just if some boundary parts the signed rows from the origin."""
    verdict = decide(sides.against_the_origin())
    if verdict.neuron is not None:
        return Separability(True, verdict.reason, Neuron(verdict.neuron.weights, 0, "step"), _sides=sides)
    if verdict.witness is None:
        return verdict
    witness = verdict.witness[verdict.witness < sides.n_rows]
    rows = f"these {len(witness)} rows" if len(witness) > 1 else "this row of zeros"
    return Separability(False, f"No boundary through the origin gets {rows} right.", witness=witness)


def _clearest(sides: Sides, witness: Integers) -> Integers:
    """A proof in the plane gets drawn. Of a few, take the one whose rows lie furthest apart."""
    if sides.width != 2 or len(witness) < 3 or sides.n_rows < _ROWS_A_TRY:
        return witness
    random = np.random.default_rng(0)
    spread = sides.take(sides.sample(200)).std(axis=0) + 1e-300

    def closest_pair(rows: Integers) -> float:
        points = sides.take(rows) / spread
        return float(np.sort(np.abs(points[:, np.newaxis] - points).max(axis=2), axis=None)[len(rows)])

    tries = (
        np.union1d(witness[random.random(len(witness)) < 0.5], random.integers(sides.n_rows, size=_ROWS_A_TRY))
        for _ in range(8)
    )
    witnesses = (_solve(sides, rows).witness for rows in tries)
    return max([witness, *(rows for rows in witnesses if rows is not None)], key=closest_pair)


def _solve(sides: Sides, working: Integers) -> _Answer:
    """Solve on the working rows, from the point of their hull that is nearest to the origin."""
    rows = ScaledRows(sides, working)
    basis = hulls.whitening(rows.signed, 1e8)
    for _ in range(_MOST_STRETCHES):
        whitened = hulls.unit_rows(rows.signed @ basis)
        support, weights = hulls.nearest_point(whitened)
        if (whitened @ weights).min() > 0.5:
            boundary = basis @ weights
            return _Answer(boundary=rows.in_input_units(boundary) / np.abs(boundary).max())
        fewest = support[hulls.fewest_cancelling(rows.signed[support])]
        for some in (fewest, support):
            if hulls_meet(rows.values[some], sides.signs[working[some]]):
                return _Answer(witness=working[some])
        # The gap, if there is one, is too thin to see. It lies across the support, so stretch that way.
        basis = basis @ hulls.whitening(whitened[support], _STRETCH)
    return _Answer(touching=working[support[0]])


def _widest_margin(sides: Sides, boundary: Floats) -> float:
    """The widest geometric margin, from a separating `boundary`. Some boundary attains it, so it is not too high."""
    margins = sides.margins(boundary)
    batch = 2 * sides.width + 20
    best = margins.min() / np.linalg.norm(boundary)
    working = lowest(margins, np.inf, 2 * batch)
    for _ in range(_MOST_ROUNDS):
        # The solver is most accurate where the margin is near 1.
        weights = hulls.nearest_point(sides.signed(working) / best)[1]
        margins = sides.margins(weights / best)
        if weights.any():
            best = max(best, margins.min() * best / np.linalg.norm(weights))
        missed = lowest(margins, 1 - 1e-9, batch, working)
        if not len(missed):
            break
        working = np.append(working, missed)
    return float(best)
