"""A column of typed cells is written as Python writes each of them."""

import numpy as np
import pytest

from rosenblatt.io.spelling import spelt_column

EDGES = [0.0, -0.0, 1e-4, 9.9e-5, 9_999_999_999.0, 1e10, 12_345_678_901.0, 1e16, 2**53 + 1, -3, float("inf"), np.nan]


@pytest.mark.parametrize("mark", [".", ","])
@pytest.mark.parametrize("others", [[], [None], [None, 10**400], ["a.b"], [True]])
def test_numbers_of_every_size(mark, others):
    random = np.random.default_rng(0)
    sizes = random.normal(size=500) * 10.0 ** random.integers(-8, 20, 500)
    numbers = [*EDGES, *sizes.tolist(), *sizes.round().tolist()]
    expected = [repr(number).removesuffix(".0").replace(".", mark) for number in numbers]
    expected += ["" if other is None else str(other) for other in others]
    assert spelt_column([*numbers, *others], mark).to_pylist() == expected


@pytest.mark.parametrize("cells", [[], [None], ["é", ""], ["1.5", None]])
def test_text_stays_as_it_is(cells):
    assert spelt_column(cells, ",").to_pylist() == [cell or "" for cell in cells]
