"""A proof's rows, by the names that they have in the user's table."""

import numpy as np

from rosenblatt.diagnostics.boundary import Separability
from rosenblatt.features import Encoded
from rosenblatt.report import content, proofs
from rosenblatt.tables.table import Table
from rosenblatt.workflow.results import feature_names

MOST_PRINTED_COLUMNS, MOST_CELLS = 8, 25_000


def row_name(table: Table, row: int) -> str:
    """Such as "line 7", or "b.csv, line 7" where there are several files."""
    place = table.places(np.array([row]))
    return place if len({where for _, where in table.files}) > 1 else place.rpartition(", ")[2]


def witness_tables(
    found: Separability | None, table: Table, encoded: Encoded, whole: bool, intercept: bool
) -> list[content.Table]:
    """The rows of the proof, if there is one and it fits. A feature that is 0 in all of them plays no part."""
    if found is None or (witness := found.witness) is None:
        return []
    values = encoded.features[witness]
    values = np.asarray(values.toarray() if hasattr(values, "toarray") else values, np.float64)
    shown = np.flatnonzero(values.any(axis=0) | (values.shape[1] <= MOST_PRINTED_COLUMNS))
    if len(witness) * len(shown) > MOST_CELLS or not (whole or len(shown) <= MOST_PRINTED_COLUMNS):
        return []
    names, rows = feature_names(table, encoded.encoding), [row_name(table, row) for row in witness]
    made = proofs.witness_table(
        values[:, shown], table.y[witness], rows, [names[j] for j in shown.tolist()], table.target, intercept=intercept
    )
    return [made._replace(note=(made.note + " Every other feature is 0." * (len(shown) < len(names))).strip())]
