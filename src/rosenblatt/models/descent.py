"""What the two models that learn by gradient descent share: from their settings to an objective and a solver."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from types import MappingProxyType
from typing import Any, Literal

import numpy as np

from rosenblatt.arrays import Floats, is_dask, to_numpy
from rosenblatt.data.blockwise import BlockwiseParts
from rosenblatt.data.checks import check_length
from rosenblatt.data.inputs import TrainingData, starting_parameters
from rosenblatt.data.parts import LocalParts, Part, sampled_rows
from rosenblatt.data.scaling import choose_scaling, column_moments
from rosenblatt.errors import DataError, SettingError
from rosenblatt.history import Recorder
from rosenblatt.models.stream import descend_on_stream
from rosenblatt.settings import check_count, check_flag, check_number, check_shared, draw_seed
from rosenblatt.solvers.batches import Batches, descend_with_own_rate, updates
from rosenblatt.solvers.descent import descend, steps_of
from rosenblatt.solvers.losses import Loss
from rosenblatt.solvers.minimise import minimise
from rosenblatt.solvers.objective import Objective
from rosenblatt.solvers.penalty import Penalty
from rosenblatt.solvers.runs import Descent, Limits
from rosenblatt.solvers.tuning import Choice, choose_strength
from rosenblatt.system.progress import progress_bar
from rosenblatt.wording import option

Strength = float | Literal["auto", "cv"] | None

TEXTBOOK = MappingProxyType({"learning_rate": 1e-3, "max_iter": 10_000, "tol": 1e-6})

# A cross-validated strength is known to a factor of two or so. Solving for it more closely than this buys nothing.
_TOL_AFTER_CHOICE = 1e-6


def check_settings(model: Any) -> None:
    check_shared(model)
    check_number("learning_rate", model.learning_rate, also=("auto",))
    check_flag("shuffle", model.shuffle)
    check_number("l1_ratio", model.l1_ratio, zero=True)
    if model.l1_ratio > 1:
        raise SettingError(f"{option('l1_ratio')} is a share, from 0 to 1, and cannot be {model.l1_ratio!r}.")
    if model.batch_size is not None:
        check_count("batch_size", model.batch_size)


# The penalty.

_BLOCKS_HELD = 3


def calls_for_penalty(data: TrainingData) -> bool:
    """Whether "auto" cross-validates: categories, text and units bring many weights that few rows speak for.

    A truth table is no place for that: no row of XOR can be told from the other three, so the folds would ask for
    weights of zero.
    """
    return data.has_categories or (data.units is not None and not data.is_truth_table)


def penalised(model: Any, data: TrainingData, loss: Loss, *, policy: bool, standardize: bool = True) -> Objective:
    """The objective with a penalty of strength 1. The scaling `policy` minds wild values and rare columns."""
    parts, moments = data.parts, column_moments(data.parts)
    plain = data.before_class_weights(moments)
    scale = standard_deviations(plain.mean, plain.variance, data) if standardize else np.ones(parts.shape[1])
    objective = Objective(parts, loss, intercept=model.fit_intercept, moments=moments)
    if policy and standardize:
        scaling, shortened = choose_scaling(parts, centre=True, policy=True, prescaled=data.prescaled, moments=moments)
        changed = (scaling.gain > 0) & ~np.isclose(scaling.variance, moments.variance, rtol=1e-9, atol=0)
        scale = np.where(changed, np.sqrt(scaling.variance), scale)
        if model.classifies:  # A regression stays least squares, in which every row has its full say.
            objective = Objective(shortened, loss, intercept=model.fit_intercept, moments=scaling.moments)
    objective.penalty, objective.means = Penalty(1, model.l1_ratio, scale), plain.mean
    return objective


def standard_deviations(mean: Floats, variance: Floats, data: TrainingData) -> Floats:
    """What a weight is multiplied by before it is penalised. A constant column can be a bias, and has its size."""
    scale = np.where(variance > 0, np.sqrt(variance), np.abs(mean))
    return scale if data.prescaled is None else np.where(data.prescaled, 1, scale)


def cross_validate(model: Any, objective: Objective, groups: Any, *, or_none: bool, quick: bool) -> Choice | None:
    parts = objective.parts
    if groups is not None:
        if is_dask(groups) or parts.distributed:
            raise DataError("groups needs a table in memory. Give the penalty's strength as a number instead.")
        groups = to_numpy(groups).ravel()
        groups = groups if groups.dtype.kind in "biufmM" else groups.astype(str)
        check_length("groups", groups, objective.parts.shape[0])
    seed = draw_seed(model.random_state)
    choose = partial(choose_strength, or_none=or_none, quick=quick, seed=seed, n_jobs=model.n_jobs)
    if not isinstance(parts, BlockwiseParts):
        return choose(objective, groups=groups)
    # Every pass would make the units' outputs anew, so the choice is made on as many rows as may be held.
    count = _BLOCKS_HELD * parts.blocks.length
    rows = parts.sample(count)
    if not rows.used_rows():
        return None
    sample = Objective(LocalParts(rows, model.n_jobs), objective.loss, objective.penalty, intercept=objective.intercept)
    choice = choose(sample, groups=None if groups is None else groups[sampled_rows(parts.shape[0], count)])
    # L2 is worth a fixed number of rows. L1 must outweigh a gradient's noise, which falls with their square root.
    share = (sample.moments.n_rows / objective.moments.n_rows) ** (1 - objective.penalty.l1_ratio / 2)
    return choice and Choice(float(f"{choice.strength * share:.3g}"), choice.start, None)


# The solver.


def train(
    model: Any, data: TrainingData, objective: Objective, choice: Choice | None, coef_init: Any, intercept_init: Any
) -> Descent:
    """What cross-validation found on the way to its `choice` spares work, unless descent is to go step by step."""
    batches, tol = _batches(model, objective), model.tol
    given = starting_parameters(coef_init, intercept_init, (data.n_outputs, data.parts.shape[1]))
    start = start_of(model, data) if given is None else given
    total = None if model.learning_rate == "auto" else model.max_iter
    with progress_bar("Iterations", total, show=bool(model.verbose)) as advance:
        limits = Limits(model.max_iter, tol, advance)
        if model.learning_rate != "auto":
            return descend(objective, model.learning_rate, start, limits, batches)
        if model.batch_size:
            return descend_with_own_rate(objective, start, limits, batches or Batches(model.batch_size, None))
        if choice and choice.strength:
            tol = tol if objective.suits_covariance else tol and max(tol, _TOL_AFTER_CHOICE)
            return minimise(objective, choice.start, limits._replace(tol=tol, rough=True), choice.hessian)
        return minimise(objective, start, limits)


def learn_batch(model: Any, data: TrainingData, objective_of_batch: Callable[[], Objective], *, asked: bool) -> Descent:
    """One iteration on these rows at the given rate or, with none, one pass of averaged stochastic descent.

    The latter takes no penalty, and says so if one was `asked` for that its averaging cannot stand in for.
    """
    if data.resumed:
        model.check_usable()
    start = start_of(model, data)
    if model.learning_rate == "auto":
        run, model._stream = descend_on_stream(
            data.parts,
            start,
            model._stream if data.resumed else None,
            classifies=model.classifies,
            intercept=model.fit_intercept,
            prescaled=data.prescaled,
        )
        if model._stream:
            keep_means(model, model._stream.means(), data)
        cure = f"For the penalty, use fit, or a number as {option('learning_rate')}."
        return run._replace(complaint=f"This stream is learned by averaged descent, with no penalty. {cure}" * asked)
    if not any(data.parts.map(Part.used_rows)):
        return Descent(start, "max_iter", Recorder("costs", start.shape).history())
    objective = objective_of_batch()
    if not data.resumed:
        keep_means(model, objective.means, data)
    # The weights differ at each call, so they make its shuffle a fresh one that a saved model repeats.
    batches = _batches(model, objective, salt=hash(float(start.sum())) % 2**32 if data.resumed else 0)
    run = descend(objective, model.learning_rate, start, Limits(1, None), batches)
    # A rate that suits the stream may still overshoot on one batch, so only a blow-up counts.
    if run.stop_reason == "diverged" and not objective.cost(run.parameters) <= 100 * (objective.cost(0 * start) + 1):
        return run
    return Descent(run.parameters, "max_iter", run.history)


def path_of_updates(model: Any, X: Any, y: Any, coef_init: Any, intercept_init: Any, limit: int) -> Floats:
    """Run `fit`'s descent again, an update at a time."""
    check_count("limit", limit)
    data = model._prepare(X, y, None, resume=False)
    if model.learning_rate == "auto" or data.parts.local is None:
        raise SettingError(f"The path of updates needs rows in memory, and a number as {option('learning_rate')}.")
    objective, rate, whole = model._objective(data)[0], model.learning_rate, data.parts.local
    twin = model.clone(random_state=draw_seed(model.random_state))
    batches = _batches(twin, objective)
    an_epoch = -(-len(whole.y) // batches.size) if batches else 1
    twin.max_iter = min(model.max_iter, -(-limit // an_epoch))
    history = train(twin, data, objective, None, coef_init, intercept_init).history
    given = starting_parameters(coef_init, intercept_init, (data.n_outputs, data.parts.shape[1]))
    path = [objective.zeros() if given is None else given]
    if not batches:
        whole_path = np.resize(path[0], (len(history) + 1, *path[0].shape))
        steps_of(objective, rate)[0](whole_path, np.empty(len(history)))
        return whole_path
    for _ in range(len(history)):
        path.extend(islice(updates(objective, rate, path[-1], batches, whole), limit + 1 - len(path)))
    return np.array(path)


def keep_means(model: Any, means: Floats | None, data: TrainingData) -> None:
    """Of the features, and not of any units that follow them."""
    model.means_ = None if means is None else means[: len(means) - len(data.units or ())].copy()


def start_of(model: Any, data: TrainingData) -> Floats:
    usable = data.resumed and model.stop_reason_ != "diverged"
    return model.parameters() if usable else np.zeros((data.n_outputs, data.parts.shape[1] + 1))


def _batches(model: Any, objective: Objective, salt: int = 0) -> Batches | None:
    """None if one batch holds all the rows."""
    if model.batch_size is None or model.batch_size >= objective.parts.shape[0]:
        return None
    return Batches(int(model.batch_size), draw_seed(model.random_state) + salt if model.shuffle else None)
