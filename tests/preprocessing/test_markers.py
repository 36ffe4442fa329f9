"""Which repeated values stand for a missing one."""

import numpy as np
import pytest

from rosenblatt.preprocessing.markers import find_markers

RANDOM = np.random.default_rng(0)
COLUMNS = {
    "normal": RANDOM.normal(50, 10, 3000),
    "wide": RANDOM.normal(500, 200, 3000),
    "income": RANDOM.lognormal(10, 1, 3000),
    "age": RANDOM.integers(18, 90, 3000).astype(float),
    "grade": RANDOM.integers(1, 6, 3000).astype(float),
    "flag": RANDOM.integers(2, size=3000).astype(float),
}


@pytest.mark.parametrize("share", [0.01, 0.05, 0.4])
@pytest.mark.parametrize("name", COLUMNS)
def test_a_marker_is_found_in_any_share_of_any_column(name, share):
    values = COLUMNS[name].copy()
    assert find_markers(values) == ()
    values[: int(share * len(values))] = -999
    assert find_markers(values) == (-999,)


def test_several_markers_are_found_beside_gaps_and_a_slip():
    values = np.concatenate([COLUMNS["normal"][:500], [-999, -998, 9999, np.nan] * 20, [1e7]])
    assert find_markers(values) == (-999, -998, 9999)


@pytest.mark.parametrize(
    "values",
    [
        pytest.param(np.append(COLUMNS["normal"] + 1000, np.zeros(4000)), id="mostly zeros"),
        pytest.param(np.append(COLUMNS["income"], np.zeros(1000)), id="no income"),
        pytest.param(np.repeat([0, 100, 101, 102], 30), id="a control among doses"),
        pytest.param(np.repeat([0, 1, 10, 100, 1000], 30), id="doses"),
        pytest.param(np.repeat([0, 999], 50), id="two values"),
        pytest.param(np.minimum(COLUMNS["age"] + 20, 99), id="a ceiling"),
        pytest.param(np.repeat([*range(1, 40), 200], 12), id="a large country in each year"),
        pytest.param(np.append(COLUMNS["normal"][:500], 999_999), id="one slip"),
        pytest.param(np.full(9, np.nan), id="no value"),
    ],
)
def test_real_values_are_no_markers(values):
    assert find_markers(values) == ()


def test_zero_is_one_among_numbers_that_are_far_from_it():
    assert find_markers(np.append(np.arange(19_000, 19_400), [0] * 8)) == (0,)
