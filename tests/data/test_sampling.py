"""No sample may fall in step with rows that repeat."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import rosenblatt as rb
from rosenblatt.data.dask.sampling import sample_of
from rosenblatt.data.sampling import sampled_by_part, sampled_rows, times_drawn
from rosenblatt.io.arrow import some_cells


@pytest.mark.parametrize("count", [0, 1, 5, 64, 2000])
def test_a_sample_has_as_many_different_rows_as_were_asked_for(count):
    for n_rows in (0, 1, count, count + 1, 2 * count + 1, 100_003, 10**12):
        rows = sampled_rows(n_rows, count)
        assert len(rows) == min(n_rows, count)
        assert (np.diff(rows, prepend=-1, append=n_rows) > 0).all()


@pytest.mark.parametrize("count", [256, 2000])
def test_every_phase_of_every_period_gets_its_share(count):
    from scipy.stats import chi2

    periods = [*range(2, count // 8), *([365] if count > 1000 else [])]
    for rows_a_run in (1.25, 1.5, 2, 2.5, 3, 6.5, 7, 12, 13, 21, 24, 34, 55, 60, 89, 168, 365, 1440):
        n_rows = int(count * rows_a_run)
        rows = sampled_rows(n_rows, count)
        for period in periods:
            expected = np.bincount(np.arange(n_rows % period), minlength=period) + n_rows // period
            expected = expected * count / n_rows
            surprise = ((np.bincount(rows % period, minlength=period) - expected) ** 2 / expected).sum()
            assert chi2.sf(surprise, period - 1) > 1e-6, (n_rows, period)


@pytest.mark.parametrize("period", [2, 3, 7, 8, 24])
def test_rows_are_drawn_by_their_chances_in_every_phase(period):
    for chances in (np.full(period, 1 / period), np.linspace(0, 0.9, period)):
        drawn = times_drawn(np.tile(chances, 10_000)).reshape(-1, period)
        assert drawn.mean(axis=0) == pytest.approx(chances, abs=0.02)


def test_a_sorted_table_is_covered_evenly():
    assert np.bincount(sampled_rows(100_000, 1000) // 1000).tolist() == [10] * 100


def test_the_rows_are_the_same_however_the_table_is_cut():
    rows, values = sampled_rows(2400, 100).tolist(), np.arange(2400)
    for cuts in ([], [0, 0, 7, 2400], range(24, 2400, 24)):
        parts = np.split(values, cuts)
        places = sampled_by_part(list(map(len, parts)), 100)
        assert np.concatenate([part[own] for part, own in zip(parts, places, strict=True)]).tolist() == rows
        assert some_cells(pa.chunked_array(parts), 100).to_pylist() == rows
    frame = dd.from_pandas(pd.DataFrame({"row": values}), npartitions=7)
    X, y = sample_of(frame, frame["row"].to_dask_array(), count=100)
    assert X["row"].tolist() == y.tolist() == rows


@pytest.mark.parametrize("period", [2, 3, 7, 12, 24, 52, 60, 168])
@pytest.mark.parametrize("cycles", [64, 256, 512])
def test_a_gap_in_a_cycle_is_filled_with_its_mean(period, cycles):
    hours = np.arange(period * cycles)
    sunshine = 800 * np.maximum(0, -np.cos(2 * np.pi * hours / period))
    gap = pd.DataFrame({"sunshine": [np.nan]})
    for seen in (pd.DataFrame({"sunshine": sunshine}), pd.DataFrame({"sunshine": [*sunshine, np.nan]})):
        assert np.asarray(rb.Features().fit(seen).transform(gap))[0, 0] == pytest.approx(sunshine.mean())


@pytest.mark.parametrize(("period", "n_rows"), [(2, 3000), (7, 13_000), (7, 14_000), (12, 23_000), (24, 47_000)])
def test_a_flag_that_comes_round_has_its_true_importance(period, n_rows):
    flag = np.arange(n_rows) % period == 0
    frame = pd.DataFrame({"flag": flag.astype(float), "x": np.random.default_rng(0).normal(size=n_rows)})
    run = rb.train(frame.assign(y=10 * frame["flag"] + frame["x"]), "y", model="linear", folds=0)
    assert run.importance["flag"] == pytest.approx(10 * np.abs(flag - flag.mean()).mean(), rel=0.25)


def test_the_rows_kept_for_a_picture_of_the_errors_have_every_phase():
    phase = np.arange(299_999) % 3.0
    frame = pd.DataFrame({"x": phase, "y": phase})
    kept = rb.train(frame, "y", model="linear", folds=0).scores.actual
    assert np.bincount(kept.astype(int)) / len(kept) == pytest.approx([1 / 3] * 3, abs=0.01)


def test_the_rows_pictured_from_a_table_on_disk_have_every_weekday(tmp_path):
    from rosenblatt.workflow.sources import TableInput

    days = np.arange(7000)
    pd.DataFrame({"weekday": days % 7, "y": days % 7 * 2}).to_csv(path := tmp_path / "days.csv", index=False)
    with TableInput.of(path, {"target": "y", "memory_limit": 0.001}).opened() as source:
        table = source.table(regression=True)
        assert not table.in_memory
        some = table.sample(1000)
    assert (some.X["weekday"].to_numpy() * 2 == some.y).all()
    assert np.bincount(some.y.astype(int) // 2) / 1000 == pytest.approx([1 / 7] * 7, abs=0.04)
