"""All that knows of Numba's internals: the cache, vector lanes, and the fast row operations."""
