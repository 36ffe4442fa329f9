import itertools

import numpy as np
import pytest
from sklearn.datasets import load_diabetes, load_iris

import rosenblatt as rb
from rosenblatt.explorer.data import own_table
from rosenblatt.explorer.layout import tabs_for

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def test_every_corner_of_the_lines_controls_draws():
    line, _ = tabs_for(None)
    dials = line.rate, line.iterations, line.tolerance, line.weight, line.bias
    for values in itertools.product((1e-6, 10), (1, 100_000), (1e-8, 10), (-50, 50), (-50, 5000)):
        for dial, value in zip(dials, values, strict=True):
            dial.box.value = value
        assert ("Diverged" in line.result.div.text) == (values[0] == 10)
        assert line.sources["bias"].data["y"][0] == values[4]
        assert np.isfinite(line.sources["cost"].data["y"]).all()


def test_the_boundary_drawn_is_the_librarys():
    _, tab = tabs_for(None)
    tab.data.value, tab.tie.value, tab.rate.box.value, tab.epochs.box.value = (
        "Clusters that overlap",
        "negative",
        0.7,
        12,
    )
    drawn = tab.sources["boundary"].data
    assert np.column_stack([*drawn["xs"], *drawn["ys"]]) @ [1.653794, 1.935339] + 0.7 == pytest.approx([0, 0], abs=1e-4)
    assert "42 of 80" in tab.result.div.text


def test_removing_a_whole_class_and_bringing_it_back():
    _, tab = tabs_for(None)
    tab.data.value = "XOR"
    for point in ((0, 0), (1, 1)):
        tab.click(*point)
    assert "second class" in tab.verdict.div.text
    tab.click(0, 0)
    assert "Separable" in tab.verdict.div.text


def test_the_users_own_tables():
    _, tab = tabs_for(own_table(load_iris(as_frame=True).frame, "target"))
    assert len(tab.sources["regions"].data["xs"]) == 3
    assert "Not separable" in tab.verdict.div.text
    line, tab = tabs_for(own_table(*load_diabetes(return_X_y=True)))
    assert (line.data.value, tab.data.value) == ("Your table", "Clusters apart")
    with pytest.raises(ValueError, match="Name the target"):
        rb.explore(load_iris(as_frame=True).frame, "species")
