"""The second look's features."""

import numpy as np
import pytest

from rosenblatt.seismic.candidates import Candidates
from rosenblatt.seismic.energies import TICK
from rosenblatt.seismic.neighbours import NAMES, neighbour_features


@pytest.mark.parametrize(("sounds_like", "sign"), [(0, -1), (1, 1)])
def test_a_doubtful_arrival_is_likened_to_the_p_and_s_waves_nearby(sounds_like, sign):
    """A P, its S, a doubtful arrival, and another that is too late to hear them."""
    ticks = np.array([0, 12, 100, 1000])
    waves = np.random.default_rng(0).normal(size=(2, 2, 8))
    spectra = np.array([*waves, waves[sounds_like] + 5, waves[sounds_like]])
    scores = np.array([[0, 1, 0], [0, 0, 1], [0, 0.1, 0.1], [0, 0.1, 0.1]])
    candidates = Candidates(
        ticks, ticks * TICK, ticks < 0, np.zeros((4, 0)), np.ones(4), spectra, 0, np.ones((2, 1100))
    )
    features = dict(zip(NAMES, neighbour_features(candidates, scores)[1].T, strict=True))
    for name in ("unlike_p_less_s_spectrum", "unlike_p_less_s_contrast"):
        assert sign * features[name][2] > 1
    assert not any(values[3] for name, values in features.items() if name.startswith("unlike_"))
