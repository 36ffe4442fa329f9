"""What `partial_fit` adds to a model: threads take turns, and the weights follow the features as those change."""

import threading
from dataclasses import replace
from typing import Any

from rosenblatt.core.arrays import Array
from rosenblatt.core.errors import DataError
from rosenblatt.data.inputs import TrainingData
from rosenblatt.data.rearranging import Rearrangement
from rosenblatt.models.base import Model
from rosenblatt.preprocessing.preprocessor import Update
from rosenblatt.solvers.epochs.state import RowState

# A lock and a compiled kernel cannot be copied or pickled. Each is made again when it is needed.
_NOT_COPIED = ("_stream_lock", "_shortcut")


class IncrementalModel(Model):
    """A model that can also learn from a stream, a batch at a time."""

    @property
    def _lock(self) -> "threading.RLock":
        """Threads that feed one stream take turns."""
        lock: threading.RLock | None = self.__dict__.get("_stream_lock")
        if lock is None:
            lock = self.__dict__.setdefault("_stream_lock", threading.RLock())
        return lock

    def __getstate__(self) -> dict[str, Any]:
        """A stream learns in place, so a copy of the model gets a state of its own."""
        state: Any = super().__getstate__()
        return {
            name: value.copy() if isinstance(value, RowState) else value
            for name, value in state.items()
            if name not in _NOT_COPIED
        }

    @property
    def _is_stream(self) -> bool:
        """Whether it learns from batches. A saved model shows that by a history of one step and no reason to stop."""
        return self._preprocessor.arrivals.n_rows > 0 or (self.n_iter_ == 1 and self.stop_reason_ == "max_iter")

    def _transform(self, X: Any) -> Any:
        """A stream can predict any row that it could learn from."""
        try:
            return super()._transform(X)
        except DataError:
            if not self._is_stream:
                raise
        return self._preprocessor.transform_in_stream(X, self.features)

    def _prepare_batch(self, X: Any, y: Any, sample_weight: Any, classes: Any = None) -> TrainingData:
        """As `_prepare`, for a stream's next batch, which may bring new features."""
        self._check_inputs(X, y, sample_weight, stream=True)
        update = None
        if self._fitted:
            update = self._preprocessor.update(
                X,
                self.features,
                sample_weight,
                target=str(getattr(y, "name", "")),
                may_retype="table" not in self.context_,  # `train` has settled the types from a whole table.
                n_jobs=self.n_jobs,
            )
        if update is None:
            preprocessor, data = self._preprocess(X, y, sample_weight, classes, resumed=self._fitted, stream=True)
        else:
            data = self._with_targets(update.features, y, sample_weight, classes, resumed=True)
            self._accept(update)
            preprocessor = self._preprocessor
        data = self._plan_threshold(data, X, y, sample_weight, stream=True)
        return preprocessor.add_units(X, data, self._unit_settings(), resumed=self._fitted, stream=True)

    def _accept(self, update: Update) -> None:
        """Move all that has a number for each feature to the new features. A new one starts with a weight of 0."""
        rearrangement = update.rearrangement
        if rearrangement is None:
            self._preprocessor = update.accept()
            return
        parameters = self.parameters()
        means = self.means_
        if means is not None:  # The bias takes over what a dropped feature added on average.
            dropped = rearrangement.dropped
            parameters[:, -1] += parameters[:, dropped] @ means[dropped]
            self.means_ = rearrangement.of(means, rearrangement.earlier)
        self._rearrange_state(rearrangement, update.preprocessor.prescaled())
        self.history_ = replace(self.history_, weights=rearrangement.of(self.history_.weights))
        self._preprocessor = update.accept()
        self.set_parameters(rearrangement.of(parameters))

    def _rearrange_state(self, features: Rearrangement, prescaled: Array) -> None:
        """Move what the stream goes on from to the new features. The model still has the old ones."""
        raise NotImplementedError
