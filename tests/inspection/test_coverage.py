"""How often the default models' 95% intervals hold the truth, in seeded simulations."""

import numpy as np
import pandas as pd
import pytest

import rosenblatt as rb

SITES = np.array([0, 0.5, -0.5, 1])
SLOPES = np.array([0.25, 0, 0, 0, 0, 0])  # A lone effect among idle ones is what a penalty treats worst.


def hits(model, truth):
    """For each number, and each level but the reference, whether its interval holds the truth."""
    frame = rb.effects(model)
    frame["truth"] = [truth[term][int(value[1:] or 0)] for term, value in zip(frame.term, frame.value, strict=True)]
    is_reference = frame.low == frame.high
    frame["truth"] -= frame.term.map(frame[is_reference].set_index("term").truth).fillna(0)
    return frame.assign(hit=frame.truth.between(frame.low, frame.high))[~is_reference]


def simulated(rng, n_rows):
    numbers = rng.normal(size=(n_rows, len(SLOPES)))
    site = rng.integers(0, len(SITES), n_rows)
    postcode = rng.integers(0, 12, n_rows)
    table = pd.DataFrame(numbers).add_prefix("x")
    table = table.assign(site=[f"s{code}" for code in site], postcode=[f"p{code}" for code in postcode])
    truth = {f"x{place}": [slope] for place, slope in enumerate(SLOPES)} | {"site": SITES, "postcode": np.zeros(12)}
    return table, numbers @ SLOPES + SITES[site], truth


@pytest.mark.parametrize("classifies", [False, True])
def test_independent_rows(classifies):
    rng = np.random.default_rng(0)
    found = []
    for _ in range(120):
        table, score, truth = simulated(rng, 600 if classifies else 200)
        y = score + rng.logistic(size=len(score)) > 0 if classifies else score + rng.normal(size=len(score))
        found.append(hits((rb.LogisticNeuron() if classifies else rb.LinearNeuron()).fit(table, y), truth))
    found = pd.concat(found)
    assert 0.93 < found.hit.mean() < 0.97
    assert found.groupby("term").hit.mean().min() > 0.88  # Three standard errors under 0.95.


def test_grouped_rows():
    rng = np.random.default_rng(0)
    found = []
    for _ in range(100):
        table, score, truth = simulated(rng, 60)
        groups = np.repeat(np.arange(60), 6)
        y = (score + rng.normal(size=60))[groups] + rng.normal(size=360)
        found.append(hits(rb.LinearNeuron().fit(table.iloc[groups, :-1], y, groups=groups), truth))
    assert 0.93 < pd.concat(found).hit.mean() < 0.97


def test_a_level_of_a_few_rows_is_seen_to_be_uncertain():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"site": np.repeat(["a", "b", "c"], [600, 400, 4]), "x": rng.normal(size=1004)})
    frame = rb.effects(rb.LogisticNeuron().fit(table, rng.integers(0, 2, 1004))).set_index("value")
    widths = frame.high - frame.low
    assert widths["c"] > 5 * widths["b"]
    assert frame.effect.between(frame.low, frame.high).all()
