"""A table with its features, which training and diagnosis both start from."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from rosenblatt.core.arrays import is_dask
from rosenblatt.diagnostics.boundary import Separability
from rosenblatt.io.table import Table
from rosenblatt.kernels.rows import as_dense
from rosenblatt.model_selection.evaluate import held_out_scores, scores_on
from rosenblatt.model_selection.fitting import hold_out, names_in, repeating_identifiers
from rosenblatt.model_selection.metrics import Scores
from rosenblatt.model_selection.outcomes import HeldOut, on_features
from rosenblatt.model_selection.splits import Request
from rosenblatt.preprocessing import Choices, Encoded, is_table, learn_and_transform
from rosenblatt.preprocessing.frames import Frame
from rosenblatt.workflow.report import content, proofs

MOST_CELLS = 25_000
_MOST_PRINTED_COLUMNS = 8


class Prepared:
    """The features are by the `given` choices and the table's own. Out of core, they may be kept in `scratch`."""

    def __init__(
        self,
        table: Table,
        given: Choices,
        n_jobs: int | None,
        left_out: Sequence[str] = (),
        scratch: Path | None = None,
    ) -> None:
        self.table = table
        self.scratch = scratch
        self.columns = names_in(table.X) if is_table(table.X) else []  # A LIBSVM file is numbers already.
        self.choices = Choices(
            (*table.categorical, *given.categorical),
            (*table.text, *given.text),
            (*(name for name in left_out if name in self.columns and not table.chosen), *given.ignore),
            (*self.columns * table.chosen, *given.keep),
            table.types | given.types,
        )
        self.rows = table.X
        self.encoding = None
        self.features = table.X
        if self.columns:
            self.rows = Frame(table.X) if table.in_memory else table.X
            self.encoding, self.features = learn_and_transform(self.rows, self.choices, n_jobs=n_jobs)
        if scratch:
            from rosenblatt.data.dask.spilling import spilled

            self.features, table.y = spilled(scratch, [self.features, table.y], n_jobs)
        self.notes = [*table.notes, *(self.encoding.notes if self.encoding else ())]

    @property
    def encoded(self) -> Any:
        """What a model's `fit` takes in place of the table."""
        return Encoded(self.encoding, self.features) if self.encoding else self.features

    def request(self, folds: int | None = None, group: Any = None, time: str | None = None) -> Request:
        """With no word on `group` or `time`, identifiers that repeat group the rows, even those that are ignored."""
        table = self.table
        groups, times = ({table.names[name]: table.kept[name]} if name else {} for name in (group, time))
        if group is not None or time:
            return Request(folds, groups, times, self.scratch)
        groups = repeating_identifiers(table.X, self.choices) if self.columns else {}
        for name, cells in table.kept.items():
            if table.names[name] not in (*self.columns, table.target):
                alone = cells.to_frame(name) if is_dask(cells) else pa.table({name: cells})
                groups |= repeating_identifiers(alone, "auto")
        return Request(folds, groups or None, None, self.scratch)

    def held_out(self, model: Any, request: Request) -> tuple[Scores, HeldOut]:
        """The scores of the model's twins on rows that they have not seen."""
        encoded = self.encoded if self.encoding else None
        return held_out_scores(model, hold_out(model, self.rows, self.table.y, request, encoded=encoded))

    def scores(self, model: Any) -> Scores:
        """A fitted model's, on all the rows."""
        return scores_on(on_features(model), self.features, self.table.y, self.table.n_rows)

    @cached_property
    def feature_names(self) -> list[str]:
        return self.encoding.names() if self.encoding else self.table.index_names()

    @property
    def names(self) -> Any:
        """Those of the features and the target, as a picture takes them."""
        return {"feature_names": self.feature_names, "target_name": self.table.target}

    def class_names(self, classes: Any) -> list[str]:
        """The labels as text, spelt as in the file."""
        return list(self.table.origin.get("labels") or map(str, classes))

    def row_name(self, row: int) -> str:
        """Such as "line 7", or "b.csv, line 7" where there are several files."""
        place = self.table.places(np.array([row]))
        return place if len({where for _, where in self.table.files}) > 1 else place.rpartition(", ")[2]

    def witness_tables(self, found: Separability | None, *, whole: bool, intercept: bool) -> list[content.ReportTable]:
        """The rows of the proof, if there is one and it fits. A feature that is 0 in all of them plays no part."""
        if found is None or (witness := found.witness) is None:
            return []
        values = self.features[witness]
        values = np.asarray(as_dense(values), np.float64)
        shown = np.flatnonzero(values.any(axis=0) | (values.shape[1] <= _MOST_PRINTED_COLUMNS))
        if len(witness) * len(shown) > MOST_CELLS or not (whole or len(shown) <= _MOST_PRINTED_COLUMNS):
            return []
        rows = list(map(self.row_name, witness))
        names = [self.feature_names[j] for j in shown.tolist()]
        labels = self.table.y[witness]
        target = self.table.target
        made = proofs.witness_table(values[:, shown], labels, rows, names, target, intercept=intercept)
        others = " Every other feature is 0." * (len(shown) < values.shape[1])
        return [made._replace(note=(made.note + others).strip())]
