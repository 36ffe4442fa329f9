"""The settings `curves`, `pairs` and `monotone`: their checks, and from them to a plan for the solver."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.core.errors import SettingError
from rosenblatt.core.wording import option, quoted
from rosenblatt.data.inputs import TrainingData
from rosenblatt.data.moments import ColumnMoments, column_moments
from rosenblatt.kernels.losses import Deviance, Loss
from rosenblatt.models.intervals import ONLY_SCORED, Intervals, checksum, no_intervals
from rosenblatt.models.terms import counted_rows
from rosenblatt.preprocessing.axes import ColumnAxes
from rosenblatt.preprocessing.contrasts import contrasts
from rosenblatt.preprocessing.preprocessor import Preprocessor
from rosenblatt.solvers.curves.errors import MOST_OUTPUTS, Errors
from rosenblatt.solvers.curves.fitting import Wishes
from rosenblatt.solvers.curves.search import CurvePlan, Pairs, fit_curves
from rosenblatt.solvers.objective import Objective
from rosenblatt.solvers.runs import Descent, at_once
from rosenblatt.solvers.uncertainty import NORMAL

_NEEDED_BY_CURVES = {
    "units": 0,
    "l1_ratio": 0,
    "learning_rate": "auto",
    "batch_size": None,
    "fit_intercept": True,
    "warm_start": False,
}
"""The settings that curves cannot follow, each with the value that they need."""


_MOST_FEATURES_WITH_ERRORS = 2048


class TrainedCurves(NamedTuple):
    """What a model keeps of a fit with curves."""

    preprocessor: Preprocessor
    run: Descent
    intervals: Intervals
    means: Floats
    strength: float
    """The typical regularisation strength."""
    weight: float
    """The rows' summed weight."""


def check_curves(name: str, value: Any) -> None:
    """Check for True, False or a list of columns."""
    if not (_is_flag(value) or _is_name(value) or _is_list_of(value, _is_name)):
        raise SettingError(f"{option(name)} must be True, False or a list of columns, not {value!r}.")


def check_pairs(name: str, value: Any) -> None:
    """Check for "auto", a count or a list of pairs of columns."""
    is_count = isinstance(value, Integral) and not _is_flag(value) and int(value) >= 0
    if not (
        is_count or _is_auto(value) or _is_list_of(value, lambda pair: _is_list_of(pair, _is_name) and len(pair) == 2)
    ):
        raise SettingError(f"{option(name)} must be 'auto', a count or a list of pairs of columns, not {value!r}.")


def check_monotone(name: str, value: Any) -> None:
    """Check for None, or a dict from column to 1 or -1."""
    if value is None:
        return
    if not (isinstance(value, Mapping) and all(_is_name(key) and _is_sign(sign) for key, sign in value.items())):
        raise SettingError(f"{option(name)} must be a dict from column to 1 (up) or -1 (down), not {value!r}.")


def _is_flag(value: Any) -> bool:
    return isinstance(value, bool | np.bool_)


def _is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def _is_name(value: Any) -> bool:
    return isinstance(value, str | Integral) and not _is_flag(value)


def _is_sign(value: Any) -> bool:
    return np.isscalar(value) and value in (1, -1)


def _is_list_of(value: Any, is_item: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | bytes | Mapping) and all(map(is_item, value))


def _named(curves: Any) -> list[Any]:
    """The columns that the setting lists."""
    if _is_flag(curves):
        return []
    return [curves] if _is_name(curves) else list(curves)


def wants_curves(model: Any) -> bool:
    """Whether the settings ask for any curve. A monotone column always gets one."""
    return bool(model.monotone or (model.curves if _is_flag(model.curves) else _named(model.curves)))


def names_columns(model: Any) -> bool:
    """Whether the settings name columns, which an array of the same numbers would not have."""
    return bool(model.monotone or _named(model.curves) or not isinstance(model.pairs, str | Integral))


def check_together(model: Any) -> None:
    """Raise if these settings do not go with the others."""
    if not wants_curves(model):
        if not _is_auto(model.pairs) and (model.pairs if isinstance(model.pairs, Integral) else len(model.pairs)):
            raise SettingError(f"{option('pairs')} needs {option('curves', True)}.")
        return
    for name, needed in _NEEDED_BY_CURVES.items():
        value = getattr(model, name)
        if value != needed:
            textbook = ", as the textbook's method has it" if name == "learning_rate" else ""
            raise SettingError(
                f"Curves have a solver and a penalty of their own, so they cannot go with {option(name, value)}"
                f"{textbook}. Leave out one of the two."
            )


def _monotone_columns(model: Any, columns: ColumnAxes, n_outputs: int) -> dict[str, int]:
    """The direction of each column that must be monotone, once that is known to be possible."""
    monotone = {columns.number(name, "monotone").name: int(sign) for name, sign in (model.monotone or {}).items()}
    if monotone and n_outputs > 1:
        raise SettingError(f"{option('monotone')} is for one score, and more than two classes have one each.")
    if trends := [name for name in monotone if name in columns.trends]:
        raise SettingError(f"{option('monotone')} cannot hold for {quoted(trends[0])}, since dates have seasons.")
    return monotone


def _pairs_and_partners(model: Any, columns: ColumnAxes, allowed: list[Any]) -> tuple[Pairs, list[Any]]:
    """The pairs that are asked for, and their axes. Pairs that are left to the search come from the `allowed`."""
    if isinstance(model.pairs, str | Integral):
        return "auto" if _is_auto(model.pairs) else int(model.pairs), allowed
    pairs = columns.pairs(model.pairs)
    names = dict.fromkeys(name for pair in pairs for name in pair)
    return pairs, [columns.axes[name] for name in names]


def _plan(
    model: Any, preprocessor: Preprocessor, n_outputs: int, strength: float | None, n_counted: float
) -> CurvePlan:
    """What the model's settings ask for on these features. `strength` is the penalty's, if the user gave one."""
    columns = ColumnAxes(preprocessor.encoding, preprocessor.n_features)
    monotone = _monotone_columns(model, columns, n_outputs)
    named = [columns.number(name, "curves").name for name in _named(model.curves)]
    curved = [columns.axes[name] for name in dict.fromkeys([*named, *monotone])]
    everywhere = _is_flag(model.curves) and model.curves
    optional = [axis for axis in columns.numbers() if axis.name not in monotone] if everywhere else []
    allowed = list(columns.axes.values()) if everywhere else [axis for axis in curved if axis.name in named]
    pairs, partners = _pairs_and_partners(model, columns, allowed)
    terms = [(term.kind, term.width) for term in columns.terms]
    return CurvePlan(
        terms, preprocessor.prescaled(), curved, optional, partners, pairs, Wishes(monotone, strength), n_counted
    )


def train_curves(
    model: Any, data: TrainingData, loss: Loss, strength_at: Callable[[float], float | None], *, grouped: bool
) -> TrainedCurves:
    """Fit the curves that the model's settings ask for. `strength_at` gives the user's strength for a total weight."""
    moments = column_moments(data.parts)
    n_counted = _counted_rows(data, moments, loss)
    plan = _plan(model, data.preprocessor, data.n_outputs, strength_at(moments.weight), n_counted)
    curves, parameters, fit = fit_curves(data.parts, moments, loss, plan)
    means = data.before_class_weights(moments).mean
    if data.in_fold:
        intervals = no_intervals(parameters, ONLY_SCORED)
    elif grouped:
        intervals = no_intervals(parameters, "those of curves cannot allow for groups of rows")
    elif data.n_outputs > MOST_OUTPUTS or data.preprocessor.n_features > _MOST_FEATURES_WITH_ERRORS:
        intervals = no_intervals(parameters, "the model has too many weights")
    else:
        errors = Errors(fit)
        curves = errors.with_errors(curves)
        terms = contrasts(data.encoding, means)
        of_effects = np.hstack(
            [errors.of_features(term.features, term.of(np.eye(len(term.features)))) for term in terms]
        )
        degrees = np.full(of_effects.shape, NORMAL if loss.classifies else fit.spare_rows)
        intervals = Intervals(checksum(parameters), of_effects, degrees, np.sqrt(moments.variance))
    # The rounds before the last had other tables, so only their costs are kept.
    last = at_once([parameters], [0.0]).history
    history = replace(last, steps=np.array([len(fit.costs) - 1]), costs=np.array(fit.costs))
    preprocessor = replace(data.preprocessor, curves=curves if curves.tables else None)
    run = Descent(parameters, "converged", history)
    return TrainedCurves(preprocessor, run, intervals, means, fit.typical_strength(), moments.weight)


def _counted_rows(data: TrainingData, moments: ColumnMoments, loss: Loss) -> float:
    """With a log link, weights may be exposures, which make a row more precise and not more rows."""
    if isinstance(loss, Deviance):
        return moments.n_rows
    # With no penalty, an objective would factor the rows to find their weight.
    return counted_rows(data, Objective(data.parts, loss, moments=moments).with_strength(1.0))
