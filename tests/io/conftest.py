import pytest

from rosenblatt.io import parquet, streams


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=[2**21, 1600], ids=["whole", "in chunks"])
def chunked(request, monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_BYTES", request.param)
    monkeypatch.setattr(parquet, "_CELLS_A_PIECE", request.param // 2)
