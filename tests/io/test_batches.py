"""Every kind of `Batches` gives what pandas gives on the whole table."""

import operator

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from rosenblatt.data.sampling import sampled_rows
from rosenblatt.io.any_frame import batches_of
from rosenblatt.io.arrow import as_numpy
from rosenblatt.io.frame import Frame, labels_of

TABLE = pd.DataFrame({"row": np.arange(50.0), "ward": list("abcde") * 10})
KINDS = {"pandas": TABLE, "Arrow": pa.Table.from_pandas(TABLE), "Dask": dd.from_pandas(TABLE, npartitions=6)}


@pytest.fixture(params=KINDS)
def batches(request):
    return batches_of(KINDS[request.param])


def rows_of(batch):
    return as_numpy(batch["row"].chunks.cast(pa.float64()))


def all_rows(batches):
    return np.concatenate(batches.map(rows_of, 1)).tolist()


def test_map_and_reduce_keep_the_order_and_the_weights(batches):
    assert batches.names == ["row", "ward"]
    assert all_rows(batches) == TABLE["row"].tolist()
    weights = np.arange(50) % 3
    products, lengths = batches.reduce(lambda batch, own, _: list(rows_of(batch) * own), operator.add, weights, 1)
    assert products == (TABLE["row"] * weights).tolist()
    assert sum(lengths) == 50


def test_a_sample_does_not_depend_on_how_the_table_is_cut(batches):
    assert all_rows(batches_of(batches.sample(7))) == sampled_rows(50, 7).tolist()


def test_rows_and_columns_can_be_picked_and_renamed(batches):
    assert all_rows(batches.filter(lambda batch: rows_of(batch) % 10 == 0)) == [0, 10, 20, 30, 40]
    assert batches.select(["ward", "row"]).names == ["ward", "row"]
    assert all_rows(batches.select(["row"]).rename(["other"]).rename(["row"])) == TABLE["row"].tolist()
    assert batches.rename(["row", "room"]).names == ["row", "room"]


def test_results_are_stacked_in_order(batches):
    doubled = batches.to_array(lambda batch, _: 2 * rows_of(batch)[:, None], 1)
    assert np.asarray(doubled).tolist() == (2 * TABLE[["row"]]).to_numpy().tolist()
    assert np.asarray(batches.to_column(rows_of, "row")).tolist() == TABLE["row"].tolist()
    assert all_rows(batches.transform(lambda batch: pa.table({"row": -rows_of(batch)}))) == (-TABLE["row"]).tolist()


@pytest.mark.parametrize("n_rows", [40, 600])  # Only the longer column is read by its distinct objects.
@pytest.mark.parametrize(
    "levels", [["b", "a", None, np.nan, "".join("ab"), "".join("ab")], [2, 1.5, None], [1, "a", None], [None]]
)
def test_a_column_of_objects_has_the_same_cells_however_they_repeat(levels, n_rows):
    cells = np.array(levels, object)[np.random.default_rng(0).integers(len(levels), size=n_rows)]
    column = Frame(pd.DataFrame({"x": pd.Series(cells, dtype=object)}))["x"]
    expected = [None if pd.isna(cell) else cell for cell in cells]
    if levels[:2] == [1, "a"]:  # Mixed types become text.
        expected = ["" if cell is None else str(cell) for cell in cells]
    codes, values = column.distinct
    assert column.chunks.to_pylist() == values.take(codes).to_pylist() == expected
    assert len(set(values.to_pylist()[:-1])) == len(values) - 1
    assert column.take(np.array([7, 3])).chunks.to_pylist() == [expected[7], expected[3]]


@pytest.mark.parametrize("kind", ["pandas", "Arrow", "Arrow in chunks"])
@pytest.mark.parametrize("rows", [[3, 20, 41], [41, 3, 3], []])
def test_some_rows_and_columns_of_a_frame_are_what_pandas_takes(kind, rows):
    table = TABLE.assign(age=np.arange(50) * 2)
    held = table if kind == "pandas" else pa.Table.from_pandas(table)
    if kind == "Arrow in chunks":
        held = pa.Table.from_batches(held.to_batches(7))
    frame = Frame(held)
    assert frame.select(["ward"])["ward"] is frame["ward"]
    part = frame.select(["age", "ward", "row"]).take(np.arange(50)).take(np.array(rows, int))
    assert part["ward"].chunks.to_pylist() == table.ward.iloc[rows].tolist()
    assert np.array_equal(part.numbers(["row", "age"]), table[["row", "age"]].iloc[rows])
    assert (len(part), len(part.table), labels_of(part.table)) == (len(rows), len(rows), ["age", "ward", "row"])


@pytest.mark.parametrize("other", [pa.int8(), pa.uint64(), pa.float32(), pa.float16(), pa.bool_()])
@pytest.mark.parametrize("first", [pa.int16(), pa.int64(), pa.float32(), pa.float64()])
def test_arrow_numbers_of_any_two_types_make_one_matrix(first, other):
    second = pa.array([1.0, None, 0.0]).cast(other)
    table = pa.table({"a": pa.array([-32767, 2, None]).cast(first), "b": second})
    np.testing.assert_array_equal(Frame(table).numbers(["b", "a"]), [[1, -32767], [np.nan, 2], [0, np.nan]])
