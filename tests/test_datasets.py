"""The tables that no line separates. The lessons' own tables are checked in test_lessons.py."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from rosenblatt import datasets
from rosenblatt.core.errors import SettingError


@pytest.mark.parametrize("name", ["circles", "moons", "spiral"])
def test_a_line_fails_where_a_curve_succeeds(name):
    X, y = datasets.by_name(name)
    assert y.value_counts().tolist() == [100, 100]
    assert LogisticRegression().fit(X, y).score(X, y) < 0.92
    assert cross_val_score(KNeighborsClassifier(1), X, y).mean() >= 0.97


def test_circles_without_noise_lie_on_their_radii():
    X, y = datasets.circles(51, noise=0)
    np.testing.assert_allclose(np.hypot(X["x1"], X["x2"]), np.where(y == 1, 0.5, 1))


def test_parity_of_two_bits_is_xor():
    assert all(ours.equals(theirs) for ours, theirs in zip(datasets.parity(2), datasets.xor(), strict=True))


def test_sizes_that_make_no_table_are_refused():
    with pytest.raises(SettingError, match="bits"):
        datasets.parity(40)
    with pytest.raises(SettingError, match="at least 2"):
        datasets.moons(1)
