"""A detector is a `Perceptron` whose context holds its feature settings and its two thresholds."""

import os
from importlib.resources import as_file, files
from itertools import pairwise
from typing import Any, NamedTuple

import msgspec

from rosenblatt.arrays import Floats
from rosenblatt.errors import ModelFileError
from rosenblatt.modelfile import load_model
from rosenblatt.seismic.energies import BAND_EDGES_HZ, TICKS_A_SECOND
from rosenblatt.seismic.rises import BACKGROUND_TICKS, NAMES


class Settings(msgspec.Struct, frozen=True):
    """A change to what the features mean needs a new `feature_set`, with the old one kept for old models."""

    threshold: float
    sensitive_threshold: float
    feature_set: int
    band_edges_hz: tuple[float, ...]
    step_s: float
    background_s: float

    @classmethod
    def current(cls, threshold: float, sensitive_threshold: float) -> "Settings":
        return cls(
            threshold, sensitive_threshold, 1, BAND_EDGES_HZ, 1 / TICKS_A_SECOND, BACKGROUND_TICKS / TICKS_A_SECOND
        )


class Detector(NamedTuple):
    """All that a scan needs of a model."""

    weights: Floats
    bias: float
    settings: Settings

    @classmethod
    def of(cls, model: Any) -> "Detector":
        """From a model or its file. None is the built-in one."""
        if model is None:
            with as_file(files("rosenblatt.seismic") / "california.json") as path:
                return cls.of(path)
        name = "The model"
        if isinstance(model, str | os.PathLike):
            name, model = os.fspath(model), load_model(model)
        if "seismic" not in getattr(model, "context_", {}):
            raise ModelFileError(f"{name} is no earthquake detector. Make one with rosenblatt seismic train.")
        try:
            settings = msgspec.convert(model.context_["seismic"], Settings)
        except msgspec.ValidationError as error:
            raise ModelFileError(f"{name} has damaged feature settings: {error}.") from None
        edges = settings.band_edges_hz
        usable = len(edges) == len(BAND_EDGES_HZ) and 0 < edges[0] < 5 and all(1.2 * a < b for a, b in pairwise(edges))
        known = msgspec.structs.replace(settings, band_edges_hz=BAND_EDGES_HZ)
        same = known == Settings.current(settings.threshold, settings.sensitive_threshold)
        if not (usable and same and list(getattr(model, "feature_names_in_", ())) == NAMES):
            raise ModelFileError(f"{name} needs features that this release does not make.")
        return cls(model.coef_[0], float(model.intercept_[0]), settings)
