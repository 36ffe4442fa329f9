"""A penalty with a strength for each term of the model, estimated from the rows by marginal likelihood.

`priors.py` describes the terms, `strengths.py` estimates their strengths, and `posteriors.py` tells that estimate
what the rows make of each trial. `row_space.py` first narrows a table that has more features than rows,
and `absorbed.py` one with a category of very many levels.
`left_out.py` checks a classifier, for which the likelihood is only approximate.
"""
