import numpy as np
import pytest

from rosenblatt.data.folds import group_folds, random_folds, time_folds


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
