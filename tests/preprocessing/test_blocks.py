"""Columns that are read, tallied and screened together, against pandas on each column alone."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rosenblatt.core.errors import DataError
from rosenblatt.io.frame import Frame
from rosenblatt.kernels.markers import is_nines
from rosenblatt.preprocessing import Choices, learn_and_transform
from rosenblatt.preprocessing.number_sums import number_sums
from rosenblatt.preprocessing.vocabulary import SHORT, Vocabulary


@pytest.mark.parametrize(("n_rows", "n_columns"), [(40, 300), (10_000, 9), (70_000, 3)])
def test_gaps_are_filled_with_the_training_rows_means_and_marked(n_rows, n_columns):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("x")
    table = table.mask(rng.random(table.shape) < 0.2).astype({"x0": "Float64", "x1": "float32"})
    table.iloc[0] = np.nan
    weights = np.append(1, rng.integers(3, size=n_rows - 1))
    features = learn_and_transform(table, weights=weights).features
    table = table.astype(float)
    means = table.mul(weights, axis=0).sum() / table.notna().mul(weights, axis=0).sum()
    assert_allclose(features[:, ::2], table.fillna(means))
    assert_array_equal(features[:, 1::2], table.isna())


@pytest.mark.parametrize("n_rows", [100, 50_000])
def test_an_outlier_among_a_few_numbers_does_not_drag_their_mean(n_rows):
    cells = np.full(n_rows, np.nan)
    cells[:32] = [1e9, *range(31)]
    tally = number_sums([cells], [()], None)[0]
    assert (tally.typical, tally.ends[0], tally.ends[-1]) == (29 + 27, 0, 1e9)


def test_infinity_among_columns_that_are_read_together_is_named():
    table = pd.DataFrame({"a": [1.0, None, 3], "b": [1, 2, np.inf], "site": ["x", "y", "x"]})
    with pytest.raises(DataError, match="column 'b'"):
        learn_and_transform(table)


@pytest.mark.parametrize("held_out", [{}, {"depth": 1e6}, {"depth": np.nan}, {"site": "west"}])
def test_a_fold_takes_nothing_from_the_whole_tables_encoding(held_out):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"depth": rng.normal(size=200), "site": rng.choice(["north", "east"], 200)})
    for column, cell in held_out.items():
        table.loc[160:, column] = cell
    choices = Choices(guarded=True)
    frame = Frame(table)
    whole = learn_and_transform(frame, choices).features
    in_fold = learn_and_transform(frame, choices, table.index < 160, fold=True).features
    assert_allclose(in_fold, learn_and_transform(table[:160], choices).encoding.transform(table))
    assert (in_fold is whole) == (not held_out)


@pytest.mark.parametrize("size", [SHORT, SHORT + 1])
def test_short_and_long_vocabularies_agree_with_pandas(size):
    texts = pd.Index([f"{'bBaé'[number % 4]}{number // 4}" for number in range(size)])
    vocabulary = Vocabulary(texts.tolist())
    wanted = np.arange(size) % 3 > 0
    part = vocabulary.take(vocabulary.in_order(wanted))
    assert part.tolist() == sorted(texts[wanted], key=lambda text: (text.lower(), text))
    assert part == Vocabulary(part.texts) != vocabulary.take(np.flatnonzero(wanted))
    for other in (vocabulary, Vocabulary(vocabulary.texts)):
        assert_array_equal(part.places(other), pd.Index(part.tolist()).get_indexer(texts))


def test_nines_are_told_as_their_spelling_tells_them():
    texts = ["9", "9.9", "98", "99", "-99", "100", "99.5", "99.9", "99.99", "99.989", "999.9999", "9990", "9" * 15]
    for text in texts:
        assert is_nines(float(text)) == bool(re.fullmatch(r"-?9{2,}(\.9+)?", text)), text
    assert is_nines(float(np.float32(999.9)))
