"""Each term's strength by marginal likelihood: the strengths under which the targets are likeliest.

No rows are held out. Fit the weights, ask how large they came out and how many of them the rows decided, set each
strength from that, and repeat (MacKay, 1992).
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.core.links import Identity
from rosenblatt.data.parts import LocalParts, Part
from rosenblatt.kernels.losses import Deviance
from rosenblatt.solvers.hessian import Hessian, pass_cost, refresh_cost
from rosenblatt.solvers.information import pearson
from rosenblatt.solvers.objective import Objective
from rosenblatt.solvers.penalty import Penalty
from rosenblatt.solvers.quasi_newton import quasi_newton
from rosenblatt.solvers.terms.left_out import left_out
from rosenblatt.solvers.terms.posteriors import ROUGH, Factored, Posterior, Probed, free_outputs
from rosenblatt.solvers.terms.priors import Prior, Priors
from rosenblatt.solvers.terms.row_space import in_row_space, width_in_row_space
from rosenblatt.solvers.tuning import rows_to_hold

# The search ends when no strength's logarithm would move by more than this.
_SETTLED = 0.05
_SETTLED_IF_PROBED = 0.15
_MOST_TRIALS = 30
_MOST_EXPANSIONS = 8
_LONGEST_STEP = np.log(30)
_MOST_ACCELERATION = 4
_WEAKEST = 1e-11  # A weaker penalty would be lost in the Hessian's rounding.

# The weights have settled when they move by less than this share of their own uncertainty, both squared.
_SMALL_MOVE = 0.05

# A classifier's strengths are divided by this while that would save this share of the loss on rows left out.
_BOLDER = 3
_WORTHWHILE = 1e-3
_HELD_BACK = _WORTHWHILE**0.5  # What there is to save goes as the square of the penalty's share.

# A table is factored if it is this narrow, or if one factoring costs no more than so many passes over its rows.
_ALWAYS_FACTORED = 300
_PASSES_A_FACTORING = 16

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


def estimate_strengths(objective: Objective, priors: Sequence[Prior], n_rows: float) -> Estimate:
    """The likeliest penalty for the objective's loss and rows. Its own penalty gives each feature's `scale`.

    The rows' summed weight counts as `n_rows` independent rows. They are read through the objective's `sums` and
    `curvature`, or its `covariance` for squared error. A regression's loss must be 0 where it fits perfectly, since
    it also measures the noise.
    """
    terms = Priors.of(priors, objective.penalty.scale, objective.moments.variance)
    rows, share = _rows_to_judge_by(objective)
    narrowed = _narrowed(rows, terms)
    search = _Search(*(narrowed or (rows, terms)), n_rows * share)
    start, hessian = search.run()
    if narrowed:
        start = objective.zeros()
        hessian = None
    strengths = share * search.strengths  # A prior is worth a fixed number of rows.
    effective = search.effective + 1e-12
    typical = float(effective.sum() / (effective / (strengths * terms.sizes)).sum())
    penalty = replace(terms.penalty(strengths / typical), strength=typical)
    return Estimate(penalty, search.effective, search.dispersion, start, hessian)


def _rows_to_judge_by(objective: Objective) -> tuple[Objective, float]:
    """The objective on a sample, if the table is long or not in memory, and the sample's share of the weight."""
    parts = objective.parts
    count = _AMPLE_ROWS + _AMPLE_ROWS_A_WEIGHT * objective.zeros().size
    if parts.shape[0] <= _SAMPLE_SHARE * count:
        count = parts.shape[0]
    if objective.suits_covariance or (parts.local and count == parts.shape[0]):
        return objective, 1.0
    sample = parts.sample(count if parts.local else min(count, rows_to_hold(parts)))
    if not sample.n_used():
        return objective, 1.0
    rows = objective.on(LocalParts(sample, getattr(parts, "n_jobs", None)), objective.penalty)
    return rows, sample.every_weight().sum() / objective.weight


def _narrowed(objective: Objective, priors: Priors) -> tuple[Objective, Priors] | None:
    """The same problem in the space of the rows, if it is far narrower there, and narrow enough to factor."""
    whole = objective.parts.local
    width = objective.parts.shape[1]
    if whole is None or width <= max(_ALWAYS_FACTORED, 2 * whole.n_used()):
        return None
    narrow_width = width_in_row_space(priors, whole.n_used())
    if 2 * narrow_width > width or not _is_worth_factoring(objective, narrow_width, narrow_width**3):
        return None
    rows, priors = in_row_space(whole.at(whole.used_rows()), priors, objective.space.shift)
    return Objective(LocalParts(rows, 1), objective.loss, priors.unit, intercept=objective.intercept), priors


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
        self.strengths = np.full(len(priors.kinds), np.sqrt(len(priors.kinds)) / n_rows)
        self.effective = np.zeros(len(priors.kinds))
        self._loss = 0.0

    def run(self) -> tuple[Floats, Hessian | None]:
        """Settle the strengths. Give parameters near the minimum, and what was learned of the curvature there."""
        objective = self._objective
        scale = self._priors.unit.scale
        if objective.suits_covariance:
            self._settle(Factored(objective, scale, objective.covariance), _SETTLED)
            return objective.zeros(), None
        hessian = Hessian(self._penalised())
        is_one_wide_term = len(self.strengths) == 1 and len(scale) > _ALWAYS_FACTORED  # A probe tells that as well.
        if not is_one_wide_term and _is_worth_factoring(objective, len(scale), refresh_cost(objective)):
            probed = Probed(objective, hessian, self._settle_by_expansions(hessian))
            if len(probed.parameters) > 1 and self._may_be_timid:  # Their mean curvature overstates effective weights.
                self._updated(probed(self._priors.penalty(self.strengths)))
        else:
            self._measure_noise(objective.first_guess())
            probed = Probed(objective, hessian, objective.first_guess())
            self._settle(probed, _SETTLED_IF_PROBED)
        if self._may_be_timid and objective.parts.local:
            self._embolden(probed, objective.parts.local)
        return probed.parameters, hessian

    @property
    def _may_be_timid(self) -> bool:
        """Whether it is a classifier whose penalty, about half its effective weights, matters beside its loss."""
        is_held_back = self.effective.sum() > _HELD_BACK * self._loss * self._n_rows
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
            effective = probed(self._priors.penalty(self.strengths / _BOLDER)).effective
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

    def _settle_by_expansions(self, hessian: Hessian) -> Floats:
        """Fit, and settle the strengths on the quadratic that matches the loss there, until the weights stay put."""
        objective = self._objective
        parameters = objective.first_guess()
        for _ in range(_MOST_EXPANSIONS):
            parameters = quasi_newton(self._penalised(), parameters, ROUGH, hessian).parameters
            self._measure_noise(parameters)
            sums = objective.sums(parameters)
            mean_curvature = sums.curvature / sums.weight / len(parameters)
            curvature = hessian.refresh(objective, parameters, sums.weight, mean_curvature)
            if curvature is None:
                break
            factored = Factored.around(objective, self._priors.unit.scale, parameters, sums, curvature)
            weights = self._settle(factored, _SETTLED).weights
            uncertainty = (self.effective.sum() + 1) * self.dispersion / self._n_rows
            if factored.distance(weights, parameters[:, :-1]) <= _SMALL_MOVE * uncertainty:
                break
        return parameters

    def _settle(self, posterior_at: Callable[[Penalty], Posterior], tol: float) -> Posterior:
        """Repeat the update. Where it creeps, its steps are lengthened by Aitken's method (Irons and Tuck, 1969)."""
        stride = 1.0
        last_step = None
        for _ in range(_MOST_TRIALS):
            posterior = posterior_at(self._priors.penalty(self.strengths))
            step = np.log(self._updated(posterior) / self.strengths)
            if np.abs(step).max() <= tol:
                break
            if last_step is not None:
                change = last_step - step
                stride = min(max(stride * (last_step @ change) / (change @ change + 1e-300), 0.5), _MOST_ACCELERATION)
            self.strengths = self.strengths * np.exp(np.clip(stride * step, -_LONGEST_STEP, _LONGEST_STEP))
            last_step = step
        return posterior

    def _updated(self, posterior: Posterior) -> Floats:
        """The strengths that this posterior calls for."""
        objective = self._objective
        priors = self._priors
        effective = priors.by_term(posterior.effective)
        self.effective = np.maximum(effective, 0)
        self._loss = posterior.loss
        if not objective.loss.classifies:
            n_left = max(self._n_rows - effective.sum() - objective.intercept, 0.01)
            self.dispersion = max(self._noise_a_loss * posterior.loss * self._n_rows / n_left, 1e-30 * self._usual)
        per_row = self.dispersion / self._n_rows
        weights = np.append(posterior.weights, np.zeros((len(posterior.weights), 1)), axis=1)
        squares = priors.by_term((weights * priors.unit.l2_gradient(weights)).sum(axis=0)[:-1])
        penalised = np.maximum(effective - free_outputs(objective) * priors.n_free, 0)
        variances = priors.likeliest_variances(squares, penalised, per_row / self.strengths, self._usual)
        return np.asarray(np.maximum(per_row / variances, _WEAKEST))
