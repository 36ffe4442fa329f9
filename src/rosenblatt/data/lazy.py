"""Small questions about rows that may be a Dask collection, so that the layers above need not ask whether they are."""

from typing import Any

from rosenblatt.core.arrays import is_dask


def computed(column: Any) -> Any:
    """A column in memory. One that is there already, or None, is given back as it is."""
    return column.compute() if is_dask(column) else column


def computed_in_step(predicted: Any, y: Any, sample_weight: Any, n_jobs: int | None) -> tuple[Any, Any, Any]:
    """A model's output and its rows' targets and weights, all in memory. Steps that they share are run once."""
    if not is_dask(predicted):
        return predicted, computed(y), computed(sample_weight)
    from rosenblatt.data.dask.outputs import joined_in_step

    return joined_in_step(predicted, y, sample_weight, n_jobs)


def count_rows(X: Any) -> int:
    """The number of rows of any table or column. A sparse matrix has no `len`, and a list no `shape`."""
    if not is_dask(X):
        return int(X.shape[0]) if hasattr(X, "shape") else len(X)
    from rosenblatt.data.dask.sampling import lengths_of

    return sum(lengths_of(X))
