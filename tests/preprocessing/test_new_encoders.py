"""Two encoders that the library has never heard of work everywhere, since callers use only an encoder's methods."""

from itertools import pairwise

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from msgspec.structs import replace
from numpy.testing import assert_allclose

import rosenblatt as rb
from rosenblatt.preprocessing import learn_encoding, learning
from rosenblatt.preprocessing.blocks import Values
from rosenblatt.preprocessing.encoder import Encoder
from rosenblatt.preprocessing.primitives import Filled, IsEmpty, Products, Ramps
from rosenblatt.preprocessing.terms import Term

KNOTS = (-2.0, 0.0, 1.0, 2.0)


def ramps(numbers):
    return [np.interp(numbers, stretch, [0, 1]) for stretch in pairwise(KNOTS)]


def described(column):
    return Ramps(Filled(IsEmpty(column), 0.0), KNOTS)


class RowCount:
    n_empty = 0

    def __init__(self, n_rows):
        self.n_rows = n_rows


class FixedCurve(Encoder, frozen=True):
    def read(self, column):
        return self.type.numbers(column.chunks, column.name)

    def tally(self, cells, weights):
        return RowCount(len(cells))

    def learned(self, tally, *, stream=False):
        return self

    def blocks(self, cells):
        return [Values(ramp) for ramp in ramps(cells)]

    def names(self):
        return [f"{self.name}:{place}" for place in range(self.width)]

    def terms(self):
        return [Term(self.name, "line", 3, (self.column,))]

    def primitives(self):
        return [described(self.column)]


class FixedPair(FixedCurve, frozen=True):
    other: str

    @property
    def name(self):
        return f"{self.column} by {self.other}"

    def cells(self, frame):
        return np.column_stack([self.read(frame[self.column]), self.read(frame[self.other])])

    def blocks(self, cells):
        return [Values(first * second) for first in ramps(cells[:, 0]) for second in ramps(cells[:, 1])]

    def terms(self):
        return [Term(self.name, "line", 9, (self.column, self.other))]

    def primitives(self):
        return [Products(described(self.column), described(self.other))]


@pytest.fixture
def fitted(monkeypatch):
    usual_plan = learning.plan_for

    def plan_for(*arguments, **options):
        plan = usual_plan(*arguments, **options)
        a, b, site = plan.encoders
        new = (FixedCurve("a", a.type), FixedCurve("b", b.type), site, FixedPair("a", a.type, "b"))
        return replace(plan, encoders=new)

    monkeypatch.setattr(learning, "plan_for", plan_for)
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.uniform(-2, 2, 500), "b": rng.uniform(-2, 2, 500), "site": ["north", "east"] * 250})
    y = X.a.abs() + X.a * X.b.clip(lower=0) + (X.site == "north")
    return rb.LinearNeuron().fit(X, y), X, y


def test_a_curve_and_a_pair_are_learned_explained_and_exported(fitted):
    model, X, y = fitted
    predictions = model.predict(X)
    assert model.score(X, y) > 0.999
    assert [term.name for term in model.encoding_.terms] == ["a", "b", "site", "a by b"]
    assert_allclose(rb.explain(model, X).sum(axis=1), predictions)
    session = onnxruntime.InferenceSession(rb.to_onnx(model).SerializeToString())
    assert_allclose(session.run(None, {name: X[name].to_numpy() for name in X})[0], predictions)


def test_a_curve_and_a_pair_go_on_in_a_stream(fitted):
    model, X, y = fitted
    assert model.predict([X.iloc[0].to_dict()])[0] == pytest.approx(model.predict(X[:1])[0])
    model.partial_fit(X[:50].assign(site="west"), y[:50])
    assert [term.width for term in model.encoding_.terms] == [3, 3, 3, 9]


def test_terms_name_each_run_of_features():
    when = pd.Series(pd.date_range("2020-01-06", periods=800, freq="7D")).mask(lambda dates: dates.index == 3)
    said = [f"the parcel came late on day {number % 200} again" for number in range(800)]
    X = pd.DataFrame({"depth": [1.5, None] * 400, "site": ["north", "east"] * 400, "when": when, "said": said})
    encoding = learn_encoding(X)
    assert [(term.name, term.kind, term.width) for term in encoding.terms[:-1]] == [
        ("depth", "line", 1),
        ("depth=(empty)", "gap", 1),
        ("site", "levels", 2),
        ("when:trend", "trend", 1),
        ("when:year", "season", 2),
        ("when:month", "levels", 12),
        ("when=(empty)", "gap", 1),
    ]
    assert encoding.terms[-1] == Term("said", "words", encoding.transform(X).shape[1] - 20, ("said",))
