import numpy as np
import pytest
from numpy.testing import assert_allclose

from rosenblatt.data.checks import regression_part
from rosenblatt.data.moments import column_moments, part_moments
from rosenblatt.data.outliers import robust_moments, usual_range
from rosenblatt.data.parts import LocalParts


def test_merged_moments_are_the_whole_tables():
    random = np.random.default_rng(0)
    X = random.normal(5, 2, (90, 4)) * (random.random((90, 4)) < 0.7)
    weights = random.random(90)
    merged = part_moments(regression_part(X[:20], 0.0, weights[:20]))
    merged = merged.merge(part_moments(regression_part(X[20:], 0.0, weights[20:])))
    assert_allclose(merged.mean, np.average(X, axis=0, weights=weights))
    assert_allclose(merged.variance, np.cov(X.T, aweights=weights, ddof=0).diagonal())
    assert_allclose(merged.filled, np.average(X != 0, axis=0, weights=weights))

    swapped = merged.select(slice(2, None)).beside(merged.select(np.arange(2)))
    expected = part_moments(regression_part(X[:, [2, 3, 0, 1]], 0.0, weights))
    for actual, wanted in zip(swapped, expected, strict=True):
        assert_allclose(actual, wanted)


@pytest.mark.parametrize(("extreme", "is_outlier"), [(40, False), (90, True)])
def test_a_column_has_outliers_from_four_times_its_winsorised_deviation(extreme, is_outlier):
    X = np.random.default_rng(0).normal(size=(200, 2))
    X[0, 1] = extreme
    parts = LocalParts(regression_part(X, 0.0, None))
    robust = robust_moments(parts, column_moments(parts), None)
    ordered = np.sort(X[:, 1])
    winsorised = ordered.clip(ordered[9], ordered[-10])
    assert (X[:, 1].std() > 4 * winsorised.std()) == is_outlier
    assert_allclose(robust.variance, [X[:, 0].var(), winsorised.var() if is_outlier else X[:, 1].var()])


def test_an_outlier_does_not_widen_the_usual_range():
    values = np.arange(32.0)
    values[-1] = 1e9
    assert usual_range(values[np.newaxis], np.array([32])) == (2 - 27, 29 + 27)
