"""Squared error on one table: its least-squares answer, its stable rate, and descent at any rate."""

from functools import cached_property
from typing import Literal

import numpy as np

from rosenblatt.arrays import Floats
from rosenblatt.data.parts import Part, Parts
from rosenblatt.data.scaling import ColumnMoments, column_moments, standard_scaling
from rosenblatt.history import Recorder, StopReason
from rosenblatt.kernels.gradient import descend_matrix
from rosenblatt.solvers.curvature import stable_rate, steepest_curvature
from rosenblatt.solvers.descent import Descent, descend, diverged, out_of_iterations, stepwise
from rosenblatt.solvers.factor import factor_of
from rosenblatt.solvers.gradients import loss_and_gradient
from rosenblatt.system.progress import Advance, no_progress

Verdict = Literal["slow", "converges", "oscillates", "diverges"]

DEFAULT_TOL = 1e-12

# Past this share of the stable limit, each step overshoots by more than half of the way that it had to go.
_OSCILLATES_FROM = 0.75


class SquaredError:
    """Works from the table's `factor` if it is narrow enough to have one, and from its rows if not."""

    def __init__(self, parts: Parts, *, intercept: bool = True) -> None:
        self.parts, self.intercept = parts, intercept
        self.factor = factor_of(parts)
        self.weight = self.factor.weight if self.factor else self.moments.weight
        self._movable = np.append(np.ones(parts.shape[1]), intercept)

    @cached_property
    def moments(self) -> ColumnMoments:
        return column_moments(self.parts)

    @cached_property
    def stable_limit(self) -> float:
        if not self.factor:
            return stable_rate(steepest_curvature(self.parts, intercept=self.intercept))
        return stable_rate(self.weight * float(np.linalg.norm(self.factor.system()[0] * self._movable, 2)) ** 2)

    @cached_property
    def least_squares(self) -> Descent:
        return self.solve(np.zeros((1, len(self._movable))), 10_000, DEFAULT_TOL, no_progress)

    @cached_property
    def lowest_cost(self) -> float:
        return self.cost(self.least_squares.parameters)

    def cost(self, parameters: Floats) -> float:
        """The weighted mean squared error."""
        with np.errstate(invalid="ignore", over="ignore"):
            if self.factor:
                return self.factor.cost(parameters)
            return loss_and_gradient(self.parts, parameters)[0] / self.weight

    def solve(self, start: Floats, max_iter: int, tol: float | None, advance: Advance) -> Descent:
        """Descend to least squares with no rate. Preconditioned by the factor, that takes one step."""
        if not self.factor:
            return self._conjugate_gradients(start * self._movable, max_iter, tol or 0, advance)
        recorder, answer = Recorder("costs", start.shape), self.factor.solve(intercept=self.intercept)
        for parameters in (start, answer)[:max_iter]:
            recorder.add(self.cost(parameters), parameters)
        return Descent(answer, "converged", recorder.history())

    def descend(self, rate: float, start: Floats, max_iter: int, tol: float | None, advance: Advance) -> Descent:
        """The lesson's descent. A rate past the limit counts as diverged even if the run ends before it shows."""
        rates = rate * self._movable
        if self.factor:
            system = *self.factor.system(), rates * self.weight

            def steps(path: Floats, costs: Floats) -> None:
                descend_matrix(*system, path.reshape(len(path), -1), costs)

            run = descend(steps, system[0].size, start, max_iter, tol, advance)
        else:
            by_rows = stepwise(lambda now: self._step(now, rates))
            run = descend(by_rows, self.parts.shape[0] * self.parts.shape[1], start, max_iter, tol, advance)
        if run.stop_reason == "diverged" or (self._is_unstable(rate) and not self._has_arrived(run)):
            return diverged(run, rate, self.stable_limit)
        if run.stop_reason == "max_iter" and not (tol is None and self.factor and self._has_arrived(run)):
            return run._replace(complaint=out_of_iterations(max_iter))
        if self.factor and not self._has_arrived(run):
            return run._replace(
                complaint=f"The cost changed by less than tol={tol:g}, but it is {self.cost(run.parameters):.6g} "
                f"and least squares reaches {self.lowest_cost:.6g}. Lower tol, or use a rate nearer to half of "
                f"the stable limit, {self.stable_limit:.4g}."
            )
        return run

    def _is_unstable(self, rate: float) -> bool:
        if not self.factor:  # The trace bounds the largest eigenvalue, and costs no further pass.
            trace = self.weight * (1 + np.sum(self.moments.variance + self.moments.mean**2))
            if rate < stable_rate(float(trace)):
                return False
        return rate > self.stable_limit * (1 + 1e-12)

    def verdict(self, rate: float, run: Descent) -> Verdict:
        """What a run at this rate shows, judged against least squares."""
        if run.stop_reason == "diverged":
            return "diverges"
        if rate >= _OSCILLATES_FROM * self.stable_limit:
            return "oscillates"
        return "converges" if self._has_arrived(run) else "slow"

    def _has_arrived(self, run: Descent) -> bool:
        """Within 1% of the least-squares cost, or within 0.001 of its R squared."""
        slack = max(0.01 * self.lowest_cost, 1e-3 * self._target_variance)
        return self.cost(run.parameters) <= self.lowest_cost + slack

    @cached_property
    def _target_variance(self) -> float:
        """The mean square instead, or 1, where the target is constant."""
        if self.factor:
            mean, variance = float(self.factor.mean[-1]), float(np.sum(self.factor.root[:, -1] ** 2))
        else:
            mean = sum(self.parts.map(_target_sum, 0.0, 1)) / self.weight
            variance = sum(self.parts.map(_target_sum, mean, 2)) / self.weight
        return float(variance or mean**2 or 1)

    def _step(self, parameters: Floats, rates: Floats) -> tuple[float, Floats]:
        loss, gradient = loss_and_gradient(self.parts, parameters)
        return loss / self.weight, rates * gradient

    def _conjugate_gradients(self, start: Floats, max_iter: int, tol: float, advance: Advance) -> Descent:
        """On centred columns. They are scaled too, unless they outnumber the rows: that keeps the weights short."""
        scaling = standard_scaling(self.moments, self.intercept)
        gain = scaling.gain
        if self.moments.n_rows <= len(gain) and gain.any():
            gain = (gain > 0) / scaling.variance[gain > 0].mean()

        def downhill(gradient: Floats) -> tuple[Floats, float]:
            centred, constant = (gradient[0, :-1] - scaling.shift * gradient[0, -1], gradient[0, -1] * self.intercept)
            step = gain * centred
            return -np.append(step, constant - scaling.shift @ step)[np.newaxis], step @ centred + constant**2

        recorder, now = Recorder("costs", start.shape), start
        loss, gradient = loss_and_gradient(self.parts, now)
        direction, slope = downhill(gradient)
        flat = max(tol, 1e-15) ** 2 * self.weight**2 * self._target_variance
        reason: StopReason = "max_iter"
        for _ in range(max_iter):
            recorder.add(max(loss, 0) / self.weight, now)
            advance(1)
            bend, change = loss_and_gradient(self.parts, direction, zero_targets=True) if slope > flat else (0, now)
            if bend:
                length = slope / bend
                now, gradient, loss = (now + length * direction, gradient + length * change, loss - length * slope)
                steepest, new_slope = downhill(gradient)
                direction, slope = steepest + new_slope / slope * direction, new_slope
            if not bend or slope <= flat:
                reason = "converged"
                break
        return Descent(now, reason, recorder.history(), out_of_iterations(max_iter) * (reason == "max_iter"))


def _target_sum(part: Part, centre: float, power: int) -> float:
    values = (part.y - centre) ** power
    return float(values @ part.weight if len(part.weight) else values.sum())
