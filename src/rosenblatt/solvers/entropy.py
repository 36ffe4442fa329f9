"""Cross-entropy on one table: its minimum under an L2 penalty, and descent at a fixed rate."""

from functools import cached_property

import numpy as np

from rosenblatt.arrays import Floats, read_only
from rosenblatt.data.parts import LocalParts, Part, Parts
from rosenblatt.data.scaling import column_moments
from rosenblatt.history import Recorder, StopReason
from rosenblatt.kernels.rows import Csr, as_rows
from rosenblatt.neuron import probabilities
from rosenblatt.solvers.curvature import stable_rate, steepest_curvature
from rosenblatt.solvers.descent import Descent, descend, diverged, out_of_iterations, stepwise
from rosenblatt.solvers.gradients import centred_blocks, loss_and_gradient
from rosenblatt.system.progress import Advance

# Newton's method pays while its matrix is small. On a long table it runs on a sample, to start L-BFGS off.
_MOST_NEWTON_PARAMETERS, _MOST_SAMPLED_PARAMETERS = 70, 200
_SAMPLE_WORK, _SAMPLE_ROWS_A_PARAMETER, _MOST_SAMPLE_ROWS = 10**7, 20, 20_000


class CrossEntropy:
    """The cost is (summed loss + |w * spread|^2 / 2C) / summed weight. Solvers work on standardised weights."""

    def __init__(self, parts: Parts, outputs: int, C: float, *, standardize: bool, intercept: bool) -> None:
        self.parts, self.outputs, self.intercept = parts, outputs, intercept
        self.moments = moments = column_moments(parts)
        self._shift = moments.mean * intercept
        variance = np.where(moments.variance > 0, moments.variance, (moments.mean - self._shift) ** 2)
        self._penalty = np.append(variance if standardize else np.ones(len(variance)), 0) / C
        # Rare columns owe most of their curvature to the penalty, so that counts toward their scale.
        spread = np.sqrt(variance + (moments.mean - self._shift) ** 2 + 4 * self._penalty[:-1] / moments.weight)
        self._scale = np.append(np.divide(1, spread, out=np.zeros(len(spread)), where=variance > 0), intercept)

    @cached_property
    def safe_rate(self) -> float:
        """The sigmoid's slope is at most 1/4, and softmax's 1/2."""
        curvature = steepest_curvature(self.parts, intercept=self.intercept) / (4 if self.outputs == 1 else 2)
        return stable_rate(curvature + self._penalty.max())

    def cost(self, parameters: Floats) -> float:
        return self._cost_and_gradient(parameters, self.parts, self.moments.weight)[0]

    def descend(self, rate: float, start: Floats, max_iter: int, tol: float | None, advance: Advance) -> Descent:
        """Plain descent. Too high a rate overflows nothing here: the cost leaps about above where it began."""
        weight = self.moments.weight
        rates = rate * weight * np.append(np.ones(len(self._shift)), self.intercept)

        def cost_and_step(parameters: Floats) -> tuple[float, Floats]:
            cost, gradient = self._cost_and_gradient(parameters, self.parts, weight)
            return cost, rates * gradient

        run = descend(stepwise(cost_and_step), self.parts.shape[0] * start.size, start, max_iter, tol, advance)
        costs = np.append(np.asarray(run.history.costs), self.cost(run.parameters))
        late = costs[-1:] if run.stop_reason == "converged" else costs[-(2 + len(costs) // 4) :]
        if run.stop_reason == "diverged" or (late.max() > costs[0] * (1 + 1e-9) and rate > self.safe_rate):
            return diverged(run, rate, self.safe_rate)
        return run._replace(complaint=out_of_iterations(max_iter) * (run.stop_reason == "max_iter"))

    def solve(self, start: Floats, max_iter: int, tol: float | None, advance: Advance) -> Descent:
        """Go to the minimum, until the gradient on standardised columns is within `tol` of zero."""
        recorder, tol = Recorder("costs", start.shape), tol or 0.0
        start = start * np.append(np.ones(len(self._shift)), self.intercept)
        sample = self._sample(start.size) if start.size <= _MOST_SAMPLED_PARAMETERS else None
        if sample is None and start.size > _MOST_NEWTON_PARAMETERS:
            now, done = self._quasi_newton(start, None, max_iter, tol, recorder, advance)
        elif sample is None:
            now, done, _ = self._newton(self.parts, self.moments.weight, start, max_iter, tol, recorder, advance)
        else:
            unseen = Recorder("costs", start.shape)
            now, _, root = self._newton(*sample, start, 20, 1e-2, unseen, advance)
            now, done = self._quasi_newton(now, root, max_iter, tol, recorder, advance)
        reason: StopReason = "converged" if done else "max_iter" if len(recorder.values) >= max_iter else "stalled"
        complaints = {"max_iter": out_of_iterations(max_iter), "stalled": "Rounding stopped training short of tol."}
        return Descent(now, reason, recorder.history(), complaints.get(reason, ""))

    def _cost_and_gradient(self, parameters: Floats, parts: Parts, weight: float) -> tuple[float, Floats]:
        loss, gradient = loss_and_gradient(parts, parameters)
        pull = self._penalty * parameters / self.moments.weight
        return loss / weight + float(np.vdot(pull, parameters)) / 2, gradient / weight + pull

    def _standardised(self, gradient: Floats) -> Floats:
        gradient[:, :-1] -= self._shift * gradient[:, -1:]
        return np.ravel(gradient * self._scale)

    def _in_input_units(self, step: Floats) -> Floats:
        step = step.reshape(self.outputs, -1) * self._scale
        step[:, -1] -= step[:, :-1] @ self._shift
        return np.asarray(step)

    def _sample(self, size: int) -> tuple[Parts, float] | None:
        """Some rows of a long table in memory, and their summed weight."""
        whole = self.parts.local
        count = min(_MOST_SAMPLE_ROWS, max(_SAMPLE_WORK // size**2, _SAMPLE_ROWS_A_PARAMETER * size))
        if whole is None or self.moments.n_rows < 5 * count:
            return None
        some = np.sort(np.random.default_rng(0).integers(self.moments.n_rows, size=count))
        some = np.flatnonzero(whole.weight)[some] if len(whole.weight) else some
        rows = as_rows((whole.X.to_scipy() if isinstance(whole.X, Csr) else whole.X)[some])
        weights = read_only(whole.weight[some]) if len(whole.weight) else whole.weight
        return LocalParts(Part(rows, read_only(whole.y[some]), weights), 1), float(weights.sum()) or len(some)

    def _newton(
        self, parts: Parts, weight: float, now: Floats, max_iter: int, tol: float, recorder: Recorder, advance: Advance
    ) -> tuple[Floats, bool, Floats]:
        """Gives the parameters, whether they converged, and a root of the last inverse Hessian."""
        cost, gradient = self._cost_and_gradient(now, parts, weight)
        slope, scale = self._standardised(gradient), np.tile(self._scale, self.outputs)
        ridge = np.diag(np.tile(self._penalty, self.outputs) * scale**2 / self.moments.weight)
        for _ in range(max_iter):
            recorder.add(cost, now)
            advance(1)
            hessian = sum(parts.map(_part_hessian, now, self._shift)) * np.outer(scale, scale) / weight + ridge
            root = _inverse_root(hessian)
            step = root @ (slope @ root)
            gain, length = step @ slope, 1 / max(1, np.abs(step).max() / 20)
            while True:
                trial = now - length * self._in_input_units(step)
                new_cost, gradient = self._cost_and_gradient(trial, parts, weight)
                if new_cost <= cost - 1e-4 * length * gain:
                    break
                if not (length := length / 4) * gain > 1e-15 * cost:
                    return now, _is_flat(slope, tol), root
            now, cost, slope = trial, new_cost, self._standardised(gradient)
            if np.abs(slope).max() <= tol:
                return now, True, root
        return now, False, root

    def _quasi_newton(
        self, start: Floats, root: Floats | None, max_iter: int, tol: float, recorder: Recorder, advance: Advance
    ) -> tuple[Floats, bool]:
        """SciPy's L-BFGS, in coordinates in which the Hessian is near the identity if `root` is known."""
        from scipy.optimize import minimize

        def parameters(point: Floats) -> Floats:
            return start + self._in_input_units(point if root is None else root @ point)

        def evaluate(point: Floats) -> tuple[float, Floats]:
            now = parameters(point)
            cost, gradient = self._cost_and_gradient(now, self.parts, self.moments.weight)
            if not recorder.values:
                recorder.add(cost, now)
            slope = self._standardised(gradient)
            return cost, slope if root is None else slope @ root

        def record(intermediate_result: dict[str, Floats]) -> None:
            advance(1)
            if len(recorder.values) < max_iter:
                recorder.add(float(intermediate_result["fun"]), parameters(intermediate_result["x"]))

        # Unbounded, L-BFGS-B's first step has length 1 whatever the gradient. With bounds it is the gradient.
        bounds = None if root is None else [(-1e9, 1e9)] * start.size
        options = {"maxiter": max_iter, "maxfun": 50 * max_iter, "gtol": tol, "ftol": 1e-15, "maxcor": 15}
        result = minimize(
            evaluate, np.zeros(start.size), jac=True, method="L-BFGS-B", bounds=bounds, callback=record, options=options
        )
        flat = np.abs(result.jac).max() <= tol if result.nit >= max_iter else _is_flat(result.jac, tol)
        return parameters(result.x), bool(flat)


def _is_flat(slope: Floats, tol: float) -> bool:
    """Whether a solver that rounding has stopped is as good as there."""
    return bool(np.abs(slope).max() <= max(tol, 1e-4))


def _inverse_root(hessian: Floats) -> Floats:
    """Softmax's biases, and collinear columns with no penalty, leave flat directions, which get no step."""
    values, vectors = np.linalg.eigh(hessian)
    return np.asarray(vectors / np.sqrt(np.where(values > 1e-13 * values[-1] + 1e-300, values, np.inf)))


def _part_hessian(part: Part, parameters: Floats, shift: Floats) -> Floats:
    """The summed loss's second derivatives, with respect to weights on centred columns."""
    outputs, size = parameters.shape
    centred = np.column_stack([parameters[:, :-1], parameters[:, -1] + parameters[:, :-1] @ shift])
    hessian = np.zeros((outputs * size, outputs * size))
    for block in centred_blocks(part, np.append(shift, [0, 0])):
        rows, roots = block[:, :size], block[:, size - 1 : size]
        shares = probabilities(rows @ centred.T / np.where(roots > 0, roots, 1))
        if outputs == 1:
            rows = rows * np.sqrt(shares[:, :1] * shares[:, 1:])
            hessian += rows.T @ rows
            continue
        by_class = (shares[:, :, np.newaxis] * rows[:, np.newaxis]).reshape(len(rows), -1)
        hessian -= by_class.T @ by_class
        for first in range(0, len(hessian), size):
            hessian[first : first + size, first : first + size] += rows.T @ by_class[:, first : first + size]
    return hessian
