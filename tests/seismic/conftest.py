from pathlib import Path

import obspy
import pytest


@pytest.fixture(scope="session")
def uh_files():
    """Four stations near Munich, with earthquakes near 16:24:33 and 16:27:30. ObsPy ships them."""
    return str(Path(obspy.__file__).parent / "signal" / "tests" / "data" / "BW.UH?._.?H?.D.2010.147.cut.slist.gz")


@pytest.fixture
def uh(uh_files):
    return obspy.read(uh_files)
