import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rosenblatt import LinearNeuron, LogisticNeuron, Perceptron, datasets, load, save
from rosenblatt.core.errors import ModelFileError
from tests.reference import noisy_table

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

MODELS = {
    "perceptron": Perceptron,
    "textbook": lambda: Perceptron.textbook(tie="mistake", class_weight={0: 2}),
    "linear": LinearNeuron,
    "linear at a rate": lambda: LinearNeuron.textbook(learning_rate=1e-6, max_iter=20),
    "logistic": LogisticNeuron,
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("first", ["fit", "partial_fit"])
@pytest.mark.parametrize(("width", "classes"), [(4, 2), (140, 3)])
def test_a_loaded_model_predicts_and_goes_on_as_the_saved_one(name, first, width, classes, path):
    X, y = noisy_table(0, 400, width, classes)
    model = getattr(MODELS[name](), first)(X[:300], y[:300])
    save(model, path)
    loaded = load(path)
    assert (type(loaded), loaded.get_params()) == (type(model), model.get_params())
    assert_array_equal(loaded.predict(X), model.predict(X))
    assert loaded.history_.to_frame().equals(model.history_.to_frame())
    for each in (model, loaded):
        each.partial_fit(X[300:], y[300:])
    assert_array_equal(loaded.parameters(), model.parameters())
    for each in (model, loaded):
        each.set_params(warm_start=True).fit(X, y)
    assert_array_equal(loaded.parameters(), model.parameters())


@pytest.mark.parametrize("labels", [("007", "7"), (False, True), (1.0, 2.0), (-(2**60), 1), ("é", "=1")])
def test_labels_keep_their_type(labels, path):
    model = Perceptron().fit([[0], [1]], labels)
    save(model, path)
    assert repr(load(path).predict([[0], [1]])) == repr(np.array(labels))


def test_learn_one_goes_on_after_loading(path):
    X, y = noisy_table(1)
    model = Perceptron().partial_fit(X[:50], y[:50])
    save(model, path)
    loaded = load(path)
    for x, label in zip(X[50:], y[50:], strict=True):
        loaded.learn_one(x, label)
    assert_allclose(loaded.parameters(), model.partial_fit(X[50:], y[50:]).parameters(), rtol=1e-12)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut off"),
        (lambda text: "", "not a Rosenblatt model"),
        (lambda text: '{"weights": [1]}', "not a Rosenblatt model"),
        (lambda text: text.replace('"version": 3', '"version": 99'), "newer Rosenblatt"),
        (lambda text: json.dumps(json.loads(text) | {"weights": [[1.0]]}), "do not match"),
        (lambda text: json.dumps(json.loads(text) | {"state": {}}), "lacks"),
        (lambda text: text.replace('"auto"', '"__import__"'), "damaged"),
    ],
)
def test_a_bad_file_gets_a_clear_error(spoil, message, path):
    save(Perceptron().fit(*datasets.clusters()), path)
    path.write_text(spoil(path.read_text()))
    with pytest.raises(ModelFileError, match=message):
        load(path)


def test_a_failed_save_leaves_the_old_file(path):
    path.write_text("old")
    model = Perceptron().fit(*datasets.clusters())
    model.context_ = {"unwritable": object()}
    with pytest.raises((AttributeError, TypeError)):
        save(model, path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@pytest.mark.parametrize("kind", ["perceptron", "linear", "logistic"])
def test_files_of_format_version_1_open_whole(kind):
    file = Path(__file__).parents[2] / "data" / f"version_1_{kind}.json"
    stored, model = json.loads(file.read_text()), load(file)
    X, y = datasets.clusters()
    scores = X.to_numpy() @ stored["weights"][0] + stored["biases"][0]
    assert_allclose(model.predict(X), scores if kind == "linear" else scores > 0)
    assert (model.get_params(), model.context_) == (type(model)(**stored["settings"]).get_params(), stored["context"])
    assert model.history_.steps.tolist() == stored["history"]["steps"]
    assert model.partial_fit(X, y).score(X, y) > 0.8


def test_a_version_1_model_of_sparse_rows_goes_on_at_its_own_scale():
    """Release 0.1.0 fitted it to these rows, and got 0.9625 of them right after this further pass."""
    random = np.random.default_rng(0)
    X, y = 1.0 * (random.random((80, 100)) < 0.04), random.integers(2, size=80)
    model = load(Path(__file__).parents[2] / "data" / "version_1_perceptron_sparse.json")
    assert model.partial_fit(X, y).score(X, y) >= 0.95
