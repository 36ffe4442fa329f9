import numpy as np
import pytest

from rosenblatt.kernels.shuffle import shuffle, spare_length


def order(count, seed=0, epoch=0):
    places = np.empty(count, np.uint32)
    shuffle(places, np.empty(spare_length(count), np.uint32), seed, epoch)
    return places


@pytest.mark.parametrize("count", [1, 2, 1000, 2**15, 2**15 + 5, 100_003])
def test_every_row_comes_once(count):
    assert (np.sort(order(count)) == np.arange(count)).all()


@pytest.mark.parametrize("count", [5000, 200_000])
def test_neighbours_come_from_all_over_and_differ_by_epoch(count):
    later_half = order(count) >= count // 2
    assert np.mean(later_half[1:] != later_half[:-1]) == pytest.approx(0.5, abs=0.03)
    assert np.mean(order(count) == order(count, epoch=1)) < 0.01
    assert np.mean(order(count) == order(count, seed=1)) < 0.01
