"""Predictions on rows that a model has not seen. Scores and the choice of a threshold both rest on them.

`evaluate` is the way in. `splits` reads the groups and times that `data.folds.Splitter` takes. `fitting` trains a clone
on each fold, `in_memory` or on `dask`. `outcomes` has what was then predicted, for `metrics` and `threshold`.
`checks` scores the model again where `leaks` finds that the first scores flatter it.
"""
