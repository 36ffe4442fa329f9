"""What a user asks of training: which model, and what to do beside fitting it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rosenblatt.core.errors import SettingError
from rosenblatt.core.settings import check_choice
from rosenblatt.core.wording import SHORT_NAMES, option
from rosenblatt.model_selection.threshold import check_threshold
from rosenblatt.models.base import Model
from rosenblatt.persistence.modelfile import KINDS, model_class

_FOR_QUANTITIES = ("loss", "exposure")
_FOR_CLASSES = ("threshold", "class_weight", "tie", "keep", "margin")
"""Settings that say what the target is, whatever it looks like."""
_LONG_NAMES = {short: name for name, short in SHORT_NAMES.items()}


@dataclass(frozen=True, kw_only=True)
class Job:
    """What to do beside fitting: how to score the model, and what to write."""

    folds: int | None = None
    group: str | bool | None = None
    time: str | None = None
    weight: str | None = None
    positive: Any = None
    test: Any = None
    out: Any = None
    report: Any = None
    force: bool = False
    command: str = ""


def make_model(settings: Mapping[str, Any], *, estimator: bool = False) -> Any:
    """An unfitted model, from settings by either of their names. "model" is a kind, or an estimator to copy."""
    settings = {_LONG_NAMES.get(name, name): value for name, value in settings.items()}
    model = settings.pop("model", None)
    if model is None:
        model = "logistic" if settings.get("curves") or settings.get("monotone") else "perceptron"
    textbook = settings.pop("textbook", False)
    if not isinstance(model, Model):
        check_choice("model", model, KINDS)
        kind = model_class(model, estimator=estimator)
        model = kind.textbook() if textbook else kind()
    if unknown := [name for name in settings if name not in model.settings()]:
        raise SettingError(f"{option(unknown[0])} does not apply to {option('model', model.kind)}.")
    return model.clone(**settings)


def named_model(options: dict[str, Any], job: Job, *, estimator: bool) -> Any:
    """The model that the options name or imply, or None if the target is to choose."""
    given = {name for name, value in options.items() if value is not None}
    if "model" not in given and given.intersection(_FOR_QUANTITIES):
        return checked_model(options | {"model": "linear"}, estimator=estimator)
    if "model" in given or given.intersection(_FOR_CLASSES) or job.positive is not None:
        return checked_model(options, estimator=estimator)
    return None


def checked_model(options: dict[str, Any], *, estimator: bool) -> Any:
    model = make_model(options, estimator=estimator)
    model.check_settings()
    check_threshold(model)
    return model
