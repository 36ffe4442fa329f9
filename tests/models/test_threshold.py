import dask.array as da
import numpy as np
import pytest
from sklearn import metrics
from sklearn.base import clone

import rosenblatt as rb
from tests.model_selection.tables import rare_events
from tests.reference import noisy_table


@pytest.mark.parametrize("kind", [rb.LogisticNeuron, rb.Perceptron])
@pytest.mark.parametrize(("name", "measure"), [("f1", metrics.f1_score), ("balanced", metrics.balanced_accuracy_score)])
def test_a_chosen_threshold_is_near_the_best_on_new_rows(kind, name, measure):
    (X, y), (new, truth) = rare_events(0, 2500), rare_events(1)
    model = kind(threshold=name).fit(X, y)
    scores, reached = model.decision_function(new), measure(truth, model.predict(new))
    best = max(measure(truth, scores > cut) for cut in np.quantile(scores, np.linspace(0.4, 0.98, 15)))
    assert measure(truth, scores > 0) + 0.05 < reached > best - 0.03
    found = rb.evaluate(clone(model), X, y)
    assert (found.f1[1] if name == "f1" else found.balanced_accuracy) == pytest.approx(reached, abs=0.06)
    assert (found.judged_by, found.beats_baseline) == ("balanced_accuracy", True)


def test_f1_is_the_rarer_words():
    X, y = rare_events(0)
    model = rb.LogisticNeuron(threshold="f1")
    assert clone(model).fit(X, np.where(y, "fraud", "ok")).threshold_ == pytest.approx(
        1 - model.fit(X, y).threshold_, abs=0.05
    )


@pytest.mark.parametrize(
    "model",
    [
        rb.LogisticNeuron(threshold=0.2),
        rb.LogisticNeuron(threshold="f1"),
        rb.Perceptron(threshold=-3),
        rb.Perceptron(threshold="balanced", units=16),
    ],
    ids=repr,
)
def test_every_way_to_predict_honours_the_threshold(model, tmp_path, torch):
    from onnx.reference import ReferenceEvaluator

    X, y = rare_events(0, 500)
    model.fit(X, y)
    outputs = model.predict_proba(X)[:, 1] if model.gives_probabilities else model.decision_function(X)
    expected = outputs > model.threshold_
    assert (expected != (model.decision_function(X) > 0)).any()
    rb.save(model, tmp_path / "m.json")
    found = [
        model.predict(X),
        model.predict(da.from_array(X, chunks=(200, -1))).compute(),
        rb.load(tmp_path / "m.json").predict(X),
        rb.to_torch(model).predict(torch.from_numpy(X)).numpy(),
        ReferenceEvaluator(rb.to_onnx(model)).run(["prediction"], {"X": X})[0],
        *([[model.predict_one(row) for row in X]] if hasattr(model, "predict_one") else []),
    ]
    assert all((said == expected).all() for said in found)


def test_thresholds_that_make_no_sense():
    X, y = noisy_table(0, classes=3)
    with pytest.raises(ValueError, match="but there are 3"):
        rb.LogisticNeuron(threshold="f1").fit(X, y)
    with pytest.raises(ValueError, match="probability between 0 and 1"):
        rb.LogisticNeuron(threshold=1).fit(X, y > 0)
    with pytest.raises(ValueError, match="Give a stream a number"):
        rb.LogisticNeuron(threshold="f1").partial_fit(X, y > 0)


def test_the_choice_of_a_threshold_does_not_flatter_its_score():
    tables = (noisy_table(seed, 60, flipped=1) for seed in range(80))
    found = [rb.evaluate(rb.LogisticNeuron(threshold="balanced"), X, y).balanced_accuracy for X, y in tables]
    assert np.mean(found) < 0.52


def test_a_kernels_threshold():
    X, y = rare_events(0, 600)
    model = rb.KernelPerceptron(threshold="balanced").fit(X, y)
    assert (model.predict(X) == (model.decision_function(X) > model.threshold_)).all()
    assert model.predict(X).sum() > 1.5 * rb.KernelPerceptron().fit(X, y).predict(X).sum()
