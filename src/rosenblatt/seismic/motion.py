"""What the samples show of a clear step: how sharply it begins, and which way the ground moves.

A P moves the ground along one slanted line, and an S across that line. No feature here changes with a channel's gain.
"""

from collections.abc import Sequence

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.seismic.power import Power
from rosenblatt.seismic.rises import DIRECTIONS

# An onset's gain is that of so many seconds after it, over so many before.
_GAIN_SPANS_S = (0.1, 0.2), (0.25, 0.5), (0.5, 1), (1, 2)
# In seconds from the step.
_BACKGROUND_S = -1.75, -0.25
_WINDOWS_S = (-0.1, 0.4), (0, 1), (1, 2)
# Two channels may be copies of one another. This keeps their covariance invertible.
_RIDGE = 1e-6
# A correlation lies between 0 and 1, where the other features reach 4.
_WEIGHT = 3

ONSET_NAMES = [
    f"onset_{name}_{direction}"
    for direction in DIRECTIONS
    for name in (*(f"gain_{after:g}s" for after, _ in _GAIN_SPANS_S), "offset")
]
POLARISATION_NAMES = [
    "polarisation_slant_before",
    *(
        f"polarisation_{name}_{first:g}_to_{last:g}s"
        for first, last in _WINDOWS_S
        for name in ("slant", "linear", "planar", "linear_horizontal")
    ),
]
NAMES = [*ONSET_NAMES, *POLARISATION_NAMES]


def onset_features(powers: Sequence[Power], step: int, rate_hz: float) -> Floats:
    """A row (`ONSET_NAMES`) for each window of the two directions' powers, whose sample `step` is the step."""
    columns = []
    for power in powers:
        steps = np.full((len(power.sums), 1), step)
        onset = power.onset(steps - round(rate_hz), steps + round(0.8 * rate_hz), round(0.5 * rate_hz))
        after, before = np.round(np.transpose(_GAIN_SPANS_S) * rate_hz).astype(int)
        columns.append(power.level(onset, onset + after) - power.level(onset - before, onset))
        columns.append(4 * np.abs(onset - step) / rate_hz)
    return np.hstack(columns)


def polarisation_features(waves: Floats, step: int, rate_hz: float) -> Floats:
    """A row (`POLARISATION_NAMES`) for each window. `waves` is (component, window, sample), with the vertical first."""
    waves = waves / np.sqrt((waves**2).mean(axis=-1, keepdims=True) + 1e-300)

    def covariances(first_s: float, last_s: float) -> Floats:
        span = waves[..., step + round(first_s * rate_hz) : step + round(last_s * rate_hz)]
        return np.asarray(np.einsum("iwn,jwn->wij", span, span) / span.shape[-1] + _RIDGE * np.eye(3))

    background = covariances(*_BACKGROUND_S)
    motions = np.stack([covariances(*window) for window in _WINDOWS_S])
    least, middle, most = _log_gains(motions, background)
    across, along = _log_gains(motions[..., 1:, 1:], background[:, 1:, 1:])
    by_window = np.stack([_slant(motions), most - middle, middle - least, along - across], axis=1)
    return np.vstack([_slant(background), *by_window]).T


def _slant(covariances: Floats) -> Floats:
    """The multiple correlation of the vertical with the horizontals."""
    unexplained = 1 / (covariances[..., 0, 0] * np.linalg.inv(covariances)[..., 0, 0])
    return np.asarray(_WEIGHT * np.sqrt((1 - unexplained).clip(0)))


def _log_gains(motions: Floats, background: Floats) -> Floats:
    """How far the power rose along each principal axis: the generalised eigenvalues, on the first axis, least first."""
    whitening = np.linalg.inv(np.linalg.cholesky(background))
    gains = np.linalg.eigvalsh(whitening @ motions @ whitening.transpose(0, 2, 1))
    return np.asarray(np.moveaxis(np.log(gains), -1, 0))
