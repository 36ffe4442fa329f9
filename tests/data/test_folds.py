import numpy as np
import pytest
from sklearn.model_selection import TimeSeriesSplit

from rosenblatt.data.folds import PartitionSplitter, Splitter, group_folds, last_fold_start, random_folds, time_folds


@pytest.mark.parametrize("seed", range(10))
def test_folds_are_even_and_keep_what_belongs_together(seed):
    random = np.random.default_rng(seed)
    n_rows, count = random.integers(100, 500), random.integers(2, 8)
    classes = random.choice(3, n_rows, p=[0.8, 0.15, 0.05])
    folds = random_folds(n_rows, count, classes, seed)
    for some in (folds, *(folds[classes == code] for code in range(3))):
        assert np.ptp(np.bincount(some, minlength=count)) <= 1
    assert (folds == random_folds(n_rows, count, classes, seed)).all()

    groups = np.unique(random.integers(30, size=n_rows), return_inverse=True)[1]
    folds = group_folds(groups, count, classes, seed)
    assert all(len(set(folds[groups == group])) == 1 for group in groups)
    assert np.bincount(folds, minlength=count).min() > n_rows / count / 2

    times = random.integers(40, size=n_rows)
    folds = time_folds(times, count)
    assert all(times[folds == k].max() < times[folds == k + 1].min() for k in range(count - 1))


def test_a_rare_class_reaches_every_fold_of_groups():
    groups = np.repeat(np.arange(50), 4)
    classes = (np.arange(200) % 40 == 7).astype(int)
    assert sorted(group_folds(groups, 5, classes)[classes == 1]) == [0, 1, 2, 3, 4]


def test_a_crowded_last_time_still_leaves_a_past():
    assert time_folds(np.array([1] + [2] * 99), 5).tolist() == [0] + [1] * 99


@pytest.mark.parametrize("grouped", [False, True])
def test_each_row_is_tested_once_and_trained_on_otherwise(grouped):
    random = np.random.default_rng(0)
    y = random.integers(3, size=200)
    groups = np.arange(200) // 4 if grouped else None
    train, test = np.array(list(Splitter(4, stratified=True).masks(y, groups))).swapaxes(0, 1)
    assert (test.sum(axis=0) == 1).all()
    assert (train == ~test).all()
    (only,) = Splitter(4, once=True, stratified=True).masks(y, groups)
    assert (only.test == test[-1]).all()


def test_times_are_split_as_scikit_learn_does_and_a_row_with_none_is_left_out():
    time = np.append(np.arange(60.0), np.nan)
    expected = TimeSeriesSplit(5).split(time[:-1])
    for masks, rows in zip(Splitter().masks(time, time=time), expected, strict=True):
        assert [np.flatnonzero(mask).tolist() for mask in masks] == [each.tolist() for each in rows]


def test_partitions_split_by_time_as_the_whole_table_does():
    time = np.random.default_rng(0).integers(50, size=300).astype(float)
    time[::17] = np.nan
    (whole,) = Splitter(once=True).masks(time, time=time)
    splitter = PartitionSplitter(first_test_time=last_fold_start(time[~np.isnan(time)], 5))
    pieces = [next(splitter.masks(part, time=part)) for part in np.split(time, 3)]
    assert (np.hstack(pieces) == whole).all()
