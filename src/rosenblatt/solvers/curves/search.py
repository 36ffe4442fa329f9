"""Fitting curves, step by step: knots, curves, the pairs that the residuals ask for, and a last fit to all the rows.

All but the last step work on a sample of a long table.
"""

import math
from collections.abc import Sequence
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np
from msgspec.structs import replace

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.errors import DataError
from rosenblatt.data.curves import Axis, Curves, KnotTable
from rosenblatt.data.moments import ColumnMoments
from rosenblatt.data.parts import Part, Parts
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.kernels.losses import Deviance, Loss
from rosenblatt.solvers.curves import knots, sums
from rosenblatt.solvers.curves.design import Design, Straight
from rosenblatt.solvers.curves.fitting import CurveFit, Wishes
from rosenblatt.solvers.curves.priors import ShapePriors
from rosenblatt.solvers.curves.screening import bend_evidence, pair_evidence
from rosenblatt.solvers.curves.sums import CurveRows

MOST_CURVES = 100
MOST_PAIRS = 30
"""The limits for curves and pairs that the user has not named."""

_MOST_TESTED = 1000
_ROWS_TESTED = 5000
"""Past the limit on curves, so many columns are tested for a bend, on so many rows."""
_MOST_PARTNERS = 24
"""Pairs are sought among so many columns: those that move the score most."""
_MOST_LEVELS = 24
_SAMPLE_ROWS = 100_000
_SAMPLE_VALUES = 10_000_000
_PAIR_STAGES = 2
_ROUNDS = 2
"""The variances are estimated so many times for each measure of the Hessian."""
_LEAST_EVIDENCE = 0.1
_LEAST_SHARE_OF_LOSS = 0.002
"""A pair that is smaller than this, or than one row's noise, is not worth reading."""
_FALSE_ALARMS = 0.01
"""Of tables whose columns only add up, this share would get a pair if sizes by chance were exactly exponential."""
_FIRST_SHARE_OF_TESTED = 0.5
"""A pair's variance starts at this share of the test's, since pairs that are added together overlap."""

Pairs = Literal["auto"] | int | Sequence[tuple[str, str]]


class CurvePlan(NamedTuple):
    """What to fit. The axes have no knots yet, and each has a name of its own."""

    terms: Sequence[tuple[str, int]]
    """The kind and the width of each of the features' terms."""
    prescaled: Array
    curved: Sequence[Axis]
    """The numbers that get a curve."""
    optional: Sequence[Axis]
    """Those that get one too, as far as `MOST_CURVES` allows."""
    partners: Sequence[Axis]
    """The numbers and categories that may be in a pair."""
    pairs: Pairs
    wishes: Wishes
    n_counted: float
    """How many independent rows the table is worth."""


class FittedCurves(NamedTuple):
    """The tables, the parameters that hold their values, and the fit that found them."""

    curves: Curves
    parameters: Floats
    fit: CurveFit


def fit_curves(parts: Parts, moments: ColumnMoments, loss: Loss, plan: CurvePlan) -> FittedCurves:
    """Fit a plan to the rows, which have these `moments`."""
    sample = _sample(parts)
    optional = plan.optional
    if len(plan.curved) + len(optional) > MOST_CURVES:
        optional = _PairSearch(sample, moments, loss, plan, []).most_bent(optional, MOST_CURVES - len(plan.curved))
    search = _PairSearch(sample, moments, loss, plan, sorted([*plan.curved, *optional], key=lambda axis: axis.features))
    if isinstance(plan.pairs, str | int):
        search.find_pairs(plan.pairs)
    else:
        search.add_named_pairs(plan.pairs)
    fit = search.fit
    if len(sample.y) < moments.n_rows:
        search.drop_unused_axes()
        design = search.design()
        fit.go_on(design, CurveRows(parts, design.curves, plan.n_counted, moments.weight))
        fit.improve(_ROUNDS)
    fit.straighten()
    parameters = fit.finish()
    _centre(fit, parameters)
    search.drop_unused_axes()
    tables = tuple(KnotTable(table.axes) for table in search.tables)
    axes = tuple(replace(axis, shares=tuple(round(share, 5) for share in axis.shares)) for axis in search.axes)
    return FittedCurves(Curves(parts.shape[1], axes, tables), parameters, fit)


class _PairSearch:
    """A fit on a sample, which starts with curves and takes on pairs. More rows can bear more knots."""

    def __init__(self, sample: Part, moments: ColumnMoments, loss: Loss, plan: CurvePlan, curved: list[Axis]) -> None:
        self._sample = sample
        self._moments = moments
        self._plan = plan
        root = math.sqrt(plan.n_counted)
        self._n_knots = int(min(64, max(4, 1.5 * root)))
        self._n_pair_knots = int(min(20, max(8, root / 3)))
        self._n_pair_shapes = int(min(200, 2.5 * root))
        self._priors = ShapePriors()
        axes = knots.with_knots(curved, sample, self._n_knots)
        self.axes = [axis for axis in axes if len(axis.knots) > 2 or axis.name in plan.wishes.monotone]
        self._with_knots = {axis.name: axis for axis in axes}
        # A trend keeps its own weight, and so goes on beyond the knots.
        kinds = np.repeat([kind for kind, _ in plan.terms], [width for _, width in plan.terms])
        lines = [axis.features[0] for axis in self.axes if kinds[axis.features[0]] != "trend"]
        self.tables = [
            self._priors.curve(place, axis, with_line=axis.features[0] in lines) for place, axis in enumerate(self.axes)
        ]
        self._straight = Straight.of(plan.terms, moments, plan.prescaled, lines)
        design = self.design()
        self.fit = CurveFit(loss, _best_constant(sample, loss), design, self._rows(design), plan.wishes)
        for _ in range(2):  # The second Hessian is taken near the minimum, and among better chosen weights.
            self.fit.improve(_ROUNDS)

    def design(self) -> Design:
        return Design(self._sample.X.shape[1], self._straight, self.axes, self.tables, self._priors.functions())

    def _rows(self, design: Design) -> CurveRows:
        weight = float(self._sample.every_weight().sum())
        return CurveRows(self._sample, design.curves, self._plan.n_counted * weight / self._moments.weight, weight)

    def _strongest(self, axes: Sequence[Axis], count: int) -> list[Axis]:
        """Those of the axes whose columns move the score most, in their order."""
        if len(axes) <= count:
            return list(axes)
        fit = self.fit
        sizes = fit.design.by_feature(fit.sizes())
        order = np.argsort([-sizes[list(axis.features)].sum() for axis in axes], kind="stable")
        return [axes[place] for place in np.sort(order[:count]).tolist()]

    def most_bent(self, axes: Sequence[Axis], count: int) -> list[Axis]:
        """The numbers whose bends would add most to this fit."""
        axes = self._strongest(axes, _MOST_TESTED)
        fit = self.fit
        sample = _some_rows(self._sample, _ROWS_TESTED)
        gradients = sums.row_gradients(sample, fit.loss, fit.parameters())
        evidence = bend_evidence(axes, sample, gradients, sums.free_outputs(fit.loss))
        return sorted(axes, key=lambda axis: -evidence.get(axis.name, -math.inf))[: max(count, 0)]

    def _add_pair_axes(self, partners: Sequence[Axis]) -> dict[str, int]:
        """Add a coarse axis for each of the partners that varies, and give their places by name."""
        known = self._with_knots
        unknown = [axis for axis in partners if not axis.levels and axis.name not in known]
        known |= {axis.name: axis for axis in knots.with_knots(unknown, self._sample, self._n_pair_knots)}
        axes = [
            knots.with_commonest_levels(axis, self._moments.mean, _MOST_LEVELS)
            if axis.levels
            else knots.coarser(known[axis.name], self._n_pair_knots)
            for axis in partners
            if axis.levels or axis.name in known
        ]
        axes = [axis for axis in knots.with_shares(axes, self._sample) if max(axis.shares) < 1 - 1e-9]
        places = {axis.name: place for place, axis in enumerate(axes, len(self.axes))}
        self.axes += axes
        self.fit.rows = self._rows(self.design())
        return places

    def _add_pairs(self, pairs: Sequence[tuple[int, int]], variances: Sequence[float] | None) -> None:
        self.tables += [self._priors.pair(places, self.axes, self._n_pair_shapes) for places in pairs]
        self.fit.go_on(self.design(), self.fit.rows, variances)
        self.fit.improve(_ROUNDS)

    def _drop_idle_pairs(self, n_candidates: int) -> None:
        """The test admits pairs freely, since it underrates those of correlated columns. The fit shows which count.

        By chance alone, the kth largest of n has a size of about log(n / k), so the bar falls as more pairs clear it.
        Chance would clear that bar in most tables, so there are no pairs at all unless the largest is beyond doubt.
        """
        fit = self.fit
        is_pair = np.array([kind == "pair" for kind in fit.design.kinds])
        sizes = np.bincount(fit.design.terms, fit.sizes()[1:])
        ranked = -np.sort(-sizes[is_pair])
        by_chance = np.log(n_candidates / np.arange(1, len(ranked) + 1))
        worthwhile = max(1, _LEAST_SHARE_OF_LOSS * fit.point.loss / fit.dispersion)
        any_is_real = ranked[0] > math.log(n_candidates / _FALSE_ALARMS)
        clears = any_is_real & (ranked > np.maximum(by_chance, worthwhile))
        is_idle = is_pair & (sizes < ranked[clears].min(initial=np.inf))
        if is_idle.any():
            first_pair = len(self.tables) - len(ranked)
            self.tables[first_pair:] = compress(self.tables[first_pair:], ~is_idle[is_pair])
            fit.keep_terms(~is_idle, self.design())

    def add_named_pairs(self, pairs: Sequence[tuple[str, str]]) -> None:
        """Add these, but for any with a column that does not vary."""
        places = self._add_pair_axes(self._plan.partners)
        self._add_pairs([(places[a], places[b]) for a, b in pairs if a in places and b in places], None)
        self.fit.improve(2 * _ROUNDS)  # No test has told their variances.

    def find_pairs(self, count: Literal["auto"] | int) -> None:
        """Add the best pairs in a few stages, since one pair may explain what made others look good."""
        if count == 0:
            return
        most = MOST_PAIRS if count == "auto" else count
        least_evidence = _LEAST_EVIDENCE if count == "auto" else -math.inf
        n_partners = max(_MOST_PARTNERS, math.isqrt(2 * most) + 2)
        places = list(self._add_pair_axes(self._strongest(self._plan.partners, n_partners)).values())
        is_open = ~np.tri(len(places), dtype=bool)
        n_found = 0
        for stage in range(1, _PAIR_STAGES + 1):
            if not is_open.any() or n_found == most:
                return
            evidence, variances = pair_evidence(self.fit, self._priors, self.axes, places)
            firsts, seconds = np.nonzero(is_open & (evidence > least_evidence))
            if not len(firsts):
                return
            room = math.ceil(most * stage / _PAIR_STAGES) - n_found
            best = np.argsort(-evidence[firsts, seconds], kind="stable")[:room]
            chosen = (firsts[best], seconds[best])
            is_open[chosen] = False
            n_found += len(best)
            pairs = [(places[first], places[second]) for first, second in zip(*chosen, strict=True)]
            self._add_pairs(pairs, (_FIRST_SHARE_OF_TESTED * variances[chosen]).tolist())
            if count == "auto":
                self._drop_idle_pairs(math.comb(len(places), 2))

    def drop_unused_axes(self) -> None:
        """No pair can be added after this."""
        used = sorted({place for table in self.tables for place in table.axes})
        self.axes = [self.axes[place] for place in used]
        self.tables = [table._replace(axes=tuple(map(used.index, table.axes))) for table in self.tables]


def _sample(parts: Parts) -> Part:
    """Rows that all have some weight."""
    count = _SAMPLE_ROWS if parts.sparse else max(_ROWS_TESTED, min(_SAMPLE_ROWS, _SAMPLE_VALUES // parts.shape[1]))
    part = parts.local or parts.sample(count)
    if not part.n_used():
        raise DataError("Too few of the rows have a weight for curves to be fitted. Leave out those whose weight is 0.")
    return _some_rows(part, count)


def _some_rows(part: Part, count: int) -> Part:
    used = part.used_rows()
    if len(used) == len(part.y) <= count:
        return part
    return Part.joined([part.taken(used[sampled_rows(len(used), count)])])


def _best_constant(sample: Part, loss: Loss) -> Floats:
    """Each output's score, or one near it."""
    weights = sample.every_weight()
    if loss.classifies:
        logs = np.log(np.bincount(sample.y, weights, max(2, loss.outputs)) + weights.mean() / 2)
        return np.asarray(logs - logs.mean() if loss.outputs > 1 else logs[1:] - logs[0])
    mean = float(weights @ sample.y / weights.sum())
    return np.array([math.log(mean or 1e-9) if isinstance(loss, Deviance) else mean])


def _centre(fit: CurveFit, parameters: Floats) -> None:
    """Move each table's mean over the rows into the bias."""
    curves = fit.design.curves
    (at_knots,) = fit.rows.total(sums.sum_weights, curves)
    for values, weights in zip(curves.values(parameters), curves.values(at_knots / fit.rows.weight), strict=True):
        means = values.reshape(len(values), -1) @ weights.ravel()
        values -= np.expand_dims(means, tuple(range(1, values.ndim)))
        parameters[:, -1] += means
