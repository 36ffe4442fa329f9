"""The same parts, held or made by Dask."""
