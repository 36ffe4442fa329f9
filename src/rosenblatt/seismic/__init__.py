"""An earthquake detector and picker made of one neuron: waveforms in, detections or P and S arrivals out.

Waveforms are an ObsPy `Stream` or `Trace`, or files, folders and globs. Picks are a CSV or QuakeML file, a
`Catalog`, or a list of `Pick`.

>>> import obspy
>>> from rosenblatt import seismic
>>> [(found.station, str(found.time)[:21]) for found in seismic.detect(obspy.read())]
[('RJOB', '2009-08-24T00:20:07.7')]
"""

from rosenblatt.system.extras import require

require("seismic")

from rosenblatt.seismic.detections import Arrival, Detection  # noqa: E402
from rosenblatt.seismic.picks import Pick, read_picks  # noqa: E402
from rosenblatt.seismic.scanning import Scan, detect, pick, scan  # noqa: E402
from rosenblatt.seismic.scoring import Score, score  # noqa: E402
from rosenblatt.seismic.table import features  # noqa: E402
from rosenblatt.seismic.training import train  # noqa: E402
from rosenblatt.seismic.writing import to_catalog, to_pyocto  # noqa: E402

__all__ = [
    "Arrival",
    "Detection",
    "Pick",
    "Scan",
    "Score",
    "detect",
    "features",
    "pick",
    "read_picks",
    "scan",
    "score",
    "to_catalog",
    "to_pyocto",
    "train",
]
