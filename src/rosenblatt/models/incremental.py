"""What `partial_fit` adds to a model: threads take turns, and the weights follow the features as those change."""

import threading
from contextlib import suppress
from dataclasses import replace
from typing import Any

from rosenblatt.core.arrays import Array, Floats, is_sparse
from rosenblatt.core.errors import DataError
from rosenblatt.core.history import History
from rosenblatt.data.inputs import TrainingData
from rosenblatt.data.rearranging import Rearrangement
from rosenblatt.data.scoring import Finish, linear_output
from rosenblatt.kernels.rows import Csr, as_rows
from rosenblatt.models.base import Model
from rosenblatt.models.read_out import IN_STATE, FromStream, forget_read_out, is_read_out, with_weights
from rosenblatt.preprocessing.preprocessor import Update
from rosenblatt.solvers.epochs.state import RowState

# A lock and a compiled kernel cannot be copied or pickled. Each is made again when it is needed.
_NOT_COPIED = ("_stream_lock", "_shortcut")


class IncrementalModel(Model):
    """A model that can also learn from a stream, a batch at a time."""

    coef_ = FromStream()
    intercept_ = FromStream()
    means_ = FromStream()
    history_ = FromStream()
    _last_batch: History

    @property
    def _row_state(self) -> RowState | None:
        """The state from which a stream that learns a row at a time goes on."""
        raise NotImplementedError

    def _read_out(self, name: str) -> Any:
        """One of the attributes that a stream leaves in its state."""
        state = self._row_state
        assert state is not None
        attributes = vars(self)
        if name == "means_":
            means = state.means()
            return None if means is None else means[: self.n_encoded]
        if name == "history_":
            parameters = state.running() if self.learns_from_mistakes else state.model()
            return attributes.setdefault(name, with_weights(self._last_batch, parameters))
        edited: dict[str, Any] = {key: attributes[key] for key in ("coef_", "intercept_") if key in attributes}
        self.set_parameters(state.model())
        attributes.update(edited)
        return attributes[name]

    def _may_differ_from(self, state: RowState) -> bool:
        """Whether a user may have edited the weights or the classes since the state was left."""
        return is_read_out(self) or state.shape != (self.n_outputs, self._n_weights + 1)

    def _adopt_run(self, parameters: Floats, history: History) -> None:
        if parameters is not IN_STATE:
            super()._adopt_run(parameters, history)
            return
        self._last_batch = history
        vars(self).pop("history_", None)
        forget_read_out(self)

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

    def _encoded_output(self, features: Any, finish: Finish) -> Any:
        """A wide stream scores a batch from its state, which costs less than to read out all its weights."""
        if is_sparse(features) and features.nnz < features.shape[-1] and self.is_linear:
            with self._lock, suppress(DataError):  # The usual way names the cell at fault.
                state = self._row_state
                if state and state.slots and not self._may_differ_from(state):
                    rows = as_rows(features)
                    assert isinstance(rows, Csr)
                    self._check_width(rows.n_columns)
                    return linear_output(*state.for_entries(rows), finish)
        return super()._encoded_output(features, finish)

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
        history = self.history_
        self._rearrange_state(rearrangement, update.preprocessor.prescaled())
        self.history_ = replace(history, weights=rearrangement.of(history.weights))
        self._preprocessor = update.accept()
        self.set_parameters(rearrangement.of(parameters))

    def _rearrange_state(self, features: Rearrangement, prescaled: Array) -> None:
        """Move what the stream goes on from to the new features. The model still has the old ones."""
        raise NotImplementedError
