"""What each term does to the score, with an interval."""

from numbers import Real
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.core.errors import SettingError
from rosenblatt.core.links import Exponential
from rosenblatt.inspection.curve_effects import with_curves
from rosenblatt.inspection.term_effects import TermEffects
from rosenblatt.models.base import Model
from rosenblatt.preprocessing.contrasts import contrasts

if TYPE_CHECKING:
    import pandas as pd

_MANY_DEGREES = 60  # From here on a series gives Student's quantile to seven digits, which spares importing SciPy.


def effects(model: Model, level: float = 0.95) -> "pd.DataFrame":
    """What each column does to the score, with an interval.

    A number's effect is per unit, and a category's is against its commonest level, with the other columns held still.

    Parameters
    ----------
    model
        A fitted `LinearNeuron`, `LogisticNeuron` or `Perceptron`, with no association units.
    level
        How often such intervals are to hold the true effect.

    Returns
    -------
    pandas.DataFrame
        `term` is the column's name, and `value` is a level or a word, or empty for a number. A curve has a
        row for each knot. A pair's term is such as "age by dose", with a tuple as its value. `effect`, `low` and
        `high` are on the scale of the score. Where that is a logit or a logarithm, `ratio` is `exp(effect)`. More
        than two classes add `class`, and each is compared with the first. `low` and `high` are NaN where no honest
        interval exists, and `attrs["note"]` then says why.

    Examples
    --------
    >>> import pandas as pd
    >>> import rosenblatt as rb
    >>> table = pd.DataFrame({"rooms": [1, 2, 3, 4, 2, 3, 5], "site": ["town"] * 4 + ["coast"] * 3})
    >>> model = rb.LinearNeuron(alpha=0).fit(table, [110, 135, 148, 171, 160, 185, 219])
    >>> rb.effects(model).round(1)
        term  value  effect   low  high
    0  rooms           19.4  16.5  22.4
    1   site  coast    30.8  23.4  38.2
    2   site   town     0.0   0.0   0.0
    """
    import pandas as pd

    terms = term_effects(model, level)
    n_outputs = model.n_outputs
    names = [term.name for term in terms for _ in term.values]
    values = [value for term in terms for value in term.values]
    columns: dict[str, Any] = {"term": names * n_outputs, "value": pd.Series(values * n_outputs, dtype=object)}
    for name in ("effect", "low", "high"):
        columns[name] = np.hstack([getattr(term, name) for term in terms]).ravel()
    if ratio_name(model):
        columns["ratio"] = ratios(columns["effect"])
    if n_outputs > 1:
        columns["class"] = np.repeat(model.classes_, len(names))
    frame = pd.DataFrame(columns)
    frame.attrs["note"] = note_on_intervals(model)
    return frame


def term_effects(model: Model, level: float = 0.95, deviations: Floats | None = None) -> list[TermEffects]:
    """What `effects` gives, term by term and without pandas. `deviations` are the features', if they are at hand."""
    _check(model, level)
    parameters = model.parameters()
    if len(parameters) > 1:
        parameters = parameters - parameters[0]
    means = np.zeros(model.n_encoded) if model.means_ is None else model.means_
    if deviations is None:
        deviations = _deviations(model, means)
    readings = contrasts(model.encoding_, means)
    by_term = [contrast.of(parameters[:, contrast.features]) for contrast in readings]
    ends = np.cumsum([effect.shape[1] for effect in by_term])[:-1]
    lows, highs = (np.split(bound, ends, axis=1) for bound in _bounds(model, level, np.hstack(by_term)))
    found = {}
    for contrast, *numbers in zip(readings, by_term, lows, highs, strict=True):
        column, kind, features, values, labels, _, reference = contrast
        moments = (deviations[features], means[features])
        if kind == "season":  # Its steps are about equally common.
            moments = (np.full(len(values), len(values) ** -0.5), np.full(len(values), 1 / len(values)))
        effect, low, high = numbers
        term = TermEffects(column, kind, values, labels, effect, low, high, *moments, reference)
        found[int(features[0])] = _without_unseen_steps(term) if _are_steps(model, term) else term
    if model.curves_ is None:
        return list(found.values())
    return with_curves(found, model.curves_, parameters, model.encoding_, _curves_quantile(model, level))


def _are_steps(model: Model, term: TermEffects) -> bool:
    """Whether these are a date's months, weekdays or hours, which have a feature each even if no row had them."""
    encoding = model.encoding_
    return term.kind == "levels" and encoding is not None and term.name not in encoding.categorical


def _without_unseen_steps(term: TermEffects) -> TermEffects:
    """Business days say nothing of Sunday."""
    seen = np.flatnonzero(term.means > 0).tolist()
    if term.reference not in seen:
        return term
    return term._replace(
        values=[term.values[place] for place in seen],
        labels=[term.labels[place] for place in seen],
        effect=term.effect[:, seen],
        low=term.low[:, seen],
        high=term.high[:, seen],
        deviations=term.deviations[seen],
        means=term.means[seen],
        reference=seen.index(term.reference),
    )


def _deviations(model: Model, means: Floats) -> Floats:
    """Those that came with the intervals. Failing that, an indicator's follows from its mean."""
    intervals = getattr(model, "intervals_", None)
    if intervals is not None and intervals.deviations is not None:
        return np.asarray(intervals.deviations)
    is_indicator = model.encoding_.prescaled() if model.encoding_ else False
    return np.where(is_indicator, np.sqrt(np.abs(means * (1 - means))), np.nan)


def ratio_name(model: Model) -> str:
    """What `exp(effect)` is called, or nothing if it has no meaning for this model."""
    if model.gives_probabilities:
        return "odds ratio"
    return "ratio" if isinstance(model.inverse_link, Exponential) else ""


def ratios(values: Floats) -> Floats:
    """Effects on a logit or a logarithm as factors."""
    with np.errstate(over="ignore"):
        return np.exp(values)


def note_on_intervals(model: Model) -> str:
    """What they allow for, or why some or all are missing."""
    intervals = getattr(model, "intervals_", None)
    if intervals is None:
        if model.learns_from_mistakes:
            return "No intervals, since a perceptron has no model of the noise."
        return "No intervals, since these weights do not come straight from a fit that worked them out."
    if intervals.degrees is None or intervals.degrees.all():
        return str(intervals.note)
    few = "too few groups hold it" if intervals.n_groups else "the rows are too few"
    gap = f"An effect has no interval where it cannot be told from others, or {few}."
    return f"{intervals.note} {gap}".lstrip()


def _bounds(model: Model, level: float, effect: Floats) -> tuple[Floats, Floats]:
    """Each interval's ends. It is stretched, if need be, to hold the model's own `effect`."""
    margins = np.full(effect.shape, np.nan)
    intervals = getattr(model, "intervals_", None)
    if intervals is None or intervals.errors is None:
        return margins, margins
    known = intervals.degrees > 0
    margins[known] = intervals.errors[known] * student_quantile((1 + level) / 2, intervals.degrees[known])
    centres = effect if intervals.centres is None else intervals.centres
    return np.minimum(centres - margins, effect), np.maximum(centres + margins, effect)


def _curves_quantile(model: Model, level: float) -> float:
    """How many standard errors a curve's band reaches to each side."""
    intervals = getattr(model, "intervals_", None)
    if intervals is None or intervals.degrees is None or not intervals.degrees.any():
        return np.nan
    return float(student_quantile((1 + level) / 2, intervals.degrees.max(keepdims=True)).item())


def student_quantile(probability: float, degrees: Floats) -> Floats:
    """The quantile of Student's t for each number of degrees of freedom."""
    if (degrees < _MANY_DEGREES).any():
        from scipy.special import stdtrit

        return np.asarray(stdtrit(degrees, probability))
    z = NormalDist().inv_cdf(probability)
    series = [  # Cornish and Fisher's, in powers of 1 / degrees.
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    ]
    return np.asarray(np.polyval(series[::-1], 1 / degrees))


def _check(model: object, level: object) -> None:
    if not isinstance(model, Model):
        raise SettingError(f"effects takes one of Rosenblatt's estimators, not {type(model).__name__}.")
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise SettingError(f"level must be a number between 0 and 1, such as 0.95, not {level!r}.")
    model.check_usable()
    if not model.is_linear and model.curves_ is None:
        raise SettingError(
            "With association units or a kernel, a column's effect differs from row to row, so it has no one value."
        )
