"""Which arrivals `detect` takes for earthquakes."""

import numpy as np
import pytest

from rosenblatt.seismic.model import Looks
from rosenblatt.seismic.peaks import choose_earthquakes
from rosenblatt.seismic.phases import P

SENSITIVE, DEFAULT = -0.1, 0.2


@pytest.mark.parametrize(
    ("candidates", "threshold", "expected"),
    [
        pytest.param([], SENSITIVE, [], id="nothing"),
        pytest.param([(50, -0.2, -0.2)], SENSITIVE, [], id="noise"),
        pytest.param([(50, 0, -1)], SENSITIVE, [50], id="a faint P"),
        pytest.param([(50, 0, -1)], DEFAULT, [], id="too faint for the default"),
        pytest.param([(50, 0, 0.5)], SENSITIVE, [50], id="a first arrival that looks like an S"),
        pytest.param([(46, -0.2, -1), (50, -1, 1)], DEFAULT, [46], id="an S vouches for its P"),
        pytest.param([(46, -0.6, -1), (50, -1, 1)], DEFAULT, [50], id="but not for noise"),
        pytest.param([(30, -0.2, -1), (50, -1, 1)], DEFAULT, [50], id="nor for a P long before"),
        pytest.param([(46, 1, -1), (50, -1, 1)], SENSITIVE, [46], id="an S after its P"),
        pytest.param([(50, 0, -1), (50.5, 1, -1)], SENSITIVE, [50.5], id="one onset, once"),
        pytest.param([(50, 1, -1), (70, -0.05, -1)], SENSITIVE, [50], id="a bump in a coda"),
        pytest.param([(50, 1, -1), (90, 0, -1)], SENSITIVE, [50, 90], id="a faint P after a lull"),
        pytest.param([(50, 1, -1), (70, 0.05, -1)], DEFAULT, [50, 70], id="a P in a coda"),
    ],
)
def test_earthquakes_among_candidates(candidates, threshold, expected):
    """A candidate is its second, and the leads of P and of S over noise."""
    seconds, p, s = np.array(candidates, float).reshape(-1, 3).T
    class_scores = np.column_stack([0 * p, p, s])
    phases, scores = choose_earthquakes(
        (4 * seconds).astype(int), Looks(class_scores, class_scores), threshold, DEFAULT
    )
    assert seconds[phases == P].tolist() == expected
    assert (scores[phases == P] >= threshold).all()
