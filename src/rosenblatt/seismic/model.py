"""A detector is a `Perceptron` whose context holds its feature settings and its thresholds."""

import os
from importlib.resources import as_file, files
from itertools import pairwise
from typing import Any, NamedTuple

import msgspec
import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.errors import ModelFileError
from rosenblatt.models.base import Model
from rosenblatt.persistence.modelfile import load_model
from rosenblatt.seismic import candidates, neighbours, rises, steps
from rosenblatt.seismic.candidates import Candidates
from rosenblatt.seismic.energies import BAND_EDGES_HZ, TICKS_A_SECOND
from rosenblatt.seismic.phases import PHASES, S

NAMES = [*candidates.NAMES, *neighbours.NAMES]
"""The features of a model that is trained today."""
_FEATURE_SETS = {1: rises.NAMES, 2: steps.NAMES, 3: NAMES}


class Settings(msgspec.Struct, frozen=True):
    """A change to what the features mean needs a new `feature_set`, with the old one kept for old models."""

    threshold: float
    sensitive_threshold: float
    feature_set: int
    band_edges_hz: tuple[float, ...]
    step_s: float
    background_s: float
    pick_threshold: float | None = None
    """Format 1 has none."""

    @classmethod
    def current(cls, default: float = 0, sensitive: float = 0, pick: float | None = None) -> "Settings":
        step_s = 1 / TICKS_A_SECOND
        background_s = rises.BACKGROUND_TICKS / TICKS_A_SECOND
        return cls(default, sensitive, max(_FEATURE_SETS), BAND_EDGES_HZ, step_s, background_s, pick)

    def feature_names(self) -> list[str] | None:
        """The names of the features, or None if this release does not know the feature set."""
        return _FEATURE_SETS.get(self.feature_set)

    def are_usable(self) -> bool:
        """Whether the bands can be filtered, and the time scales are those that this release works in."""
        edges = self.band_edges_hz
        if len(edges) != len(BAND_EDGES_HZ) or not 0 < edges[0] < 5:
            return False
        current = Settings.current()
        wide_enough = all(1.2 * low < high for low, high in pairwise(edges))
        return wide_enough and self.step_s == current.step_s and self.background_s == current.background_s

    def threshold_for(self, *, sensitive: bool, picking: bool) -> float:
        if picking and not sensitive and self.pick_threshold is not None:
            return self.pick_threshold
        return self.sensitive_threshold if sensitive or picking else self.threshold


class Looks(NamedTuple):
    """The class scores of each candidate on its own, and then in the light of those around it."""

    alone: Floats
    among_neighbours: Floats


class Detector(NamedTuple):
    """All that a scan needs of a model: a row of weights and a bias for each of `PHASES`."""

    weights: Array
    biases: Floats
    settings: Settings

    def class_scores(self, features: Array) -> Floats:
        """As (row, class). Where the rows have only the first of the features, the rest count as 0."""
        return np.asarray(_weighted_sums(features, self.weights[:, : features.shape[1]]) + self.biases)

    def judge(self, candidates: Candidates) -> Looks:
        alone = self.class_scores(candidates.features)
        scores = alone.copy()
        neighbour_weights = self.weights[:, candidates.features.shape[1] :]
        if neighbour_weights.size:
            chosen, features = neighbours.neighbour_features(candidates, scores)
            scores[chosen] += _weighted_sums(features, neighbour_weights)
        return Looks(alone, scores)

    @classmethod
    def with_weights_of(cls, model: Model, settings: Settings) -> "Detector":
        """A model of two classes has one output, the margin of its second class. It never chooses S."""
        weights = np.zeros((len(PHASES), model.coef_.shape[1]), np.float32)
        biases = np.array([0, 0, -np.inf])
        names = PHASES[:S] if settings.feature_set == 1 else model.classes_
        rows = [PHASES.index(name) for name in names][-len(model.coef_) :]
        weights[rows] = model.coef_
        biases[rows] = model.intercept_
        return cls(weights, biases, settings)

    @classmethod
    def of(cls, model: Any) -> "Detector":
        """From a model or its file. None is the built-in one."""
        if model is None:
            with as_file(files("rosenblatt.seismic") / "california.json") as path:
                return cls.of(path)
        name = "The model"
        if isinstance(model, str | os.PathLike):
            name = os.fspath(model)
            model = load_model(model)
        if "seismic" not in getattr(model, "context_", {}):
            raise ModelFileError(f"{name} is no earthquake detector. Make one with rosenblatt seismic train.")
        try:
            settings = msgspec.convert(model.context_["seismic"], Settings)
        except msgspec.ValidationError as error:
            raise ModelFileError(f"{name} has damaged feature settings: {error}.") from None
        if not settings.are_usable() or list(getattr(model, "feature_names_in_", ())) != settings.feature_names():
            raise ModelFileError(f"{name} needs features that this release does not make.")
        if not _are_phases({*getattr(model, "classes_", ())}, settings):
            raise ModelFileError(f"{name} is no earthquake detector, since its classes are not noise, P and S.")
        return cls.with_weights_of(model, settings)


def _weighted_sums(features: Array, weights: Array) -> Array:
    """BLAS would start threads of its own, and round a row differently in another chunk."""
    return np.asarray(np.einsum("ij,kj->ik", features, weights))


def _are_phases(classes: set[Any], settings: Settings) -> bool:
    """The first feature set has two classes of any name. Later ones have noise, P and perhaps S."""
    if settings.feature_set == 1:
        return len(classes) == 2
    return {"noise", "P"} <= classes <= set(PHASES)
