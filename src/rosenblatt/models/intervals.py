"""What a fit keeps so that its effects have intervals: a standard error for each, and nothing of any row.

Few fits are asked for intervals, so `plan_intervals` puts off the work wherever it can.
"""

import math
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import msgspec
import numpy as np

from rosenblatt.core.arrays import Floats, Integers, read_only
from rosenblatt.core.wording import counted
from rosenblatt.data.checks import check_length
from rosenblatt.data.inputs import TrainingData
from rosenblatt.data.lazy import computed
from rosenblatt.data.moments import part_moments
from rosenblatt.data.parts import LocalParts, Part, Parts
from rosenblatt.kernels.losses import Loss, Poisson
from rosenblatt.kernels.rows import stored_values
from rosenblatt.model_selection.splits import as_cells, group_numbers
from rosenblatt.models.terms import counted_rows
from rosenblatt.preprocessing.contrasts import Contrast, contrasts
from rosenblatt.preprocessing.encoding import Encoding
from rosenblatt.solvers.covariance import Covariance
from rosenblatt.solvers.information import information, pearson, scatter, second_moments, telling_rows
from rosenblatt.solvers.loss_sums import row_curvatures
from rosenblatt.solvers.objective import Objective
from rosenblatt.solvers.runs import Descent
from rosenblatt.solvers.uncertainty import Evidence, uncertainty

_MOST_PARAMETERS = 2048  # The work grows with their cube.
_MOST_HELD_VALUES = 2**19  # A table this small is copied, and summed when intervals are asked for.

# A larger table is judged by a sample, which gives a standard error to within a few percent.
_FEWEST_SAMPLE_ROWS = 8192
_WIDEST_SAMPLE = 256
_MOST_SAMPLE_VALUES = _FEWEST_SAMPLE_ROWS * _WIDEST_SAMPLE
_ENTRIES_A_COLUMN = 1500  # So many that are not zero tell a column's variance to within three percent or so.
_MOST_VARIANCE_ERROR = 0.1  # A sample that has a column's variance further off has missed its rare values.
_FEWEST_TELLING_ROWS = 2000  # With a rare class or a sharp boundary, few rows hold all the curvature.

# The intervals' own penalty expects a level, or a standard deviation of a number, to move the score this far at most.
# That is in log-odds, or in standard deviations of the noise. It keeps them finite where the rows say nothing.
_LARGE_EFFECT = 5

ONLY_SCORED = "the model was fitted only to be scored"
_TOO_WIDE = "the model has too many weights"


class Intervals(msgspec.Struct, frozen=True, omit_defaults=True):
    """Each effect's standard error and degrees of freedom, as (outputs, effects), or else why there are none."""

    checksum: int
    """That of the parameters. Once those have changed, the errors are not theirs."""
    errors: np.ndarray | None = None
    degrees: np.ndarray | None = None
    deviations: np.ndarray | None = None
    """Each feature's standard deviation, by which a picture makes effects comparable."""
    centres: np.ndarray | None = None
    """What the intervals lie around, where a penalty has pulled the effects away from that."""
    n_groups: int = 0
    why_none: str = ""

    @property
    def note(self) -> str:
        """What a reader should know of them, if anything."""
        if self.why_none:
            return f"No intervals, since {self.why_none}."
        return f"The intervals allow for {counted(self.n_groups, 'group')}." if self.n_groups else ""

    def check(self, n_outputs: int, encoding: Encoding | None, n_features: int) -> None:
        """Raise ValueError unless these, which come from a file, suit such a model."""
        if self.deviations is not None and self.deviations.shape != (n_features,):
            raise ValueError("its intervals do not match its features")
        if self.errors is None and self.degrees is None:
            return
        n_effects = sum(len(contrast.values) for contrast in contrasts(encoding, np.zeros(n_features)))
        for values in (self.errors, self.degrees):
            if values is None or values.shape != (n_outputs, n_effects) or (values < 0).any():
                raise ValueError("its intervals do not match its terms")
        if self.centres is not None and self.centres.shape != (n_outputs, n_effects):
            raise ValueError("its intervals do not match its terms")


Planned = Intervals | Callable[[], Intervals]


def checksum(parameters: Floats) -> int:
    """A number that changes with the parameters."""
    return zlib.crc32((parameters + 0.0).astype("<f8").tobytes())  # Adding 0 turns -0 into 0.


def no_intervals(parameters: Floats, why: str) -> Intervals:
    """`why` ends the sentence "No intervals, since"."""
    return Intervals(checksum(parameters), why_none=why)


def numbered_groups(groups: Any, n_rows: int) -> Integers | None:
    """Each row's group, from 0 up. Dask's labels are brought into memory."""
    if groups is None:
        return None
    numbers = group_numbers(as_cells(computed(groups), "groups"))
    check_length("groups", numbers, n_rows)
    return numbers


class _Fit(NamedTuple):
    """All that the intervals need, but for the rows."""

    loss: Loss
    parameters: Floats
    checksum: int
    precision: Floats
    usual_weight: float
    intercept: bool
    encoding: Encoding | None
    means: Floats
    variances: Floats
    n_rows: float
    weights_are_counts: bool
    estimates_noise: bool
    least_dispersion: float

    @property
    def centre(self) -> Floats:
        return self.means if self.intercept else np.zeros(len(self.means))


def plan_intervals(
    data: TrainingData,
    objective: Objective,
    minimum: Floats,
    run: Descent,
    groups: Integers | None,
    *,
    weighted: bool,
    textbook: bool,
) -> Planned:
    """The intervals of a fit that sought the objective's minimum, or a function that works them out later.

    The `run` has the model's parameters, which may differ from the `minimum` in what they give an unseen level.
    The user may have `weighted` the rows, or asked for the `textbook` model by turning the penalty off.
    """
    if why := _why_none(data, objective, run):
        return no_intervals(run.parameters, why)
    fit = _describe(data, objective, minimum, run, weighted=weighted, textbook=textbook)
    if objective.loss.is_quadratic and groups is None and fit.weights_are_counts:
        if objective.factor:
            factor = objective.factor
            return lambda: _from_covariance(fit, factor.covariance(), factor.cost(fit.parameters))
        if covariance := objective.known_covariance:
            return partial(_from_covariance, fit, covariance, covariance.squared_error(fit.parameters))
    parts = objective.parts
    if parts.local and _is_small(parts.local):
        # A copy, since the user may change the array.
        return partial(_from_rows, fit, LocalParts(Part.joined([parts.local.taken(slice(None))]), 1), groups)
    if groups is not None or (textbook and objective.loss.classifies):  # Such a user has come for the intervals.
        return _from_rows(fit, parts, groups)
    if parts.shape[1] <= _WIDEST_SAMPLE:
        return _from_sample(fit, objective)
    if data.encoding is None or data.encoding.is_plain:
        return no_intervals(run.parameters, _TOO_WIDE)
    return _from_rows(fit, parts, None)  # Levels and words are mostly 0, and so quick to sum.


def _is_small(rows: Part) -> bool:
    """Whether the table is worth holding whole, as one is that is no larger than a sample would be."""
    n_rows, width = rows.X.shape
    is_own_sample = n_rows <= _FEWEST_SAMPLE_ROWS and width <= _WIDEST_SAMPLE
    return is_own_sample or stored_values(rows.X).size <= _MOST_HELD_VALUES


def _why_none(data: TrainingData, objective: Objective, run: Descent) -> str:
    if data.in_fold:
        return ONLY_SCORED
    if data.units is not None:
        return "the model has association units"
    if objective.penalty.selects:
        return "an L1 penalty chose the weights from these same rows"
    if run.stop_reason != "converged":
        return "training did not reach a minimum"
    return _TOO_WIDE if run.parameters.size > _MOST_PARAMETERS else ""


def _describe(
    data: TrainingData, objective: Objective, minimum: Floats, run: Descent, *, weighted: bool, textbook: bool
) -> _Fit:
    parts = data.parts
    loss = objective.loss
    are_counts = data.class_weights is None
    if are_counts and weighted:  # Weights that are no counts only say how much a row is to matter.
        are_counts = math.isclose(counted_rows(data, objective), objective.weight, rel_tol=0.01)
    n_rows: float = parts.shape[0]
    if weighted:
        n_rows = objective.weight if are_counts else sum(parts.map(Part.n_used))
    # Classes and counts have a noise of known size, but real counts often scatter more than Poisson's.
    knows_noise = loss.classifies or isinstance(loss, Poisson)
    usual_weight = 1 if are_counts else objective.weight / n_rows
    return _Fit(
        loss,
        minimum.copy(),
        checksum(run.parameters),
        objective.weight * objective.penalty.l2,
        usual_weight,
        objective.intercept,
        data.encoding,
        objective.means,
        objective.factor.variance[:-1] if objective.factor else objective.moments.variance,
        n_rows,
        are_counts,
        estimates_noise=not (loss.classifies or (knows_noise and textbook)),
        least_dispersion=usual_weight if knows_noise else 0,
    )


def _from_covariance(fit: _Fit, covariance: Covariance, mean_squared_error: float) -> Intervals:
    squared_error = covariance.weight * mean_squared_error
    return _intervals(fit, Evidence(second_moments(covariance, fit.centre), fit.n_rows, squared_error, 0, None), 0)


def _from_sample(fit: _Fit, objective: Objective) -> Planned:
    """Keep a sample if one can stand for all the rows. Otherwise sum those now."""
    parts = objective.parts
    width = parts.shape[1]
    rarest = objective.moments.filled.min(initial=1, where=fit.variances > 0)
    for_rarest = min(int(_ENTRIES_A_COLUMN / max(rarest, 1e-9)), _MOST_SAMPLE_VALUES // width)
    count = max(_FEWEST_SAMPLE_ROWS, _MOST_HELD_VALUES // 4 // width, for_rarest)
    sample = parts.sample(count)
    errors = np.abs(part_moments(sample).variance - fit.variances)
    if len(sample.y) == parts.shape[0] or not sample.n_used() or (errors > _MOST_VARIANCE_ERROR * fit.variances).any():
        return _from_rows(fit, parts, None)
    weights = sample.every_weight()
    rows_each = objective.weight / weights.sum()
    sample = sample._replace(weight=read_only(weights * rows_each))
    curvatures = row_curvatures(sample, fit.loss, fit.parameters)
    if (curvatures.sum(axis=1) ** 2 > _FEWEST_TELLING_ROWS * np.sum(curvatures**2, axis=1)).all():
        return partial(_from_rows, fit, LocalParts(sample, 1), None, rows_each)
    if curvatures.any(axis=1).all() and fit.weights_are_counts and not fit.estimates_noise:
        rows_an_output = max(count / len(curvatures), 2 * _FEWEST_TELLING_ROWS)
        sample = telling_rows(parts, fit.loss, fit.parameters, curvatures.sum(axis=1) / rows_an_output)
        return partial(_from_rows, fit, LocalParts(sample, 1), None)
    return _from_rows(fit, parts, None)


def _from_rows(fit: _Fit, parts: Parts, groups: Integers | None, rows_each: float = 1) -> Intervals:
    """Each row of a sample stands for `rows_each`, which its weight includes."""
    spread = None
    if groups is not None or not fit.weights_are_counts:
        numbers = np.arange(parts.shape[0]) if groups is None else groups
        spread = scatter(parts, fit.loss, fit.parameters, fit.centre, numbers)
        spread = spread._replace(matrix=spread.matrix / rows_each)
    errors = pearson(parts, fit.loss, fit.parameters) if fit.estimates_noise else None
    hessian = information(parts, fit.loss, fit.parameters, fit.centre)
    evidence = Evidence(hessian, fit.n_rows, errors, fit.least_dispersion, spread)
    return _intervals(fit, evidence, int(spread.n_holders[-1]) if spread and groups is not None else 0)


def _intervals(fit: _Fit, evidence: Evidence, n_groups: int) -> Intervals:
    if not np.isfinite(evidence.information).all():
        return Intervals(fit.checksum, why_none="the numbers are too large")
    terms = contrasts(fit.encoding, fit.means)
    with np.errstate(all="ignore"):
        found = uncertainty(evidence, fit.parameters, fit.precision, _weakened(fit, terms), intercept=fit.intercept)
        by_term = [found.of_sums(term.features, term.of(np.eye(len(term.features))).T) for term in terms]
        centres = np.hstack([term.of(found.weights[:, term.features]) for term in terms])
    errors, degrees = np.concatenate(by_term, axis=-1)
    unknown = ~(np.isfinite(errors + centres) & (degrees > 0))
    for values in (errors, degrees, centres):
        values[unknown] = 0
    deviations = np.sqrt(fit.variances)
    return Intervals(fit.checksum, errors, degrees, deviations, centres if fit.precision.any() else None, n_groups)


def _weakened(fit: _Fit, terms: list[Contrast]) -> Floats:
    """The penalty that the intervals take. Words are so many, and each so rare, that they keep the fit's own."""
    squared_steps = np.where(fit.encoding.prescaled(), 1, fit.variances) if fit.encoding else fit.variances
    weakest = fit.usual_weight * squared_steps / _LARGE_EFFECT**2
    for term in terms:
        if term.kind == "words":
            weakest[term.features] = np.inf
    return np.asarray(np.minimum(fit.precision, np.append(weakest, 0)))
