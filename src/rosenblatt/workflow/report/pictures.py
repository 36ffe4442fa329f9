"""Which pictures say something about a run or a diagnosis. Each is worded by the function that draws it."""

import io
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rosenblatt import plot
from rosenblatt.core.arrays import Integers
from rosenblatt.diagnostics.boundary import Separability
from rosenblatt.diagnostics.rates import RateStudy
from rosenblatt.inspection.effects import term_effects
from rosenblatt.inspection.ranking import panels_of
from rosenblatt.model_selection.metrics import ClassScores, Scores, ValueScores
from rosenblatt.models.base import Model
from rosenblatt.models.descent import DescentModel
from rosenblatt.plot.canvas import blank_figure, caption
from rosenblatt.plot.inputs import LabelledRows, has_diverged, read_labelled
from rosenblatt.plot.names import Look, Names
from rosenblatt.plot.proofs import MOST_NAMED_ROWS, RowNames, draw_proof, draw_witness
from rosenblatt.plot.regression import MOST_LEAST_SQUARES_FEATURES
from rosenblatt.plot.scores import draw_importance
from rosenblatt.plot.style import MUTED
from rosenblatt.plot.terms import MOST_PANELS, draw_panel, named_terms
from rosenblatt.workflow.report.content import Picture

_MOST_CLASS_PICTURES = 12  # Of one class against the rest.
_FEWEST_STEPS = 3  # A shorter run makes no curve worth drawing.
_RARE = 0.25  # Below this share of the rows, a class gets precision against recall, and no ROC curve.

# Text stays text, so that the browser's fonts show any script. The salt makes the same run give the same file.
_SVG_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "rosenblatt"}


def of_training(
    model: Model,
    X: Any,
    y: Any,
    names: Names,
    scores: Scores | None = None,
    basis: str = "held out",
    importance: Mapping[str, float] | None = None,
    witness: Integers | None = None,
    row_names: RowNames = "row {}".format,
) -> Iterator[Picture]:
    """The pictures of a fitted model on its raw rows. One that diverged has only those of its run.

    `basis` says on which rows the `scores` were taken. `importance` has each column's mean share of the score.
    `witness` gives rows that prove the classes inseparable, and `row_names` what the text calls each.
    """
    if not has_diverged(model):
        picture = plot.boundary if model.classifies else plot.fit
        if hasattr(model, "support_") and model.n_encoded <= 2:
            yield _draw(plot.kept_rows, model, X, y, **names)
        else:
            yield _draw(picture, model, X, y, about="On the training rows.", **names)
    if witness is not None and _can_be_read(witness):
        table = read_labelled(X, y, model, names)
        yield _draw(draw_witness, table, witness, row_names, intercept=model.settings()["fit_intercept"])
    yield from _of_scores(scores, basis, names)
    if isinstance(model, DescentModel) and model.units_ is None and not has_diverged(model):
        yield from _of_effects(model, names)
    if importance and len(importance) > 1 and any(importance.values()):
        yield _draw(draw_importance, importance)
    if model.learns_from_mistakes:
        yield from _of_epochs(model, X, y, names)
    else:
        yield from _of_descent(model, X, y, names)


def _of_effects(model: Model, names: Names) -> Iterator[Picture]:
    """The lines and levels together, unless there is only one, and then each curve and pair."""
    for panel in panels_of(named_terms(model, term_effects(model), names))[:MOST_PANELS]:
        if len(panel) > 1 or len(panel[0].values) > 1:
            yield _draw(draw_panel, model, panel, names, 0.95)


def _of_scores(scores: Scores | None, basis: str, names: Names) -> Iterator[Picture]:
    """Where the errors are. A model that makes none has nothing to show."""
    about = f"{basis[:1].upper()}{basis[1:]}."
    if isinstance(scores, ValueScores):
        exact = scores.r2 is not None and scores.r2 > 1 - 1e-12
        if scores.predicted is not None and not exact:
            yield _draw(plot.residuals, scores, about=about, **names)
    elif isinstance(scores, ClassScores):
        if scores.confusion is not None and scores.accuracy != 1:
            yield _draw(plot.confusion, scores, about=about, **names)
        if scores.curve is not None and scores.auc is not None and scores.auc < 1:
            rare = scores.baseline.average_precision < _RARE
            yield _draw(plot.precision_recall if rare else plot.roc, scores, about=about, **names)
        if scores.calibration is not None and scores.accuracy != 1:
            yield _draw(plot.calibration, scores, about=about, **names)


def _of_epochs(model: Any, X: Any, y: Any, names: Names) -> Iterator[Picture]:
    """How a perceptron learned."""
    history = model.history_
    if len(history) < _FEWEST_STEPS or np.count_nonzero(history.mistakes) < _FEWEST_STEPS - 1:
        return
    yield _draw(plot.mistakes, model)
    # Elsewhere the running boundary only shakes around an average that the first picture has shown.
    if model.keep == "last" and (history.weights != history.weights[0]).any():
        yield _draw(plot.evolution, model, X, y, **names)


def _of_descent(model: Any, X: Any, y: Any, names: Names) -> Iterator[Picture]:
    """How the cost fell. The path of the weights is shown where the user's own rate set it."""
    history = model.history_
    if len(history) < (2 if has_diverged(model) else _FEWEST_STEPS):
        return
    yield _draw(plot.cost, model)
    if isinstance(model.learning_rate, str):
        return
    if model.is_linear and model.minimises_squared_error and model.n_encoded <= MOST_LEAST_SQUARES_FEATURES:
        yield _draw(plot.descent, model, X, y, **names)
    yield _draw(plot.weights, model, **names)
    if history.biases.any():
        yield _draw(plot.bias, model, **names)


def of_study(X: Any, y: Any, study: RateStudy, names: Names) -> Iterator[Picture]:
    """All the rates' costs, and the path of the lowest rate of each verdict."""
    yield _draw(plot.learning_rates, study)
    lowest = {run.verdict: run for run in sorted(study, key=lambda run: -run.learning_rate)}
    for run in reversed(lowest.values()):
        if len(run.history) > 1 and np.shape(X)[1] <= MOST_LEAST_SQUARES_FEATURES:
            yield _draw(plot.descent, run, X, y, **names)


def of_separability(
    X: Any, y: Any, result: Separability, units_model: Model | None, row_names: RowNames, names: Names
) -> Iterator[Picture]:
    """The proof, then what association units make of the table, then each class against the rest."""
    table = read_labelled(X, y, None, names)
    yield _draw(draw_proof, table, result, row_names)
    if units_model is not None and not units_model.is_linear:
        yield _draw(plot.boundary, units_model, X, y, about="With association units, on the training rows.", **names)
    alone = dict(result.by_class or {})
    codes = [code for code, label in enumerate(table.labels) if label in alone and _can_be_read(alone[label].witness)]
    # With very many classes, those that cannot be separated are the ones worth a picture.
    chosen = sorted(codes, key=lambda code: bool(alone[table.labels[code]]))[:_MOST_CLASS_PICTURES]
    for code in sorted(chosen, key=lambda code: table.looks[code].rank):
        about = f"Class {table.looks[code].name} against the rest."
        yield _draw(draw_proof, _against_the_rest(table, code), alone[table.labels[code]], row_names, about=about)


def _against_the_rest(table: LabelledRows, code: int) -> LabelledRows:
    """The class keeps the look that it has in the other pictures."""
    looks = [Look("the rest", MUTED, "H", len(table.looks)), table.looks[code]]
    return replace(table, codes=(table.codes == code).astype(int), labels=np.array([False, True]), looks=looks)


def _can_be_read(witness: Integers | None) -> bool:
    """Whether a proof has few enough rows to draw. One in many features has many, and on a plane they are a heap."""
    return witness is None or len(witness) <= MOST_NAMED_ROWS


def _draw(function: Callable[..., Any], *arguments: Any, about: str = "", **options: Any) -> Picture:
    """Call a function of `plot` on a new figure. `about` adds what it cannot know, such as which rows it was given."""
    import matplotlib.style

    with matplotlib.style.context(["default", _SVG_SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure = blank_figure()
        ax = function(*arguments, ax=figure.add_subplot(), **options)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", dpi=150, metadata={"Date": None})
    return Picture(svg.getvalue(), f"{about} {caption(ax)}".strip())
