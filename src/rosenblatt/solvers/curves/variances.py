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
_NEWTON_STEPS = 8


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


def sharing_rows(effective: Floats, joint: Integers, n_rows: float) -> Floats:
    """Each weight's effective number, where all but the `joint` ones were judged as if they had the rows to themselves.

    Thousands of those would add up to more than there are rows. Each really has only the share of the rows that all
    the weights leave spare, as in the Marchenko-Pastur equation for a ridge (Dobriban and Wager, 2018).
    """
    alone = np.delete(np.arange(len(effective)), joint)
    signals = effective[alone] / np.maximum(1 - effective[alone], 1e-12)
    left = max(n_rows - effective[joint].sum(), 1)
    spare = 0.0
    for _ in range(_NEWTON_STEPS):
        shrinkage = 1 / (1 + spare * signals)
        spare += float((left - spare * (n_rows + signals @ shrinkage)) / (n_rows + signals @ shrinkage**2))
    shared = effective.copy()
    shared[alone] = spare * signals / (1 + spare * signals)
    return shared
