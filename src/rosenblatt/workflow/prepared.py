"""A table with its features, which training and diagnosis both start from."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from rosenblatt.diagnostics.boundary import Separability
from rosenblatt.io.any_frame import batches_of
from rosenblatt.io.frame import Frame, is_table
from rosenblatt.io.table import Table
from rosenblatt.kernels.rows import as_dense
from rosenblatt.model_selection.checks import Checks
from rosenblatt.model_selection.evaluate import scores_on
from rosenblatt.model_selection.fitting import hold_out, repeating_identifiers
from rosenblatt.model_selection.leaks.sample import Sample, sampled_share
from rosenblatt.model_selection.metrics import Scores
from rosenblatt.model_selection.outcomes import HeldOut
from rosenblatt.model_selection.row_weights import weights_in
from rosenblatt.model_selection.scoring import held_out_scores
from rosenblatt.model_selection.splits import Request
from rosenblatt.preprocessing import Choices, Encoded, Encoding, learn_and_transform
from rosenblatt.workflow.report import content, proofs

MOST_CELLS = 25_000
"""The largest table of a proof that a report holds."""
_MOST_PRINTED_COLUMNS = 8
"""The widest such table that a terminal shows."""


def weights_of(table: Table, name: str | None) -> Any:
    """The row weights in this column, or None if the table has no such column."""
    if table.columns is None or name is None or name not in table.columns.names:
        return None
    return weights_in(table.columns, name, lambda row: table.places(np.array([row])))


class Prepared:
    """A table and its features, by the model's `choices` and the table's own.

    The columns in `left_out` are no features, unless the user named them as such. Out of core, the features may be
    kept in the folder `scratch`. `weight` names a column of row weights.
    """

    def __init__(
        self,
        table: Table,
        choices: Choices,
        n_jobs: int | None,
        left_out: Sequence[str] = (),
        scratch: Path | None = None,
        weight: str | None = None,
    ) -> None:
        self.table = table
        self.weight = weight
        self.weights = weights_of(table, weight)
        self.scratch = scratch
        self.rows = table.rows
        has_names = isinstance(self.rows, Frame) or is_table(self.rows)  # A LIBSVM file is numbers already.
        self.columns = batches_of(self.rows).names if has_names else []
        ignored = [] if table.chosen else [name for name in left_out if name in self.columns]
        chosen = self.columns if table.chosen else []
        self.choices = replace(
            choices,
            categorical=(*table.declared.categorical, *choices.categorical),
            text=(*table.declared.text, *choices.text),
            ignore=(*ignored, *choices.ignore),
            keep=(*chosen, *choices.keep),
            types=table.types | choices.types,
        )
        self.encoding: Encoding | None = None
        self.features = table.rows
        self._thinned = None
        self._encode(n_jobs)

    def _encode(self, n_jobs: int | None) -> None:
        if self.columns:
            self.encoding, self.features = learn_and_transform(self.rows, self.choices, self.weights, n_jobs=n_jobs)
        if self.scratch:
            self._spill(self.scratch, n_jobs)
        self.notes = [*self.table.notes, *(self.encoding.notes if self.encoding else ())]

    def leave_out(self, subject: str, n_jobs: int | None) -> None:
        """Make the features anew, with this column as an identifier."""
        self.choices = replace(self.choices, subjects=(subject,))
        self._encode(n_jobs)

    def _spill(self, scratch: Path, n_jobs: int | None) -> None:
        """Keep all that later passes need, so that one reading of the files serves them."""
        from rosenblatt.data.dask.sampling import thinned
        from rosenblatt.data.dask.spilling import spilled

        table = self.table
        assert table.columns is not None
        collections = [self.features, table.y, thinned(table.columns.table, sampled_share(table.n_rows))]
        if self.weights is not None:
            collections.append(self.weights)
        self.features, table.y, self._thinned, *weights = spilled(scratch, collections, n_jobs)
        self.weights = weights[0] if weights else None

    @property
    def encoded(self) -> Any:
        """What a model's `fit` takes in place of the table."""
        return Encoded(self.encoding, self.features) if self.encoding else self.features

    def request(self, folds: int | None = None, group: str | bool | None = None, time: str | None = None) -> Request:
        """How to split the rows. With no word on `group` or `time`, identifiers that repeat group them."""
        if group is not None or time:
            return Request(folds, self._named_column(group), self._named_column(time), self.scratch)
        return Request(folds, self._repeating_identifiers() or None, None, self.scratch, is_automatic=True)

    def _named_column(self, name: Any) -> dict[str, Any]:
        return {self.table.names[name]: self.table.kept[name]} if name else {}

    def _repeating_identifiers(self) -> dict[str, Any]:
        """Those among the features, and those that were read only in case they are such."""
        table = self.table
        if table.columns is None:
            return {}
        identifiers = repeating_identifiers(self.rows, self.choices)
        for asked_as, name in table.names.items():
            if name in (*self.columns, table.target, self.weight):
                continue
            if name in repeating_identifiers(table.columns.select([name]).rows, "auto"):
                identifiers[asked_as] = table.columns.column(name)
        return identifiers

    def checks(self, model: Any, positive: Any = None) -> Checks:
        """The model with these rows. Columns that are no features are looked at too, since one may name a subject."""
        table = self.table
        types = self.encoding.types if self.encoding else {}
        sample = Sample.of(self.rows, table.y, classifies=model.classifies, types=types)
        if table.columns is not None and (table.names or self.scratch):
            names = dict.fromkeys([*self.columns, *table.names.values()])
            sample.names = [name for name in names if name not in (table.target, self.weight)]
            sample.source = table.columns.rows
            sample.thinned = self._thinned
        return Checks(
            model, self.rows, table.y, self.weights, self.encoded if self.encoding else None, sample, positive
        )

    def held_out(self, model: Any, request: Request) -> tuple[Scores, HeldOut]:
        """The scores of the model's clones on rows that they have not seen."""
        encoded = self.encoded if self.encoding else None
        return held_out_scores(model, hold_out(model, self.rows, self.table.y, request, self.weights, encoded))

    def scores(self, model: Any) -> Scores:
        """A fitted model's scores on all the rows."""
        return scores_on(model.on_features(), self.features, self.table.y, self.table.n_rows, self.weights)

    @cached_property
    def feature_names(self) -> list[str]:
        return self.encoding.names() if self.encoding else self.table.index_names()

    @property
    def names(self) -> Any:
        """The names of the features, the target and the classes, as a picture takes them."""
        return {
            "feature_names": self.feature_names,
            "target_name": self.table.target,
            "class_names": self.table.spellings,
        }

    def class_names(self, classes: Any) -> list[str]:
        """The labels as text, spelt as in the file."""
        return list(self.table.origin.get("labels") or map(str, classes))

    def witness_tables(
        self, separability: Separability | None, *, whole: bool, intercept: bool
    ) -> list[content.ReportTable]:
        """The rows of the proof, if there is one and it fits. A feature that is 0 in all of them plays no part."""
        if separability is None or separability.witness is None:
            return []
        witness = separability.witness
        values = np.asarray(as_dense(self.features[witness]), np.float64)
        shown = np.flatnonzero(values.any(axis=0) | (values.shape[1] <= _MOST_PRINTED_COLUMNS))
        if len(witness) * len(shown) > MOST_CELLS or not (whole or len(shown) <= _MOST_PRINTED_COLUMNS):
            return []
        rows = list(map(self.table.row_name, witness))
        names = [self.feature_names[j] for j in shown.tolist()]
        labels = self.table.y[witness]
        target = self.table.target
        proof = proofs.witness_table(values[:, shown], labels, rows, names, target, intercept=intercept)
        if len(shown) < values.shape[1]:
            proof = proof._replace(note=f"{proof.note} Every other feature is 0.".strip())
        return [proof]
