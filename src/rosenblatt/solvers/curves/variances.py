"""The next estimate of each term's variance, by marginal likelihood with a log-normal prior for each kind of term.

`solvers/terms` draws a variance toward its kind's on the plain scale, and repeats that until it settles. Bends and
pairs differ by orders of magnitude and can afford only a few rounds, so here the step and the prior are in logarithms.
"""

import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers

_SPREAD = 1.5
"""The standard deviation of the log variance among the terms of one kind."""
_FIRST_GUESS_WEIGHT = 4.5
"""For a kind's usual variance, the first guess counts as much as so many terms that the rows decide."""


def next_variances(variances: Floats, squares: Array, effective: Array, kinds: Integers, guesses: Floats) -> Floats:
    """From each term's summed `squares` of weights and `effective` number of weights, at the present `variances`."""
    scaled = squares / variances
    # One Newton step on the marginal likelihood. It stands still where MacKay's update does: at squares / effective.
    information = (scaled + effective) / 4
    own = np.log(variances) + (scaled - effective) / 2 / information
    trust = information / (information + _SPREAD**-2)
    guessed = np.bincount(kinds, np.log(guesses)) / np.bincount(kinds)
    pooled = np.bincount(kinds, trust * own) + _FIRST_GUESS_WEIGHT * guessed
    usual = pooled / (np.bincount(kinds, trust) + _FIRST_GUESS_WEIGHT)
    return np.asarray(np.exp(trust * own + (1 - trust) * usual[kinds]))
