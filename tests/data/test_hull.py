import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import nnls

from rosenblatt.data.hull import nearest_shares
from rosenblatt.diagnostics.hulls import independent_columns


@pytest.mark.parametrize("kind", ["plain", "whole numbers", "repeated columns"])
def test_the_nearest_point_is_scipys(kind):
    for seed in range(60):
        random = np.random.default_rng(seed)
        signed = random.normal(seed % 3 / 2, 1, (random.integers(1, 90), random.integers(1, 25)))
        signed = {"whole numbers": signed.round(), "repeated columns": np.tile(signed, 2)}.get(kind, signed)
        system, goal = np.vstack([signed.T, np.ones(len(signed))]), np.append(np.zeros(signed.shape[1]), 1)
        shares = nearest_shares(signed)
        assert shares.min() >= 0
        assert np.count_nonzero(shares) <= np.linalg.matrix_rank(system)
        assert_allclose(system @ shares, system @ nnls(system, goal, maxiter=10_000)[0], atol=1e-10)


@pytest.mark.parametrize(("rows", "rank"), [(40, 5), (4, 3)])
def test_independent_columns_span_the_rest(rows, rank):
    random = np.random.default_rng(0)
    values = random.integers(-9, 9, (rows, 5)) @ random.integers(-9, 9, (5, 12)) + 100.0
    kept = independent_columns(values)
    assert len(kept) == np.linalg.matrix_rank(values[:, kept] - values[0, kept]) == rank
