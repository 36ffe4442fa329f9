import io

import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image
from scipy import sparse
from sklearn import datasets as shipped

import rosenblatt as rb
from rosenblatt import datasets, plot
from rosenblatt.plot.geometry import Box, class_regions
from rosenblatt.plot.inputs import read_labelled, rule_of
from rosenblatt.plot.views import view_of

pytestmark = pytest.mark.filterwarnings("error", "ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def texts(ax):
    """All the words on the picture, once it has been rendered."""
    ax.figure.savefig(io.BytesIO(), format="png", dpi=40)
    return " ".join(text.get_text() for text in ax.findobj(plt.Text))


def boundaries(ax):
    return [line for line in ax.lines if len(line.get_xydata())]


def test_the_boundary_is_the_models_and_spans_the_axes():
    X, y = datasets.detector_slice()
    X, y = X[["sta_lta", "spectral_centroid_hz"]], y.map({0: "noise", 1: "quake"})
    model, (_, ax) = rb.Perceptron.textbook().fit(X, y), plt.subplots()
    assert plot.boundary(model, X, y, ax=ax) is ax
    points = boundaries(ax)[0].get_xydata()
    np.testing.assert_allclose(points @ model.coef_[0] + model.intercept_, 0, atol=1e-9)
    assert (points[0, 0], points[-1, 1]) == pytest.approx((ax.get_xlim()[0], ax.get_ylim()[0]))
    assert all(word in texts(ax) for word in ("sta_lta", "spectral_centroid_hz", "noise", "quake"))


def test_a_vertical_boundary_and_zero_weights():
    X, y = datasets.clusters()
    ax = plot.boundary(rb.Neuron([2, 0], -1, "step"), X, y)
    assert boundaries(ax)[0].get_xydata()[[0, -1]].tolist() == [[0.5, limit] for limit in ax.get_ylim()]
    assert "weights are zero" in texts(plot.boundary(rb.Neuron([0, 0], 0, "step"), X, y))


@pytest.mark.parametrize("seed", range(10))
def test_class_regions_tile_the_box_and_agree_with_prediction(seed):
    random = np.random.default_rng(seed)
    weights, biases, area = random.standard_normal((5, 2)), random.standard_normal(5), 0
    for code, corners in enumerate(class_regions(weights, biases, Box(-3, 3, -2, 2))):
        if len(corners):
            assert (weights @ corners.mean(axis=0) + biases).argmax() == code
            x, y = corners.T
            area += (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2
    assert area == pytest.approx(24)


@pytest.mark.parametrize("load", [shipped.load_breast_cancer, shipped.load_iris])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_views_of_many_features_put_each_row_in_its_predicted_region(load, form):
    X, y = load(return_X_y=True)
    model = rb.Perceptron().fit(X, y)
    view = view_of(read_labelled(form(X), y, model, {}), rule_of(model))
    scores = view.points @ view.rule.weights.T + view.rule.biases
    assert ((scores[:, 0] > 0) if scores.shape[1] == 1 else scores.argmax(axis=1)).tolist() == model.predict(X).tolist()
    assert "score" in texts(plot.boundary(model, form(X), y))


def test_later_epochs_are_darker_and_each_is_a_frame(tmp_path):
    X, y = datasets.by_name("clusters_overlap_80")
    model = rb.Perceptron.textbook(max_iter=6).fit(X, y)
    shades = [sum(plt.matplotlib.colors.to_rgb(line.get_color())) for line in plot.evolution(model, X, y).lines]
    assert len(shades) == 6
    assert (np.diff(shades) < 0).all()
    assert plot.mistakes(model).lines[0].get_ydata().tolist() == model.history_.mistakes.tolist()
    plot.animate(model, X, y, tmp_path / "run.gif")
    with Image.open(tmp_path / "run.gif") as gif:
        assert gif.n_frames == 6


def test_the_proof_names_its_rows():
    assert all(f"row {row}" in texts(plot.proof(*datasets.xor())) for row in range(4))


def test_descent_pictures():
    X, y = datasets.line("train")
    model = rb.LinearNeuron.textbook().fit(X, y)
    assert "least squares: w = 0.5166" in texts(plot.fit(model, X, y))
    np.testing.assert_array_equal(plot.traces(model)[2].lines[0].get_ydata(), model.history_.costs)
    np.testing.assert_array_equal(plot.descent(model, X, y).lines[0].get_xdata()[:-1], model.history_.weights[:, 0])
    assert "0.004841" in texts(plot.learning_rates(rb.learning_rate_study(X, y)))


def test_a_diverged_run_says_so():
    X, y = datasets.line("train")
    model = rb.LinearNeuron.textbook(learning_rate=10).fit(X, y)
    for ax in (plot.fit(model, X, y), plot.descent(model, X, y), *plot.traces(model)):
        assert "diverged" in texts(ax)


def test_names_are_never_formulas():
    X, y = datasets.clusters()
    ax = plot.data(X.set_axis([r"$\nonsense$", "_b"], axis=1), y.map({0: "$^$", 1: "_hidden"}))
    assert all(name in texts(ax) for name in (r"\$\nonsense\$", r"\$^\$", "_hidden"))
