from pathlib import Path

import obspy
import pandas as pd
import pytest

from rosenblatt import seismic


@pytest.fixture(scope="session")
def uh_files():
    """Four stations near Munich, with earthquakes near 16:24:33 and 16:27:30. ObsPy ships them."""
    return str(Path(obspy.__file__).parent / "signal" / "tests" / "data" / "BW.UH?._.?H?.D.2010.147.cut.slist.gz")


@pytest.fixture(scope="session")
def _uh(uh_files):
    return obspy.read(uh_files)


@pytest.fixture
def uh(_uh):
    return _uh.copy()


@pytest.fixture(scope="session")
def uh_picks():
    """The P onsets of both earthquakes."""
    onsets = {"UH1": (33.36, 210.64), "UH2": (33.26, 210.54), "UH3": (33.15, 210.45), "UH4": (34.12, 211.39)}
    start = obspy.UTCDateTime("2010-05-27T16:24")
    return [seismic.Pick("BW", name, "P", start + second) for name, seconds in onsets.items() for second in seconds]


@pytest.fixture
def picks(cli, uh_picks):
    """The option that names a file of them."""
    pd.DataFrame(uh_picks).to_csv("picks.csv", index=False)
    return "--picks", "picks.csv"
