"""An earthquake detector and picker made of one neuron: waveforms in, detections or P and S arrivals out.

Waveforms are an ObsPy `Stream` or `Trace`, or files, folders and globs. Picks are a CSV or QuakeML file, a
`Catalog`, or a list of `Pick`.

>>> import obspy
>>> from rosenblatt import seismic
>>> [(found.station, str(found.time)[:21]) for found in seismic.detect(obspy.read())]
[('RJOB', '2009-08-24T00:20:07.7')]
"""

import lazy_loader

from rosenblatt.core.extras import require

require("seismic")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
