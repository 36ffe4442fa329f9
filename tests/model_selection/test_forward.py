import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import rosenblatt as rb


def walk(seed, n_rows=600):
    random = np.random.default_rng(seed)
    days = pd.date_range("2020-01-01", periods=n_rows)
    return pd.DataFrame({"day": days, "x": random.normal(size=n_rows), "y": random.normal(size=n_rows).cumsum()})


def test_the_baseline_is_the_better_of_the_past_mean_and_the_last_value():
    table = walk(0)
    for name, words in (("y", "the last known value"), ("x", "the past mean")):
        y = table[name].to_numpy()
        scores = rb.evaluate(rb.LinearNeuron(), np.arange(600)[:, None] % 7, y, time=table["day"])
        starts = range(100, 600, 100)
        lasts = np.repeat([y[start - 1] for start in starts], 100)
        means = np.repeat([y[:start].mean() for start in starts], 100)
        assert scores.baseline.mse == pytest.approx(min(np.mean((y[100:] - guess) ** 2) for guess in (lasts, means)))
        assert (scores.forward, scores.baseline_guess) == (True, words)


@pytest.mark.parametrize("folds", [5, None])
def test_walks_seldom_beat_the_baseline_and_real_causes_do(folds, monkeypatch):
    monkeypatch.setattr("rosenblatt.model_selection.in_memory.ROWS_FOR_ONE_SPLIT", 100)
    tables = [walk(seed) for seed in range(40)]

    def beats(table, y):
        return rb.evaluate(rb.LinearNeuron(), table[["day", "x"]], y, folds=folds, time="day").beats_baseline

    assert sum(beats(table, table["y"]) for table in tables) <= 2
    assert all(beats(table, table["x"] + table["y"].diff().fillna(0)) for table in tables[:10])


def test_classes_that_come_in_runs_are_judged_against_the_last_class():
    table = walk(0).assign(y=np.where((np.arange(600) < 20) | (np.arange(600) > 190), "dry", "wet"))
    scores = rb.evaluate(rb.LogisticNeuron(), table[["x"]], table["y"], time=table["day"])
    y = table["y"].to_numpy()
    assert scores.baseline.accuracy == pytest.approx(np.mean(y[100:] == np.repeat(y[99:599:100], 100)))


def test_dask_has_the_baseline_of_one_split_in_memory(monkeypatch):
    monkeypatch.setattr("rosenblatt.model_selection.in_memory.ROWS_FOR_ONE_SPLIT", 100)
    table = walk(1).sample(frac=1, random_state=0).reset_index(drop=True)
    local = rb.train(table, "y", model="linear", time="day")
    lazy = rb.train(dd.from_pandas(table, npartitions=3), "y", model="linear", time="day")
    assert lazy.scores.baseline.mse == pytest.approx(local.scores.baseline.mse)
    assert "forward r²" in lazy.verdict[0].casefold()
    assert lazy.tables()[0].rows[0][0] == "forward, 120 later rows"
