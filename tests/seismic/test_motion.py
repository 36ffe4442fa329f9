"""A step's onset and polarisation."""

import numpy as np
import obspy
import pytest
from scipy.linalg import eigh

from rosenblatt import seismic
from rosenblatt.seismic import motion
from rosenblatt.seismic.power import Power

STEP = 250


def shaken_along(direction):
    """Two windows of noise at 100 Hz, in the second of which the ground moves along that line from the step on."""
    random = np.random.default_rng(0)
    waves = random.normal(size=(3, 2, 550))
    waves[:, 1, STEP:] += np.outer(direction, random.normal(size=300))
    return waves


def polarisation(waves):
    return dict(zip(motion.POLARISATION_NAMES, motion.polarisation_features(waves, STEP, 100)[1], strict=True))


def test_polarisation_against_least_squares_and_scipy():
    waves = shaken_along([5, 3, -2])
    found = polarisation(waves * np.reshape([1e-6, 1, 300], (3, 1, 1)))
    before, after = waves[:, 1, STEP - 175 : STEP - 25], waves[:, 1, STEP : STEP + 100]
    least, middle, most = np.log(eigh(after @ after.T, before @ before.T, eigvals_only=True))
    unexplained = np.linalg.lstsq(after[1:].T, after[0], rcond=None)[1][0] / (after[0] @ after[0])
    assert found["polarisation_linear_0_to_1s"] == pytest.approx(most - middle, abs=1e-3)
    assert found["polarisation_planar_0_to_1s"] == pytest.approx(middle - least, abs=1e-3)
    assert found["polarisation_slant_0_to_1s"] == pytest.approx(3 * np.sqrt(1 - unexplained), abs=1e-3)


def test_turning_the_horizontals_changes_no_polarisation():
    waves = shaken_along([5, 3, -2])
    turned = np.einsum("ij,jwn->iwn", [[1, 0, 0], [0, 0.6, 0.8], [0, -0.8, 0.6]], waves)
    assert polarisation(turned) == pytest.approx(polarisation(waves), abs=1e-3)


def test_an_onset_beside_its_step():
    squares = np.where(np.arange(550) < STEP + 20, 1.0, 50.0)[np.newaxis]
    assert motion.onset_features([Power(squares)], STEP, 100)[0] == pytest.approx([*[np.log(50)] * 4, 4 * 0.2])


def test_channels_that_are_copies_of_one_another():
    stream = obspy.read()
    expected = seismic.pick(stream)[0]
    for trace in stream[1:]:
        trace.data = stream[0].data.copy()
    found = seismic.pick(stream)
    assert abs(found[0].time - expected.time) < 0.1
    assert np.isfinite([own.score for own in found]).all()
