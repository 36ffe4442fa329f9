"""Groups that are found through shapes are those that each cell would give."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from rosenblatt.io import dates, durations, quantities
from rosenblatt.io.shapes import groups_of

FORMS = ["#/#/20## ##:##", "#:##:##.# pm +0#:30", "20##Q#", "20##0#1#", "-# days +##:##:##", "#h #,#m", "##:##"]
FORMS += ["##.# kg", "€#M", "## m#", "# g/cm#", "null bhp", "# µs", "#", "words", ""]


@pytest.mark.parametrize("pattern", [dates._PARTS, durations._DURATION, quantities._QUANTITY], ids=["d", "t", "q"])
@pytest.mark.parametrize("n_cells", [0, 1, 3000])
def test_the_groups_are_those_of_each_cell(pattern, n_cells):
    random = np.random.default_rng(0)
    forms = random.choice(FORMS, n_cells + 1)
    cells = ["".join(str(random.integers(10)) if letter == "#" else letter for letter in form) for form in forms]
    text = pa.array(cells)[1:]
    assert groups_of(text, pattern) == pc.extract_regex(text, pattern).flatten()
