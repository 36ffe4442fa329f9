"""The short cuts to each value's holder, against a look at every row."""

import numpy as np
import pandas as pd
import pytest

from rosenblatt.io.frame import Frame
from rosenblatt.kernels.tallies import NOBODY, SEVERAL
from rosenblatt.preprocessing import Choices
from rosenblatt.preprocessing.holders import ROW, with_holders
from rosenblatt.preprocessing.kinds import plan_for


@pytest.mark.parametrize("n_rows", [300, 6000])
@pytest.mark.parametrize("n_copies", [1, 3])
def test_a_value_has_several_holders_if_its_rows_differ(n_rows, n_copies):
    rng = np.random.default_rng(0)
    towns = [f"town{number}" for number in rng.integers(n_rows // 3, size=n_rows)]
    table = pd.DataFrame({"town": towns, "size": rng.integers(3, size=n_rows)})
    table = pd.concat([table] * n_copies, ignore_index=True)
    frame = Frame(table)
    plan = plan_for(frame, Choices())
    for weights in (np.ones(len(table)), rng.integers(2, size=len(table))):
        tally = with_holders(plan, frame, plan.tallies(frame, weights), weights)[0]
        n_holders = table[weights > 0].groupby("town")["size"].nunique().reindex(tally.vocabulary.tolist()).fillna(0)
        assert ((tally.holders[ROW] == SEVERAL) == (n_holders > 1)).all()
        assert ((tally.holders[ROW] == NOBODY) == (n_holders == 0)).all()
