"""New rows that are clearly unlike training's are named by Python, by `predict` and by `score`."""

import warnings

import numpy as np
import pandas as pd
import pytest

import rosenblatt as rb
from rosenblatt.core.errors import UnlikeRowsWarning


def applicants(seed, n=600):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"income": random.lognormal(10.5, 0.6, n).round(), "age": random.integers(18, 80, n)})
    table["region"] = random.choice(["north", "south", "east"], n)
    return table.assign(y=table["income"] / 1000 + random.normal(0, 10, n) > table["age"])


CHANGES = {
    "larger": ("income", lambda cells: cells * 1000, []),
    "larger among plain numbers": ("income", lambda cells: cells * 1000, ["region"]),
    "smaller": ("income", lambda cells: cells / 1000, ["region"]),
    "capitals": ("region", lambda cells: cells.str.upper(), []),
    "other values": ("region", lambda cells: cells.str[0], []),
}


@pytest.mark.parametrize("name", CHANGES)
def test_every_door_names_the_column(cli, name):
    column, change, ignored = CHANGES[name]
    rb.train(applicants(0), "y", model="logistic", ignore=ignored, out="m.json", folds=0)
    model = rb.load("m.json")
    new = applicants(1)
    new[column] = change(new[column])
    new.to_csv("new.csv", index=False)
    words = f"unlike training's in '{column}':"
    for method in (model.predict, model.predict_proba, model.decision_function):
        with pytest.warns(UnlikeRowsWarning, match=words):
            method(new)
    assert words in cli("predict", "m.json", "new.csv").err
    assert words in cli("score", "m.json", "new.csv").out.splitlines()[1]
    assert words in rb.score(model, new).verdict[1]
    assert words in rb.train(applicants(0), "y", ignore=ignored, test=new, folds=0).verdict[1]


def test_one_row_is_enough_for_a_far_number():
    table = applicants(0)
    model = rb.train(table, "age", folds=0).model
    with pytest.warns(UnlikeRowsWarning, match="'income'"):
        model.predict(table[:1].assign(income=4e7))


def test_ordinary_rows_and_a_few_odd_cells_pass_quietly():
    model = rb.train(applicants(0), "y", folds=0).model
    new = applicants(1)
    with warnings.catch_warnings(action="error"):
        for size in (1, 5, 30):
            for start in range(0, 20 * size, size):
                model.predict(new[start : start + size])
        new.loc[:3, ["income", "region"]] = 1e9, "west"
        model.predict(new)
    assert not rb.score(model, new).doubts
