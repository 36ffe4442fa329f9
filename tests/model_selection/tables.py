"""Tables on which a careless score misleads."""

import numpy as np
import pandas as pd


def patients(seed=0, count=40, name="patient_id"):
    """Near copies of each patient's row, and a label that is a coin's throw for each patient."""
    random, who = np.random.default_rng(seed), np.repeat(np.arange(count), 25)
    values = random.normal(size=(count, 60))[who] + random.normal(0, 0.05, (len(who), 60))
    return pd.DataFrame(values).add_prefix("x").assign(**{name: who}), random.permutation(count)[who] % 2


def rare_events(seed, n_rows=4000):
    """About one row in nine is an event."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 4))
    return X, (X @ [1, 0.7, 0.3, 0] + random.logistic(size=n_rows) > 2.7).astype(int)
