"""What a fit puts off or samples for the sake of its intervals."""

import numpy as np
import statsmodels.api as sm
from numpy.testing import assert_allclose

import rosenblatt as rb
from rosenblatt.model_selection.fitting import hold_out
from rosenblatt.model_selection.splits import Request


def test_a_sample_of_many_classes_serves_the_rare_one_too():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(70_000, 8))
    scores = X @ rng.normal(size=(8, 4)) + [0, 0, 0, -6]
    y = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    model = rb.LogisticNeuron(C=1e6).fit(X, y)
    assert callable(model._intervals)
    errors = sm.MNLogit(y, sm.add_constant(X)).fit(disp=0).bse[1:].T
    assert_allclose(model.intervals_.errors[-3:], errors, rtol=0.05)


def test_a_fold_keeps_no_rows_for_intervals():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    y = X[:, 0] + rng.logistic(size=len(X)) > 0
    model = rb.LogisticNeuron()
    folds = hold_out(model, X, y, Request()).models
    assert {fold._intervals.why_none for fold in folds} == {"the model was fitted only to be scored"}
    assert model.fit(X, y).intervals_.errors.all()
