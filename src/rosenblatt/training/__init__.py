"""Epoch loops, stopping and history, on rows in memory or on Dask."""
