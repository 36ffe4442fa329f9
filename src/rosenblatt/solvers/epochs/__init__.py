"""Passes that learn a row at a time: in memory, on Dask and on a stream."""
