"""All that stands between raw rows and the neuron: the encoding of the columns, and then any units or curves."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.core.settings import draw_seed
from rosenblatt.data.curves import Curves
from rosenblatt.data.inputs import TrainingData
from rosenblatt.data.rearranging import Rearrangement
from rosenblatt.io.any_frame import batches_of
from rosenblatt.preprocessing.choices import Choices
from rosenblatt.preprocessing.encoding import Encoding
from rosenblatt.preprocessing.growing import Arrivals, Growth, grow
from rosenblatt.preprocessing.learning import Encoded, learn_and_transform
from rosenblatt.preprocessing.matching import column_names_of, match, match_in_stream, table_to_learn_from
from rosenblatt.preprocessing.one_row import OneRow
from rosenblatt.preprocessing.revising import Revision, revise, without_surprises
from rosenblatt.preprocessing.units.drawing import draw_units
from rosenblatt.preprocessing.units.layer import Units
from rosenblatt.preprocessing.units.stream import FirstRows, follow_stream
from rosenblatt.preprocessing.units.training import prescaled_beside, with_units


class UnitSettings(NamedTuple):
    """How many association units to draw, and how the neuron will train on them."""

    n_units: int | Literal["auto"]
    random_state: Any
    standardized: bool
    shuffled: bool
    in_epochs: bool


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """Turns raw rows into what a model's weights multiply.

    `fit` learns the encoding, `transform` applies it, and `update` extends it to a stream's next batch.
    `add_units` follows once the rows have their targets. Each step gives a new preprocessor, so a fit that fails
    leaves the model's own as it was.
    """

    encoding: Encoding | None = None
    """How a frame's columns become features. An array is features already, and has none."""
    n_columns: int = 0
    """The number of input columns, or 0 until it is known."""
    column_names: Array | None = None
    units: Units | None = None
    curves: Curves | None = None
    """A model has these or units, and never both. They are found in training."""
    first_rows: FirstRows | None = None
    """A stream's rows so far, until there are enough to settle its units."""
    arrivals: Arrivals = field(default_factory=Arrivals)
    """A stream's values that have no feature yet. It alone is changed in place."""

    @classmethod
    def of_columns(cls, encoding: Encoding | None, n_columns: int, names: list[str] | None = None) -> "Preprocessor":
        """One that takes these columns, and has no units."""
        return cls(encoding, n_columns, None if names is None else np.array(names, dtype=object))

    @classmethod
    def fit(
        cls, X: Any, choices: Choices, weights: Any = None, *, stream: bool = False, n_jobs: int | None = None
    ) -> tuple["Preprocessor", Any]:
        """Learn to encode `X` as the `choices` ask. Give the preprocessor, and the features of `X`."""
        if not isinstance(X, Encoded):
            table = table_to_learn_from(X, choices)
            if table is None:
                return _FOR_ARRAYS, X
            X = learn_and_transform(table, choices, weights, stream=stream, n_jobs=n_jobs)
        return cls(X.encoding, len(X.encoding.inputs)), X.features

    def transform(self, X: Any, *, unchecked: bool = False) -> Any:
        """The features of later rows. `unchecked` saves a pass over plain numbers, by leaving any NaN in them."""
        if self.encoding is None:
            return X
        table, is_raw = match(X, self.encoding)
        if not is_raw:
            return table
        frame = batches_of(table).local
        if unchecked and frame is not None:
            numbers = self.encoding.plain_numbers(frame)
            if numbers is not None:
                return numbers
        return self.encoding.transform(table)

    @cached_property
    def one_row(self) -> OneRow:
        """The short way to `transform` one record. Only raw rows have one."""
        assert self.encoding is not None
        return OneRow(self.encoding, self.arrivals)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "one_row"}

    def transform_in_stream(self, X: Any, features: Any) -> Any:
        """The features of rows that `update` would accept, though they do not suit the columns yet."""
        if self.encoding is None:
            return X
        table, is_raw = match_in_stream(X, self.encoding)
        if not is_raw or batches_of(table).local is None:
            return self.transform(X)
        return self.encoding.transform(without_surprises(self.encoding, table, Choices.of(features)))

    def update(
        self, X: Any, features: Any, weights: Any, *, target: str, may_retype: bool, n_jobs: int | None
    ) -> "Update | None":
        """Take in a stream's new columns, categories, words and gaps. None unless `X` is a raw table with rows.

        With `may_retype`, the batch may also add columns, other than the `target`, and change their types.
        """
        if self.encoding is None:
            return None
        choices = Choices.of(features)
        table, is_raw = match_in_stream(X, self.encoding)
        if not is_raw:
            return None
        frame = batches_of(table).local
        if frame is not None and not len(frame):
            return None
        revision = None
        if may_retype and frame is not None:
            revision = revise(self.encoding, self.arrivals, frame, choices, weights, target)
        growth = grow(revision.encoding if revision else self.encoding, self.arrivals, table, choices, weights, n_jobs)
        if growth.encoding is self.encoding:
            return Update(self, None, growth, revision)
        revised = revision.features if revision else Rearrangement.none(self.n_features)
        rearrangement = revised.inserted(growth.places)
        return Update(self._rearranged(growth.encoding, rearrangement), rearrangement, growth, revision)

    def add_units(
        self, X: Any, data: TrainingData, settings: UnitSettings, *, resumed: bool, stream: bool
    ) -> TrainingData:
        """What the neuron trains on: `data`, which has the features of `X`, with any units' outputs beside them.

        The result's `preprocessor` is the one that the model is to keep if training succeeds.
        """
        data = data.encoded_by(self.encoding, column_names_of(X, self.encoding), resumed=resumed)
        data, units = self._choose_units(data, settings, stream=stream)
        preprocessor = self
        if not data.resumed:
            n_columns = len(self.encoding.inputs) if self.encoding else data.parts.shape[1]
            preprocessor = self.of_columns(self.encoding, n_columns, data.names)
        if units is not preprocessor.units or data.first_rows is not preprocessor.first_rows:
            preprocessor = replace(preprocessor, units=units, first_rows=data.first_rows)
        data = with_units(data, units, shuffled=settings.shuffled and not stream, in_epochs=settings.in_epochs)
        return data._replace(preprocessor=preprocessor)

    @property
    def n_features(self) -> int:
        """The number of features that `transform` gives."""
        return self.n_columns if self.encoding is None else self.encoding.width

    @property
    def n_inputs(self) -> int:
        """The number of the neuron's inputs: the features, and then the units or the curves' knots."""
        if self.curves:
            return self.curves.n_features + self.curves.width
        return self.units.n_features + len(self.units) if self.units else self.n_features

    def input_names(self) -> list[str]:
        """A name for each of the neuron's inputs."""
        names = self.encoding.names() if self.encoding else [f"x{index}" for index in range(self.n_columns)]
        if self.curves:
            return [*names, *self.curves.names(names)]
        return [*names, *self.units.names()] if self.units else names

    def prescaled(self) -> Array:
        """Which of the neuron's inputs are scaled already, so that a trainer must leave them."""
        features = self.encoding.prescaled() if self.encoding else np.zeros(self.n_columns, bool)
        return prescaled_beside(features, self.units)

    def _choose_units(
        self, data: TrainingData, settings: UnitSettings, *, stream: bool
    ) -> tuple[TrainingData, Units | None]:
        """A fit draws its units once. A stream draws them anew as its first rows come, and then starts again."""
        if not settings.n_units:
            return data, self.units
        first_rows = self.first_rows if data.resumed else FirstRows()
        if stream and first_rows is not None:
            if self.column_names is not None:  # They must outlast a new start.
                data = data._replace(names=self.column_names.tolist())
            return follow_stream(data, first_rows, self.units, partial(_draw_units, settings, or_none=False))
        if data.resumed:
            return data, self.units
        return data, _draw_units(settings, data, or_none=True)

    def _rearranged(self, encoding: Encoding, rearrangement: Rearrangement) -> "Preprocessor":
        return replace(
            self,
            encoding=encoding,
            n_columns=len(encoding.inputs),
            column_names=None if self.column_names is None else np.array(encoding.inputs, dtype=object),
            units=self.units.rearranged(rearrangement) if self.units else self.units,
            first_rows=self.first_rows.rearranged(rearrangement) if self.first_rows else None,
        )


# An array teaches nothing, and small fits are too quick to make this anew each time.
_FOR_ARRAYS = Preprocessor()


class Update(NamedTuple):
    """What a stream's batch does to a preprocessor. Nothing has changed yet, in case the batch is refused."""

    preprocessor: Preprocessor
    rearrangement: Rearrangement | None
    """How the features move, if they do. The model's weights must move in step."""
    growth: Growth
    revision: Revision | None

    @property
    def features(self) -> Any:
        """The batch's, by the new preprocessor."""
        return self.growth.features

    def accept(self) -> Preprocessor:
        """Count the batch's values as seen, and give the new preprocessor."""
        arrivals = self.preprocessor.arrivals
        if self.revision:
            for column in self.revision.columns:
                arrivals.waiting.pop(column, None)
        arrivals.record(self.growth.n_rows, self.growth.sightings, grew=self.rearrangement is not None)
        return self.preprocessor


def _draw_units(settings: UnitSettings, data: TrainingData, *, or_none: bool) -> Units | None:
    seed = draw_seed(settings.random_state)
    return draw_units(data, settings.n_units, seed, scaled=settings.standardized, or_none=or_none)
