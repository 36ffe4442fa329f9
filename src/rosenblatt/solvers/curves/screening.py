"""Which bends and pairs the residuals ask for. One pass over the rows tests them all, with no fit.

A term's evidence is what it would add to the log marginal likelihood, at the variance that suits it best.
"""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from rosenblatt.core.arrays import Floats
from rosenblatt.data.curves import Axis, Curves
from rosenblatt.data.parts import Part
from rosenblatt.kernels.curves import Shapes
from rosenblatt.solvers.curves import sums
from rosenblatt.solvers.curves.fitting import CurveFit
from rosenblatt.solvers.curves.knots import sums_at_knots, with_knots
from rosenblatt.solvers.curves.priors import ShapePriors, waves_of

_WAVES_TESTED = 6
_KNOTS_TESTED = 12
_SIGNALS = 4.0 ** np.arange(-1, 7)[:, np.newaxis, np.newaxis]
"""The variances that a test tries, as multiples of what the rows could just detect."""


def bend_evidence(axes: Sequence[Axis], sample: Part, gradients: Floats, n_outputs: int) -> dict[str, float]:
    """By name, the evidence that each of some numbers bends. `gradients` are a straight model's, as (outputs, rows).

    Their own squares measure the noise, so that a few rows far from the fit are not taken for a bend.
    """
    axes = [axis for axis in with_knots(axes, sample, _KNOTS_TESTED) if len(axis.knots) > 2]
    weighted = gradients * sample.every_weight()
    amounts = np.vstack([weighted, (weighted**2).sum(axis=0) / n_outputs])
    evidence = {}
    for axis, at_knots in zip(axes, sums_at_knots(axes, sample, amounts), strict=True):
        noise = at_knots[-1].sum()
        if np.count_nonzero(at_knots[-1] > 1e-12 * noise) > 2:
            waves = waves_of(replace(axis, shares=tuple(at_knots[-1] / noise)), without_line=True)
            squares = ((at_knots[:-1] @ waves.functions.T) ** 2).sum(axis=0) / noise
            evidence[axis.name] = float(_gains(squares, waves.variances, n_outputs).sum(axis=2).max())
    return evidence


def pair_evidence(
    fit: CurveFit, priors: ShapePriors, axes: Sequence[Axis], places: Sequence[int]
) -> tuple[Floats, Floats]:
    """For each two of the fit's axes at these places, the evidence for their pair and the variance that gives it."""
    curves = fit.design.curves
    waves = [priors.waves(place, axes[place]) for place in places]
    counts = [min(len(variances), _WAVES_TESTED) for _, variances in waves]
    functions = np.concatenate([start + np.arange(count) for (start, _), count in zip(waves, counts, strict=True)])
    shapes = Shapes(priors.functions(), np.repeat(places, counts), np.zeros_like(functions), functions)
    wiring = Curves.along(axes, curves.n_features).wiring
    gradients, curvatures = fit.rows.total(sums.sum_products, curves, fit.loss, fit.parameters(), shapes, wiring)
    total = fit.curvature.diagonal[0]
    squares = (gradients**2).sum(axis=0) / total / fit.dispersion
    gains = _gains(squares, curvatures / total, sums.free_outputs(fit.loss))
    starts = np.cumsum([0, *counts[:-1]])
    gains = np.add.reduceat(np.add.reduceat(gains, starts, axis=1), starts, axis=2)
    return gains.max(axis=0), _SIGNALS.ravel()[gains.argmax(axis=0)] * fit.dispersion / total


def _gains(squares: Floats, curvatures: Floats, n_outputs: int) -> Floats:
    """Each weight's part of the evidence at each of the `_SIGNALS`, from its squared gradient and its curvature."""
    signals = _SIGNALS * curvatures
    return np.asarray((_SIGNALS * squares / (1 + signals) - n_outputs * np.log1p(signals)) / 2)
