"""`learn_one` and `predict_one`, and streams that threads share."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rosenblatt import LinearNeuron, LogisticNeuron, Perceptron
from tests.reference import noisy_table

FORMS = {
    "dict": lambda names, x: dict(zip(names, x, strict=True)),
    "series": lambda names, x: pd.Series(x, index=names),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("names", [["a", "b", "c"], ["a", 1, 0], [2, 0, 1]])
def test_rows_go_by_name_from_the_first_on(form, names):
    X, y = noisy_table(0, 60, 3)
    model, row, expected = Perceptron(), FORMS[form], Perceptron().partial_fit(X, y)
    for place, (x, label) in enumerate(zip(X, y, strict=True)):
        step = -1 if place % 2 else 1
        model.learn_one(row(names[::step], x[::step]), label, classes=[0, 1])
    assert_allclose(model.parameters(), expected.parameters(), rtol=1e-9)
    for order in ([2, 1, 0], [1, 2, 0]):
        shuffled = [row([names[j] for j in order], x[order]) for x in X]
        assert [model.predict_one(x) for x in shuffled] == expected.predict(X).tolist()


def test_booleans_need_no_classes_and_other_labels_do():
    assert Perceptron().learn_one({"a": 4}, 1).learn_one({"a": 0}, 0).predict_one({"a": -1}) == 0
    assert Perceptron().learn_one({"a": 0}, False).learn_one({"a": 4}, True).predict_one({"a": 5})
    with pytest.raises(ValueError, match="classes="):
        Perceptron().learn_one([1.0], "event")


@pytest.mark.parametrize(
    ("x", "label", "weight"), [([1, np.nan], 0, 1), ([1, np.inf], 0, 1), ([1], 0, 1), ([1, 2], 7, 1), ([1, 2], 0, -1)]
)
def test_a_bad_row_changes_nothing(x, label, weight):
    model = Perceptron().learn_one([0, 1], 0, classes=[0, 1]).learn_one([3, 2], 1)
    before = copy.copy(model)
    with pytest.raises(ValueError, match=r"X|label|sample_weight"):
        model.learn_one(np.array(x, float), label, weight)
    assert_array_equal(model.learn_one([5, 1], 0).parameters(), before.learn_one([5, 1], 0).parameters())


def test_copies_edits_and_new_settings_count():
    X, y = noisy_table(1, 40, 2)
    model = Perceptron.textbook()
    for x, label in zip(X, y, strict=True):
        model.learn_one(x, label, classes=[0, 1])
    twins = copy.copy(model), pickle.loads(pickle.dumps(model))
    model.coef_[0], model.intercept_[0] = (1, 0), 0
    assert (model.predict_one([-2, 9]), model.predict_one([2, -9])) == (0, 1)
    assert model.learn_one([-2, 1], 1).parameters().tolist() == [[-1, 1, 1]]
    assert model.set_params(learning_rate=2).learn_one([0, 1], 0).parameters().tolist() == [[-1, -1, -1]]
    for twin in twins:
        assert_array_equal(twin.parameters(), Perceptron.textbook().partial_fit(X, y).parameters())


@pytest.mark.parametrize("classes", [2, 3])
def test_predict_one_follows_the_weights_wherever_they_are_held(classes):
    X, y = noisy_table(4, 60, 3, classes)
    model = Perceptron().partial_fit(X[:30], y[:30])
    changes = [
        lambda: model.learn_one(X[40], y[40]).learn_one(X[41], y[41]),
        lambda: model.coef_,
        lambda: np.negative(model.coef_, out=model.coef_),
        lambda: setattr(model, "intercept_", model.intercept_[::-1] + 50),
        lambda: setattr(model, "coef_", -model.coef_.astype(np.float32)),
        lambda: np.negative(model.coef_, out=model.coef_),
        lambda: model.partial_fit(X, y),
    ]
    for change in changes:
        change()
        assert [model.predict_one(x) for x in X] == copy.copy(model).predict(X).tolist()


@pytest.mark.parametrize("kind", [Perceptron, LogisticNeuron])
@pytest.mark.parametrize(
    "edit", [{"classes_": np.arange(50)}, {"coef_": np.ones((40, 5))}, {"coef_": np.ones((3, 900))}]
)
def test_attributes_of_the_wrong_shape_never_reach_a_kernel(kind, edit):
    X, y = noisy_table(2, classes=3)
    calls = [lambda m: m.partial_fit(X, y), lambda m: m.predict(X), lambda m: m.set_params(warm_start=True).fit(X, y)]
    if kind is Perceptron:
        calls += [lambda m: m.learn_one(X[0], 2), lambda m: m.predict_one(X[0])]
    for call in calls:
        model = kind().partial_fit(X, y)
        model = model.learn_one(X[0], 0).learn_one(X[1], 1) if kind is Perceptron else model
        vars(model).update(edit)
        with pytest.raises(ValueError, match="Undo the edit"):
            call(model)


@pytest.mark.parametrize(
    ("kind", "width"), [(Perceptron, 5), (LogisticNeuron, 5), (LinearNeuron, 5), (LinearNeuron, 130)]
)
def test_threads_that_share_a_stream_lose_no_rows(kind, width):
    X, y = noisy_table(3, 2000, width)
    model = kind()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: model.partial_fit(X, y), range(40)))
    alone = kind()
    for _ in range(40):
        alone.partial_fit(X, y)
    assert_array_equal(model.parameters(), alone.parameters())


@pytest.mark.parametrize("kind", [Perceptron, LogisticNeuron])
def test_a_model_widened_by_hand_is_refused(kind):
    model = kind().fit([[0.0], [1.0], [2.0], [3.0]], [0, 1, 0, 1])
    model.coef_, model.n_features_in_ = np.zeros((1, 900)), 900
    with pytest.raises(ValueError, match="Undo the edit"):
        model.partial_fit(np.ones((2, 900)), [0, 1])
