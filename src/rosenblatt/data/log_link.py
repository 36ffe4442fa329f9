"""Rows for a loss with a log link: the targets that it takes, and their exposures, whose log is the first feature."""

from functools import partial
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Floats, read_only
from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import option
from rosenblatt.data.checks import check_some_weight
from rosenblatt.data.parts import Part, Parts
from rosenblatt.kernels.losses import Deviance
from rosenblatt.kernels.rows import as_dense, as_matrix, as_rows


def check_targets(parts: Parts, loss: Deviance) -> None:
    """Raise unless the loss takes every target."""
    least = min(parts.map(_least_target))
    if loss.takes(least):
        return
    wanted = "of 0 or more" if loss.takes_zero else "above 0"
    other = "poisson" if least == 0 else "squared_error"
    raise DataError(
        f"{option('loss', type(loss).__name__.lower())} needs targets {wanted}, but one is {least:g}. "
        f"Leave such rows out, or use {option('loss', other)}."
    )


def exposures_in(features: Any) -> Floats:
    """Each row's exposure, from the features of a model that has one."""
    return np.asarray(np.exp(as_dense(features[:, [0]])[:, 0], dtype=np.float64))


def rates_of(targets: Floats, exposures: Floats) -> Floats:
    """The targets per unit of exposure, and 0 where there is no exposure."""
    return np.asarray(np.divide(targets, exposures, out=np.zeros(len(exposures)), where=exposures > 0))


def per_unit_of_exposure(parts: Parts, loss: Deviance) -> Parts:
    """The same problem with no exposure, so that no solver need know of it.

    The targets become rates, and the rows get the weights that leave the loss as it was. The first feature becomes 0.
    """
    rates = parts.apply(partial(_per_unit, loss))
    check_some_weight(sum(rates.map(Part.n_used)))
    return rates


def _least_target(part: Part) -> float:
    targets = part.y[part.weight > 0] if part.weighted else part.y
    return float(targets.min(initial=np.inf))


def _per_unit(loss: Deviance, part: Part) -> Part:
    features = as_matrix(part.X).copy()
    exposures = exposures_in(features)
    weights = part.every_weight()
    impossible = (exposures == 0) & (part.y > 0) & (weights > 0)
    if impossible.any():
        raise DataError(
            f"A row has a target of {part.y[impossible][0]:g} and an exposure of 0, for which the prediction is "
            "always 0. Mend the exposure, or leave such rows out."
        )
    if isinstance(features, np.ndarray):
        features[:, 0] = 0
    else:
        features.data[features.indices == 0] = 0
    rates = rates_of(part.y, exposures)
    return Part(as_rows(features), read_only(rates), read_only(weights * loss.exposure_weights(exposures)))
