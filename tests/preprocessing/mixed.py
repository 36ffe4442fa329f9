"""A table with a column of every kind."""

import numpy as np
import pandas as pd


def mixed_table(n_rows=400, seed=0):
    random = np.random.default_rng(seed)
    site, depth, shaded = random.integers(4, size=n_rows), random.normal(size=n_rows), random.random(n_rows) < 0.4
    y = (2 * np.array([-1, 1, 0.5, -0.5])[site] + 2 * depth + shaded + random.logistic(size=n_rows) > 0).astype(int)
    table = {
        "id": np.arange(n_rows),
        "site": np.array(["east", "north", "west bank", None])[site],
        "depth": np.where(random.random(n_rows) < 0.1, np.nan, 50 + 10 * depth),
        "shaded": shaded,
        "when": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(900, size=n_rows), "D"),
        "note": [" ".join(f"w{k}" for k in random.integers(30, size=6)) + f" by Name{row}x" for row in range(n_rows)],
    }
    return pd.DataFrame(table), y
