"""The tables that the explorer offers."""

import os
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rosenblatt import datasets
from rosenblatt.arrays import Array, Floats, is_sparse, to_numpy
from rosenblatt.data.labels import encode_labels
from rosenblatt.errors import DataError
from rosenblatt.plot.inputs import short
from rosenblatt.tables.files import open_files
from rosenblatt.tables.loading import load_table
from rosenblatt.tables.options import Columns, Reading

MOST_CLASSES, MOST_FEATURES = 12, 2000
OWN = "Your table"


class Offer(NamedTuple):
    """A table. It can be classified if it has `classes`, and fitted with a line if it has `values`."""

    X: Floats
    features: list[str]
    target: str
    classes: list[str] | None
    codes: Array | None
    values: Floats | None


def offer_of(X: Any, names: Sequence[Any], y: Any, target: Any) -> Offer:
    if X.shape[1] > MOST_FEATURES:
        raise DataError(f"The explorer lists up to {MOST_FEATURES:,} features, and this table has {X.shape[1]:,}.")
    X, y = np.asarray(X.toarray() if is_sparse(X) else X, dtype=np.float64), to_numpy(y).ravel()
    classes, codes, values = None, None, y.astype(np.float64) if y.dtype.kind in "iuf" else None
    if len(y) != len(X) or not np.isfinite(X).all() or pd.isna(y).any():
        raise DataError("The rows and the target must be equally long, with no missing values. Try dropna().")
    if 2 <= len(pd.unique(y)) <= MOST_CLASSES and (values is None or not (values % 1).any()):
        labels, codes = encode_labels(y)
        classes = [short(label) for label in labels]
    elif values is None:
        raise DataError(f"The explorer takes a target of numbers, or of 2 to {MOST_CLASSES} classes.")
    features = [short(name) for name in names]
    if len(set(features)) < len(features):
        features = [f"{place + 1}. {name}" for place, name in enumerate(features)]
    return Offer(X, features, short(target), classes, codes, values)


def own_table(data: Any, target: Any) -> Offer:
    """From what `explore` was given."""
    if isinstance(data, str | os.PathLike):
        if data not in datasets.BUILT_IN:
            return read_own_table([os.fspath(data)], Columns(target=target), Reading())[0]
        data = datasets.by_name(str(data))
    if isinstance(data, tuple) and target is None:
        data, target = data
    if hasattr(type(data), "to_pandas"):
        data = data.to_pandas()
    frame = data if isinstance(data, pd.DataFrame) else pd.DataFrame(to_numpy(data)).add_prefix("x")
    if target is None or (np.isscalar(target) and target not in frame):
        raise DataError(f"Name the target among the columns: {', '.join(map(repr, frame.columns[:20]))}.")
    if np.isscalar(target):
        frame, target = frame.drop(columns=[target]), frame[target]
    numbers = frame.select_dtypes(["number", "bool"], exclude="timedelta")
    if numbers.empty:
        raise DataError("The table has no column of numbers besides the target.")
    rows = numbers.to_numpy(np.float64, na_value=np.nan)
    return offer_of(rows, numbers.columns, target, getattr(target, "name", None) or "target")


def read_own_table(patterns: Sequence[str], columns: Columns, reading: Reading) -> tuple[Offer, list[str]]:
    """The table in some files, and the reader's notes. Its target may be numbers or classes."""
    with open_files(patterns, reading) as files:
        try:
            table = load_table(files, columns, regression=True)
            whole = np.abs(table.y).max() < 2**53 and not (table.y % 1).any()
            y = table.y.astype(np.int64) if whole else table.y
        except DataError:
            table = load_table(files, columns, regression=False)
            y = table.labelled()
    return offer_of(table.X, table.feature_names(), y, table.target), table.notes


@cache
def built_in() -> dict[str, Offer]:
    """The lessons' tables."""
    tables = {
        "The line": datasets.line("train"),
        "Clusters apart": datasets.by_name("clusters_apart_80"),
        "Clusters that overlap": datasets.by_name("clusters_overlap_80"),
        "XOR": datasets.xor(),
        "Earthquakes, the slice (synthetic)": datasets.detector_slice(),
        "Earthquakes, all rows (synthetic)": datasets.detector(),
    }
    offers = {name: offer_of(X, X.columns, y, y.name) for name, (X, y) in tables.items()}
    return {name: offer._replace(values=None) if offer.classes else offer for name, offer in offers.items()}
