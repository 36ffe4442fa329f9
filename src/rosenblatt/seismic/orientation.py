"""Which channel is the vertical, where their names do not say, as with 1, 2 and 3 on the sea floor."""

import numpy as np

from rosenblatt.seismic.candidates import candidates_in
from rosenblatt.seismic.channels import all_horizontal
from rosenblatt.seismic.energies import TICKS_A_SECOND, Stretch
from rosenblatt.seismic.model import Detector
from rosenblatt.seismic.peaks import choose_arrivals
from rosenblatt.seismic.phases import NOISE

_MINUTE = 60 * TICKS_A_SECOND
_MINUTES_HEARD = 4


def lacks_orientation(stretch: Stretch) -> bool:
    """Also where one of three channels is dead, or a hydrophone is numbered as a fourth."""
    channels = [component.channel for component in stretch.components]
    return len(channels) > 1 and not stretch.has_vertical and not all_horizontal(channels)


def oriented(stretch: Stretch, detector: Detector) -> Stretch:
    """With the vertical under which the neuron is surest of the P and S waves in the loudest minutes."""
    minutes = _loudest_minutes(stretch)

    def sureness(guess: Stretch) -> float:
        total = 0.0
        for minute in minutes:
            candidates = candidates_in(guess._replace(windows=minute), detector.settings.band_edges_hz)
            phases, scores = choose_arrivals(candidates.ticks, detector.judge(candidates).among_neighbours)
            total += (scores[phases != NOISE] - detector.settings.sensitive_threshold).clip(0).sum()
        return total

    return max(map(stretch.with_vertical, range(len(stretch.components))), key=sureness)


def _loudest_minutes(stretch: Stretch) -> list[range]:
    """Each is mostly before its peak, which is likely to be an S."""
    windows = stretch.windows
    level = np.log(stretch.energies[0, :, windows.start : windows.stop]).mean(axis=0)
    minutes: list[range] = []
    while len(minutes) < _MINUTES_HEARD and np.isfinite(level).any():
        peak = int(level.argmax())
        first = max(0, peak - 2 * _MINUTE // 3)
        minutes.append(windows[first : first + _MINUTE])
        level[first : first + _MINUTE] = -np.inf
    return minutes
