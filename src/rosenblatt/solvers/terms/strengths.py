"""Each term's strength by marginal likelihood: the strengths under which the targets are likeliest.

No rows are held out. Fit the weights, ask how large they came out and how many of them the rows decided, set each
strength from that, and repeat (MacKay, 1992).
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.core.links import Identity
from rosenblatt.data.parts import LocalParts, Part
from rosenblatt.kernels.losses import Deviance
from rosenblatt.kernels.strengths import step_strengths
from rosenblatt.solvers.hessian import Hessian, pass_cost, refresh_cost
from rosenblatt.solvers.information import pearson
from rosenblatt.solvers.loss_sums import LossSums
from rosenblatt.solvers.objective import Objective
from rosenblatt.solvers.penalty import Penalty
from rosenblatt.solvers.quasi_newton import quasi_newton
from rosenblatt.solvers.terms.absorbed import Absorbed
from rosenblatt.solvers.terms.left_out import left_out
from rosenblatt.solvers.terms.posteriors import ROUGH, Expanded, Factored, Posterior, Probed
from rosenblatt.solvers.terms.priors import Prior, Priors
from rosenblatt.solvers.terms.row_space import RowSpace, width_in_row_space
from rosenblatt.solvers.tuning import TOL_AFTER_CHOICE, rows_to_hold

# The search ends when no strength's logarithm would move by more than this.
_SETTLED = 0.05
_SETTLED_IF_PROBED = 0.15
_MOST_TRIALS = 30
_MOST_EXPANSIONS = 8
_LONGEST_STEP = math.log(30)
_MOST_ACCELERATION = 4

# The weights have settled when they move by less than this share of their own uncertainty, both squared.
_SMALL_MOVE = 0.05

# With so much curvature for each weight, summed over the rows, the loss is nearly a quadratic as far as the weights
# are uncertain. A longer Newton step can then be trusted, and where the search began does not show in where it ends.
_AMPLE_CURVATURE = 2
_TRUSTED_MOVE = 0.5

# A classifier's strengths are divided by this while that would save this share of the loss on rows left out.
_BOLDER = 3
_WORTHWHILE = 1e-3
_HELD_BACK = _WORTHWHILE**0.5  # What there is to save goes as the square of the penalty's share.

# A table is factored if it is this narrow, or if one factoring costs no more than so many passes over its rows.
_ALWAYS_FACTORED = 300
_PASSES_A_FACTORING = 16
_MOST_CROSSED_VALUES = 2**22  # Of an absorbed category's levels with the other features.

# So many rows, and so many more for each weight, tell the strengths as well as any number would.
_AMPLE_ROWS = 10_000
_AMPLE_ROWS_A_WEIGHT = 40
_SAMPLE_SHARE = 6  # A sample is a copy, and is worth making only of a table that is so many times as long.


class Estimate(NamedTuple):
    """The likeliest penalty, and what goes with it.

    The weights' posterior is normal about the minimum. Its precision is the Hessian of the mean loss and this penalty,
    times the number of rows over the `dispersion`.
    """

    penalty: Penalty
    """Its `scale` carries each term's own strength. Its `strength` is their harmonic mean, by effective weights."""
    effective: Floats
    """Each term's effective number of weights."""
    dispersion: float
    """The noise's variance in a regression, and 1 in a classification."""
    start: Floats
    """Parameters near the minimum."""
    hessian: Hessian | None
    """What the search learned of the curvature, for the solver that finishes the fit."""
    least_cost: float | None
    """The cost at `start`, if that is the minimum itself, as it is where squared error was factored."""


def estimate_strengths(
    objective: Objective, priors: Sequence[Prior], n_rows: float, guess: Callable[[], Floats | None] = lambda: None
) -> Estimate:
    """The likeliest penalty for the objective's loss and rows. Its own penalty gives each feature's `scale`.

    The rows' summed weight counts as `n_rows` independent rows. They are read through the objective's `sums` and
    `curvature`, or its `covariance` for squared error. A regression's loss must be 0 where it fits perfectly, since
    it also measures the noise. `guess` may give parameters near the minimum, which spare the search its first fit.
    """
    terms = Priors.of(priors, objective.penalty.scale, objective.moments.variance)
    rows, share = _rows_to_judge_by(objective)
    space = _narrowed(rows, terms)
    if space is None:
        search = _Search(rows, terms, n_rows * share)
        start, hessian = search.run(guess)
    else:
        narrow = Objective(LocalParts(space.rows, 1), rows.loss, intercept=rows.intercept)
        search = _Search(narrow, space.priors, n_rows * share)
        start = space.widened(search.minimum())
        hessian = None
    strengths = share * search.strengths  # A prior is worth a fixed number of rows.
    effective = search.effective + 1e-12
    typical = float(effective.sum() / effective.dot(1 / (strengths * terms.sizes)))
    least_cost = search.least_cost if rows is objective else None
    return Estimate(terms.penalty(strengths, typical), search.effective, search.dispersion, start, hessian, least_cost)


def _rows_to_judge_by(objective: Objective) -> tuple[Objective, float]:
    """The objective on a sample, if the table is long or not in memory, and the sample's share of the weight."""
    parts = objective.parts
    count = _AMPLE_ROWS + _AMPLE_ROWS_A_WEIGHT * objective.loss.outputs * (parts.shape[1] + 1)
    if parts.shape[0] <= _SAMPLE_SHARE * count:
        count = parts.shape[0]
    if objective.suits_covariance or (parts.local and count == parts.shape[0]):
        return objective, 1.0
    sample = parts.sample(count if parts.local else min(count, rows_to_hold(parts)))
    if not sample.n_used():
        return objective, 1.0
    rows = objective.on(LocalParts(sample, getattr(parts, "n_jobs", None)), objective.penalty)
    return rows, sample.every_weight().sum() / objective.weight


def _narrowed(objective: Objective, priors: Priors) -> RowSpace | None:
    """The same problem in the space of the rows, if it is far narrower there, and narrow enough to factor."""
    whole = objective.parts.local
    width = objective.parts.shape[1]
    if whole is None or width <= max(_ALWAYS_FACTORED, 2 * whole.n_used()):
        return None
    narrow_width = width_in_row_space(priors, whole.n_used())
    if 2 * narrow_width > width or not _is_worth_factoring(objective, narrow_width, narrow_width**3):
        return None
    return RowSpace(whole, priors, objective.space.shift)


def _exact_posterior(objective: Objective, priors: Priors) -> Factored | Absorbed | None:
    """Squared error's, if the table is narrow enough to factor, or would be without its widest category."""
    if objective.suits_covariance:
        return Factored(objective, priors, objective.covariance)
    if not (objective.loss.is_quadratic and objective.parts.sparse):
        return None
    widths = np.bincount(priors.owners)
    width = len(priors.owners)
    n_others = width - int(widths.max())
    if not 0 < n_others <= _ALWAYS_FACTORED or width * n_others > _MOST_CROSSED_VALUES:
        return None
    return Absorbed.of(objective, priors, int(widths.argmax()))


def _is_worth_factoring(objective: Objective, width: int, cost: float) -> bool:
    return width <= _ALWAYS_FACTORED or cost <= _PASSES_A_FACTORING * pass_cost(objective)


class _Search:
    """The strengths so far, and what the last trial showed."""

    def __init__(self, objective: Objective, priors: Priors, n_rows: float) -> None:
        self._objective = objective
        self._priors = priors
        self._n_rows = n_rows
        loss = objective.loss
        # Scores of about this variance would be no surprise. A logarithm or a logit has no unit.
        self._usual = objective.target_variance if isinstance(loss.inverse_link, Identity) else 1.0
        self.dispersion = self._usual
        self._noise_a_loss = 2.0
        self._exact = _exact_posterior(objective, priors)
        self.strengths = np.full(len(priors.kinds), len(priors.kinds) ** 0.5 / n_rows)
        self.effective = np.zeros(len(priors.kinds))
        self._last = Posterior(self.effective, self.effective, 0.0)

    def run(self, guess: Callable[[], Floats | None] = lambda: None) -> tuple[Floats, Hessian | None]:
        """Settle the strengths. Give parameters near the minimum, and what was learned of the curvature there."""
        objective = self._objective
        priors = self._priors
        if self._exact:
            self._settle(self._exact, _SETTLED)
            return self._exact.parameters, None
        hessian = Hessian(self._penalised())
        width = len(priors.scale)
        is_one_wide_term = len(self.strengths) == 1 and width > _ALWAYS_FACTORED  # A probe tells that as well.
        if not is_one_wide_term and _is_worth_factoring(objective, width, refresh_cost(objective)):
            probed = Probed(objective, priors, hessian, self._settle_by_expansions(hessian, guess()))
            if len(probed.parameters) > 1 and self._may_be_timid:  # Their mean curvature overstates effective weights.
                self._step(probed(self.strengths))
        else:
            self._measure_noise(objective.first_guess())
            probed = Probed(objective, priors, hessian, objective.first_guess())
            self._settle(probed, _SETTLED_IF_PROBED)
        if self._may_be_timid and objective.parts.local:
            self._embolden(probed, objective.parts.local)
        return probed.parameters, hessian

    def minimum(self) -> Floats:
        """Settle the strengths, and finish the fit."""
        start, hessian = self.run()
        if self._exact:
            return start
        return quasi_newton(self._penalised(), start, ROUGH._replace(tol=TOL_AFTER_CHOICE), hessian).parameters

    @property
    def least_cost(self) -> float | None:
        """The cost at the minimum, if the search ends there."""
        if self._exact is None:
            return None
        return 2 * max(self._last.loss, 0) + float(self.strengths.dot(self._last.squares))

    @property
    def _may_be_timid(self) -> bool:
        """Whether it is a classifier whose penalty, about half its effective weights, matters beside its loss."""
        is_held_back = self.effective.sum() > _HELD_BACK * self._last.loss * self._n_rows
        return self._objective.loss.classifies and bool(is_held_back)

    def _embolden(self, probed: Probed, rows: Part) -> None:
        """Weaken all the strengths together, while rows that are left out would gain by it.

        Where classes are nearly separable, Laplace's approximation fails, and asks for far too strong a penalty.
        """
        best = left_out(rows, probed.parameters, self.effective.sum() / self._n_rows)
        for _ in range(_MOST_TRIALS):
            # On separated classes the loss falls for ever, but n rows cannot vouch for a gain under 1 / n.
            worthwhile = _WORTHWHILE * best.loss + 1 / self._n_rows
            if best.timidity <= worthwhile / 2:
                return
            start = probed.parameters
            effective = probed(self.strengths / _BOLDER).effective
            trial = left_out(rows, probed.parameters, effective.sum() / self._n_rows)
            if trial.loss >= best.loss - worthwhile / 2:
                probed.parameters = start
                return
            best = trial
            self.strengths = self.strengths / _BOLDER

    def _measure_noise(self, parameters: Floats) -> None:
        """The deviance of rare counts understates their noise, which Pearson's statistic does not."""
        objective = self._objective
        if isinstance(objective.loss, Deviance):
            loss = objective.sums(parameters).loss
            self._noise_a_loss = pearson(objective.parts, objective.loss, parameters) / loss if loss > 0 else 2.0

    def _penalised(self) -> Objective:
        return self._objective.with_penalty(self._priors.penalty(self.strengths))

    def _settle_by_expansions(self, hessian: Hessian, guess: Floats | None) -> Floats:
        """Fit, and settle the strengths on the quadratic that matches the loss there, until the weights stay put."""
        objective = self._objective
        parameters = objective.first_guess()
        sums = None if guess is None else objective.sums(guess)
        if guess is not None and sums and self._is_nearly_quadratic(sums):
            parameters = guess
        else:
            sums = None
        for _ in range(_MOST_EXPANSIONS):
            if sums is None:
                parameters = quasi_newton(self._penalised(), parameters, ROUGH, hessian).parameters
                sums = objective.sums(parameters)
            self._measure_noise(parameters)
            mean_curvature = sums.curvature / sums.weight / len(parameters)
            curvature = hessian.refresh(objective, parameters, sums.weight, mean_curvature)
            if curvature is None:
                break
            expanded = Expanded(objective, self._priors, parameters, sums, curvature)
            self._settle(expanded, _SETTLED)
            uncertainty = (self.effective.sum() + 1) * self.dispersion / self._n_rows
            # Several outputs share one curvature, so their step is only roughly Newton's.
            is_trusted = len(parameters) == 1 and self._is_nearly_quadratic(sums)
            if expanded.move <= (_TRUSTED_MOVE if is_trusted else _SMALL_MOVE) * uncertainty:
                return expanded.parameters
            sums = None
        return parameters

    def _is_nearly_quadratic(self, sums: LossSums) -> bool:
        return sums.curvature / sums.weight * self._n_rows >= _AMPLE_CURVATURE * sums.gradient.size

    def _settle(self, posterior_at: Callable[[Floats], Posterior], tol: float) -> None:
        """Repeat the update. Where it creeps, its steps are lengthened by Aitken's method (Irons and Tuck, 1969).

        The last trial is always at the strengths that are kept.
        """
        stride = 1.0
        step, longest = self._step(posterior_at(self.strengths))
        for _ in range(_MOST_TRIALS):
            if longest <= tol:
                return
            taken = stride * step
            if stride * longest > _LONGEST_STEP:
                taken = taken.clip(-_LONGEST_STEP, _LONGEST_STEP)
            self.strengths = self.strengths * np.exp(taken)
            last_step = step
            step, longest = self._step(posterior_at(self.strengths))
            change = last_step - step
            stride *= last_step.dot(change) / (change.dot(change) + 1e-300)
            stride = min(max(stride, 0.5), _MOST_ACCELERATION)

    def _step(self, posterior: Posterior) -> tuple[Floats, float]:
        """The change in each strength's logarithm that this posterior calls for, and the largest in size."""
        objective = self._objective
        self.effective = np.maximum(posterior.effective, 0)
        self._last = posterior
        if not objective.loss.classifies:
            n_left = max(self._n_rows - float(posterior.effective.sum()) - objective.intercept, 0.01)
            self.dispersion = max(self._noise_a_loss * posterior.loss * self._n_rows / n_left, 1e-30 * self._usual)
        per_row = self.dispersion / self._n_rows
        kinds = self._priors.kinds
        step = np.empty(len(kinds))
        room = np.zeros((len(kinds), 4))
        longest = step_strengths(
            kinds, posterior.squares, self.effective, self.strengths, per_row, self._usual, room, step
        )
        return step, longest
