"""Tables of any size. Each function gives a frame of so many rows, whose column `y` is the target."""

import numpy as np
import pandas as pd


def _frame(values, y):
    return pd.DataFrame(values.round(5)).add_prefix("x").assign(y=y)


def _drawn(random, score):
    """Labels whose log odds are the score."""
    return (score + random.logistic(size=len(score)) > 0).astype(int)


def _zipf(random, count, shape):
    """Numbers below `count`, of which the low ones are common, as words and web sites are."""
    return (count ** random.random(shape)).astype(int) - 1


def numeric(random, rows, width):
    plain = random.standard_normal((rows, width(30)))
    plain += 0.7 * plain[:, ::-1][:, np.r_[1 : plain.shape[1], 0]]
    y = _drawn(random, plain @ random.normal(0, 0.6, plain.shape[1]))
    return _frame(plain * 10 ** random.uniform(-1, 3, plain.shape[1]) + 50, y)


def mixed(random, rows, width):
    values = random.standard_normal((rows, width(10)))
    score = values @ random.normal(0, 0.6, values.shape[1])
    table = _frame(np.where(random.random(values.shape) < 0.05, np.nan, 10 * values + 40), 0)
    for place, count in enumerate((2, 3, 5, 8, 20, width(100))):
        codes = _zipf(random, count + 1, rows)
        score += random.normal(0, 0.7, count)[codes]
        names = np.array([f"kind {code}" for code in range(count)], object)[codes]
        table[f"c{place}"] = pd.Series(names, dtype="str").mask(random.random(rows) < 0.03)
    return table.assign(y=np.where(_drawn(random, score - np.median(score)), "yes", "no"))


def regression(random, rows, width):
    values = random.standard_normal((rows, width(80)))
    values += random.standard_normal((rows, 4)) @ random.standard_normal((4, values.shape[1])) / 2
    weights = random.standard_normal(values.shape[1]) * (random.random(values.shape[1]) < 0.2)
    return _frame(values, (values @ weights + random.normal(0, 3, rows)).round(5))


def curved(random, rows, width):
    x = random.standard_normal((rows, max(6, width(10))))
    score = x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) + np.abs(x[:, 3]) - 0.8 + (x[:, 4] > 0.5) - 0.3 + x[:, 5] / 2
    return _frame(x, _drawn(random, 3 * score))


def genes(random, rows, columns):
    """Far more columns than rows, with gaps. Ten hidden factors move them together, as pathways move genes."""
    factors = random.standard_normal((rows, 10))
    values = random.standard_normal((rows, columns)) + factors @ random.normal(0, 0.16, (10, columns))
    y = _drawn(random, 3 * factors[:, 0] + values[:, :10].sum(axis=1) / 2)
    return _frame(np.where(random.random(values.shape) < 0.05, np.nan, values), y)
