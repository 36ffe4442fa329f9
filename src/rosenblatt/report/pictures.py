"""Which pictures fit a run or a diagnosis, and what to say under each."""

import io
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from rosenblatt import plot
from rosenblatt.arrays import to_numpy
from rosenblatt.plot.canvas import blank_figure
from rosenblatt.plot.inputs import Names, read_labelled, short
from rosenblatt.plot.proofs import draw_witness
from rosenblatt.plot.regression import WIDEST_DESCENT
from rosenblatt.plot.views import MOST_REGIONS
from rosenblatt.report.content import Picture

_MOST_CLASS_PICTURES = 12

# Text stays text, so that the browser's fonts show any script. The salt makes the same run give the same file.
_SVG_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "rosenblatt"}


def training_pictures(model: Any, X: Any, y: Any, witness: Any, row_numbers: Any, names: Names) -> Iterator[Picture]:
    """The model on its data, then the course of the run."""
    width, moved = model.n_features_in_, len(model.history_.steps) > 1
    if model.kind == "linear":
        caption = "The closer the two models lie, the nearer descent came to the best possible fit."
        yield _draw(caption, plot.fit, model, X, y, **names)
    else:
        yield _draw(_boundary_caption(width, len(model.classes_)), plot.boundary, model, X, y, **names)
    if witness is not None:
        table = read_labelled(X, y, None, names)
        yield _draw(_witness_caption(width), draw_witness, table=table, witness=witness, row_numbers=row_numbers)
    if model.kind == "perceptron":
        caption = "Mistakes are counted while the weights move, so they are not the final model's error."
        yield _draw(caption, plot.mistakes, model)
        if moved:
            caption = "The running weights after each epoch" + (", later ones darker." if width <= 2 else ".")
            yield _draw(caption, plot.evolution, model, X, y, **names)
    elif moved:
        yield _draw("The cost before each update. Descent lowers it at a stable rate.", plot.cost, model)
        if model.kind == "linear" and width <= WIDEST_DESCENT:
            caption = "Each contour joins equal mean squared errors. The star marks the lowest."
            yield _draw(caption, plot.descent, model, X, y, **names)
        yield _draw("In the units of the input's columns.", plot.weights, model, **names)
        yield _draw("The score of a row whose features are all 0.", plot.bias, model, **names)


def diagnosis_pictures(X: Any, y: Any, findings: Any, row_numbers: Any, names: Names) -> Iterator[Picture]:
    """A study's curves, or the proof of each verdict on separability."""
    if hasattr(findings, "stable_limit"):
        yield from _study_pictures(X, y, findings, names)
    elif isinstance(findings, Mapping):
        labels = to_numpy(y).ravel()
        # With very many classes, those that cannot be separated are the ones worth a picture.
        chosen = sorted(findings, key=lambda label: findings[label].separable is True)[:_MOST_CLASS_PICTURES]
        for label in (label for label in findings if label in chosen):
            sides = names | {"class_names": {True: short(label), False: "the rest"}}
            picture = _proof_picture(X, labels == label, findings[label], row_numbers, sides)
            yield picture._replace(caption=f"Class {label} against the rest. {picture.caption}")
    else:
        yield _proof_picture(X, y, findings, row_numbers, names)


def _study_pictures(X: Any, y: Any, study: Any, names: Names) -> Iterator[Picture]:
    caption = "One run for each rate. A good rate reaches the least-squares cost in few iterations."
    yield _draw(caption, plot.learning_rates, study)
    if np.shape(X)[1] > WIDEST_DESCENT:
        return
    for run in {run.verdict: run for run in sorted(study, key=lambda run: run.learning_rate)[::-1]}.values():
        if len(run.history):
            yield _draw(f"A rate of {run.learning_rate:.3g}: {run.verdict}.", plot.descent, run, X, y, **names)


def _proof_picture(X: Any, y: Any, result: Any, row_numbers: Any, names: Names) -> Picture:
    width = np.shape(X)[1]
    captions = {True: _boundary_caption(width, 2), False: _witness_caption(width), None: "The rows by class."}
    return _draw(captions[result.separable], plot.proof, X, y, result, row_numbers=row_numbers, **names)


def _boundary_caption(width: int, class_count: int) -> str:
    if class_count > (3 if width > 2 else MOST_REGIONS):
        return "Each class has a lane. A row to the right of the line is classified correctly."
    regions = "A row is given the class of the tinted region that it lies in."
    return regions if width <= 2 else f"All {width:,} features, seen through the model's scores. {regions}"


def _witness_caption(width: int) -> str:
    if width == 1:
        return "No threshold puts the ringed rows of each class on their own side."
    meeting = "The shapes that the ringed rows of each class span meet, so no boundary passes between them."
    return meeting if width == 2 else f"{meeting} They meet in all {width:,} features; this shows two directions."


def _draw(caption: str, function: Callable[..., object], *arguments: Any, **options: Any) -> Picture:
    import matplotlib.style

    with matplotlib.style.context(["default", _SVG_SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure = blank_figure()
        function(*arguments, ax=figure.add_subplot(), **options)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", dpi=150, metadata={"Date": None})
    return Picture(svg.getvalue(), caption)
