"""What a model predicted against what was observed."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes

from rosenblatt.core.errors import SettingError
from rosenblatt.model_selection.metrics import ClassScores, Scores
from rosenblatt.plot.canvas import add_to_caption, finish, style_axes
from rosenblatt.plot.names import Names, distinct, looks_of
from rosenblatt.plot.style import BLUE, MUTED


def calibration(
    scores: Scores,
    *,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
    target_name: str | None = None,
    class_names: Mapping[Any, str] | None = None,
) -> Axes:
    """Draw predicted against observed, for up to ten groups of rows. A calibrated model lies on the diagonal.

    Of two classes, it shows the probability of the positive one, and of more, that of each row's predicted class.

    Parameters
    ----------
    scores : Scores
        What `rosenblatt.evaluate` gave for a model with probabilities, or for a regressor.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    target_name : str, optional
        The name of a quantity.
    class_names : mapping, optional
        The text to show for each class label.
    feature_names : optional
        Not shown here, but taken so that one set of names can be passed from picture to picture.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import rosenblatt as rb
    >>> scores = rb.evaluate(rb.LogisticNeuron(), *rb.datasets.moons())
    >>> rb.plot.calibration(scores).get_title()
    'Calibration'
    """
    names = Names(feature_names=feature_names, target_name=target_name, class_names=class_names)
    if not isinstance(scores, Scores) or scores.calibration is None:
        raise SettingError(
            "This picture needs the scores of a model with probabilities, such as LogisticNeuron, or of a regressor, "
            "as rosenblatt.evaluate(model, X, y) gives them."
        )
    predicted, observed, error = scores.calibration.bins()
    ax = style_axes(ax, *_axis_labels(scores, names), "Calibration")
    ax.plot(predicted, observed, "o-", color=BLUE, linewidth=2, label="the model", zorder=3)
    low = observed - 2 * error
    high = observed + 2 * error
    if isinstance(scores, ClassScores):
        low = low.clip(0)
        high = high.clip(None, 1)
    ax.vlines(predicted, low, high, color=BLUE, alpha=0.5)
    ends = [min(predicted.min(), observed.min()), max(predicted.max(), observed.max())]
    ax.plot(ends, ends, "--", color=MUTED, linewidth=1.2, label="calibrated")
    add_to_caption(
        ax,
        "Each dot is a group of rows with like predictions, and its bar reaches two standard errors each way.",
        "Where a dot lies below the dashed line, the model predicts too much.",
    )
    return finish(ax)


def _axis_labels(scores: Scores, names: Names) -> tuple[str, str]:
    if not isinstance(scores, ClassScores):
        target = distinct([names.get("target_name") or "value"])[0]
        return f"mean predicted {target}", f"mean observed {target}"
    if scores.positive_place is None:
        return "mean probability of the predicted class", "share of predictions that are right"
    positive = looks_of(scores.classes, names)[scores.positive_place].name
    return f"mean probability of class {positive}", f"observed share of class {positive}"
