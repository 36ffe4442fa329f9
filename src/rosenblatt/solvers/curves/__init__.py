"""Fitting curves and pairs. `search.py` has the steps in order."""
