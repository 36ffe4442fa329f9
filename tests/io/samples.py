"""A small table, and short ways to spoil it and to load it."""

import numpy as np

from rosenblatt import datasets
from rosenblatt.io.files import open_files
from rosenblatt.io.loading import load_table
from rosenblatt.io.options import split_options

X, y = datasets.detector(120)
X = X.round(4)
FRAME = X.assign(label=np.where(y, "event", "noise"))
CLEAN = FRAME.to_csv(index=False)


def each_line(change, text=CLEAN):
    return "".join(change(number, line) + "\n" for number, line in enumerate(text.splitlines()))


def with_cell(line, column, value, separator=","):
    """The clean file with one cell replaced. Lines count from 1."""
    rows = [row.split(",") for row in CLEAN.splitlines()]
    rows[line - 1][column] = value
    return "".join(separator.join(row) + "\n" for row in rows)


def load(*paths, target="label", regression=False, keep=(), **options):
    reading, columns = split_options({"target": target, **options})
    with open_files(paths, reading) as files:
        return load_table(files, columns, regression=regression, keep=keep)


def assert_clean(table, others=()):
    """The table has the sample's rows, and no columns but the sample's and the `others`."""
    assert [name.lower() for name in table.X.column_names if name not in others] == list(X)
    np.testing.assert_array_equal(table.X.drop(list(others)).to_pandas(), X)
    assert table.y.tolist() == FRAME["label"].tolist()


def arff_of(frame):
    kinds = dict.fromkeys(X, "NUMERIC") | {"label": "{event, noise}"}
    header = "".join(f"@ATTRIBUTE\t'{name}'\t{kind}\n" for name, kind in kinds.items())
    return f"% Picks\n@RELATION picks\n\n{header}\n@DATA\n{frame.to_csv(index=False, header=False, na_rep='?')}%\n"
