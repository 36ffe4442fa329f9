"""Predictions on rows that a model has not seen. Scores and the choice of a threshold both rest on them.

`splits` says which rows to hold out, `fitting` trains without them, and `outcomes` has what was then predicted.
"""
