import io

import matplotlib.pyplot as plt
import numpy as np
import polars as pl
import pytest
from PIL import Image
from scipy import sparse
from sklearn import datasets as shipped
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVC

import rosenblatt as rb
from rosenblatt import datasets, plot
from rosenblatt.core.errors import DataError
from rosenblatt.plot.geometry import Box, class_regions
from rosenblatt.plot.style import INK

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


def assert_regions_agree(ax, model, X, y):
    """Each drawn row lies in the tinted region of the class that the model predicts for it."""
    ax.figure.set_layout_engine("none")
    for artist in (*ax.collections, *ax.lines):
        artist.set_visible(False)
    ax.grid(visible=False)
    for patch in ax.patches:
        patch.set(alpha=1, antialiased=False)
    ax.figure.canvas.draw()
    image, predicted = np.asarray(ax.figure.canvas.buffer_rgba())[::-1], np.asarray(model.predict(X))
    colours = {label: marks.get_facecolor()[0, :3] for label, marks in zip(np.unique(y), ax.collections, strict=True)}
    right = []
    for label, marks in zip(colours, ax.collections, strict=True):
        columns, rows = ax.transData.transform(marks.get_offsets()).astype(int).T
        expected = [colours[guess] for guess in predicted[np.asarray(y) == label]]
        right += (np.abs(image[rows, columns, :3] / 255 - expected).max(axis=1) < 0.02).tolist()
    assert np.mean(right) > 0.98  # A row may lie within a pixel of the boundary.


IRIS, CANCER = shipped.load_iris(return_X_y=True, as_frame=True), shipped.load_breast_cancer(return_X_y=True)
RAW = (
    IRIS[0]
    .assign(size=np.where(IRIS[0].iloc[:, 2] > 4, "large", "small"), note="a plant with no name")
    .mask(np.random.default_rng(0).random((150, 6)) < 0.05)
)
TEXTS = ["good fine day", "bad awful day", "fine and good", "awful and bad", "good", "bad"], [1, 0, 1, 0, 1, 0]
BY_NAME = make_column_transformer((PolynomialFeatures(2), ["x2", "x1"]))


@pytest.mark.parametrize(
    ("model", "X", "y"),
    [
        (rb.Perceptron(), *IRIS),
        (rb.Perceptron(), sparse.csr_array(CANCER[0]), CANCER[1]),
        (rb.Perceptron(), RAW, IRIS[1]),
        (rb.KernelPerceptron(), RAW, IRIS[1] == 1),
        (rb.KernelPerceptron(), *datasets.circles()),
        (rb.KernelPerceptron(keep="vote"), IRIS[0].iloc[:, :2], IRIS[1]),
        (rb.KernelPerceptron(), IRIS[0].iloc[:, [2]], IRIS[1] == 1),
        (make_pipeline(BY_NAME, rb.Perceptron()), *datasets.circles()),
        (make_pipeline(TfidfVectorizer(), LogisticRegression()), *TEXTS),
        (make_pipeline(StandardScaler(), FixedThresholdClassifier(LogisticRegression(), threshold=0.99)), *CANCER),
        (KNeighborsClassifier(), pl.from_pandas(datasets.spiral().X), datasets.spiral().y.map({0: "b", 1: "a"})),
        (SVC(kernel="linear"), IRIS[0].to_numpy()[:, 2:], IRIS[1]),
    ],
)
def test_any_classifiers_rows_lie_in_the_regions_that_it_predicts(model, X, y):
    assert_regions_agree(plot.boundary(model.fit(X, y), X, y), model, X, y)


def test_a_curved_boundary_is_where_the_score_is_zero_and_follows_a_zoom():
    X, y = datasets.moons()
    model = rb.KernelPerceptron().fit(X.to_numpy(), y)
    ax = plot.boundary(model, X, y)
    ax.set_xlim(-3, 0.5)
    points = boundaries(ax)[0].get_xydata()
    points = points[np.isfinite(points).all(axis=1)]
    assert np.abs(model.decision_function(points)).max() < 1e-3 * np.abs(model.decision_function(X.to_numpy())).max()
    assert points[:, 0].max() == pytest.approx(0.5)


def test_two_columns_with_gaps_are_still_the_axes():
    X, y = RAW.iloc[:, 2:4], IRIS[1]
    ax = plot.boundary(rb.Perceptron().fit(X, y), X, y)
    assert [ax.get_xlabel(), ax.get_ylabel()] == list(X.columns)
    assert f"leaves out {X.isna().any(axis=1).sum()} rows" in plot.caption(ax)
    assert boundaries(ax)


@pytest.mark.parametrize("values", [(-1, 1), (10, 20)])
def test_a_regression_on_two_values_is_drawn_as_adaline(values):
    X, y = datasets.clusters(labels=values)
    model = rb.LinearNeuron().fit(X.to_numpy(), y)
    np.testing.assert_allclose(
        model.predict(boundaries(plot.boundary(model, X, y))[0].get_xydata()), np.mean(values), atol=1e-9
    )
    with pytest.raises(DataError, match=r"plot\.fit"):
        plot.boundary(model, X, X["x1"])


def test_each_epochs_curve_is_that_of_a_run_which_ended_there():
    X, y = datasets.spiral()
    model = rb.KernelPerceptron.textbook(gamma=5, max_iter=3, keep="vote").fit(X.to_numpy(), y)
    before, ax = model.decision_function(X.to_numpy()), plot.evolution(model, X, y)
    for epochs, line in enumerate(ax.lines[:3], 1):
        points = line.get_xydata()[np.isfinite(line.get_xydata()).all(axis=1)]
        shorter = model.clone(max_iter=epochs, keep="last").fit(X.to_numpy(), y)
        assert np.abs(shorter.decision_function(points)).max() < 0.01
    assert ax.lines[3].get_label() == "the model kept"
    assert Image.open(io.BytesIO(plot.animate(model, X, y).content)).n_frames == 3
    np.testing.assert_array_equal(model.decision_function(X.to_numpy()), before)


@pytest.mark.parametrize(("kind", "settings"), [(rb.Perceptron, {}), (rb.LogisticNeuron, {"C": 1})])
def test_association_units_curve_every_picture(kind, settings):
    X, y = datasets.circles()
    model = kind(units=60, max_iter=6, **settings).fit(X, y)
    assert_regions_agree(plot.boundary(model, X, y), model, X, y)
    last = [line for line in plot.evolution(model, X, y).lines if line.get_color() == INK][-1].get_xydata()
    assert np.nanmedian(np.hypot(*last.T)) == pytest.approx(0.75, abs=0.1)
    assert Image.open(io.BytesIO(plot.animate(model, X, y, max_frames=2).content)).n_frames == 2
    assert "unit " in texts(plot.weights(model))


def test_the_boundary_moves_with_the_threshold():
    X, y = (np.asarray(part) for part in datasets.clusters(centres=(1, -1)))
    model = rb.LogisticNeuron(threshold=0.8).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(boundaries(plot.boundary(model, X, y))[0].get_xydata())[:, 1], 0.8)


def test_the_kept_rows_are_ringed():
    X, y = datasets.circles()
    model = rb.KernelPerceptron.textbook().fit(X, y)
    rings = plot.kept_rows(model, X, y).collections[-1].get_offsets()
    assert sorted(rings.tolist()) == sorted(X.iloc[model.support_].to_numpy().tolist())
    with pytest.raises(DataError, match="not among these"):
        plot.kept_rows(model, X[::-1], y[::-1])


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


def test_the_proof_names_its_rows_and_marks_a_point_of_both_classes():
    ax = plot.proof(*datasets.xor())
    assert all(f"row {row}" in texts(ax) for row in range(4))
    np.testing.assert_allclose(ax.lines[0].get_xydata(), [[0.5, 0.5]])


@pytest.mark.parametrize("seed", range(2))
def test_a_proofs_labels_lie_apart(seed):
    random = np.random.default_rng(seed)
    ax = plot.proof(random.lognormal(0, 2, (60, 10)), random.random(60) < 0.5, row_numbers=np.arange(60) + 10_000)
    texts(ax)
    ax.figure.canvas.draw()
    boxes = [label.get_bbox_patch().get_window_extent() for label in ax.texts]
    assert len(boxes) == 12
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_unix_times_are_written_in_full():
    ax = plot.proof(np.column_stack([1.7e9 + np.arange(40) * 60, np.arange(40) % 7]), np.arange(40) % 3 == 0)
    assert "1700001000" in texts(ax)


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


def test_the_three_paths_have_a_step_for_each_update():
    X, y = datasets.line("train")
    runs = [
        rb.LinearNeuron.textbook(batch_size=size, max_iter=4, tol=None).fit(X, y, [-1], 2) for size in (None, 10, 1)
    ]
    lines = plot.descent(runs, X, y).lines[:3]
    assert [line.get_label() for line in lines] == ["batch", "mini-batch of 10", "stochastic"]
    for run, line, updates in zip(runs, lines, (4, 20, 200), strict=True):
        assert len(np.unique(line.get_xydata(), axis=0)) == updates + 1
        np.testing.assert_allclose(line.get_xydata()[[0, -1]], [[-1, 2], run.parameters()[0]])


@pytest.mark.parametrize("width", [1, 2])
def test_least_squares_has_no_bias_where_the_model_has_none(width):
    X = np.random.default_rng(0).random((30, width))
    y = X.sum(axis=1) + 5
    model, best = rb.LinearNeuron.textbook(fit_intercept=False).fit(X, y), np.linalg.lstsq(X, y)[0]
    np.testing.assert_allclose(plot.descent(model, X, y).lines[-1].get_xydata()[0, :width], best)
    ax = plot.fit(model, X, y)
    drawn = ax.lines[1].get_ydata() / ax.lines[1].get_xdata() if width == 1 else ax.collections[1].get_offsets()[:, 1]
    np.testing.assert_allclose(drawn, best[0] if width == 1 else X @ best)


def looks(ax):
    """For each name in the legend, its colour and shape."""
    return {
        marks.get_label(): (tuple(marks.get_facecolor()[0, :3]), marks.get_paths()[0].vertices.tobytes())
        for marks in ax.collections
        if marks.get_gid()
    }


def test_a_class_looks_the_same_in_every_picture():
    X, y = IRIS[0].iloc[:, :2], IRIS[1].map({0: 5, 1: 10, 2: 20})
    pictures = [plot.boundary(rb.Perceptron().fit(X, labels), X, labels) for labels in (y, y.astype(str))]
    pictures += [plot.data(X, y.astype(str)), plot.proof(X, y)]
    assert list(looks(pictures[0])) == ["5", "10", "20"]
    assert all(looks(ax) == looks(pictures[0]) for ax in pictures)


def test_ten_classes_have_ten_colours_and_shapes_and_lanes_have_names():
    X, y = shipped.make_blobs(260, 3, centers=26, random_state=0)
    assert [len(set(kinds)) for kinds in zip(*looks(plot.data(X, y % 10)).values(), strict=True)] == [10, 10]
    labels = (y + 1).astype(str)
    ax = plot.boundary(rb.LogisticNeuron().fit(X, labels), X, labels)
    assert [tick.get_text() for tick in ax.get_yticklabels()] == [str(number) for number in range(1, 27)]


@pytest.mark.parametrize(
    "stem",
    [
        "Patient reported outcome {} at the twelve month follow-up visit in the clinic",
        "x" * 99 + "{}" + "y" * 99,
        "患者の最高血圧{}を毎朝測定した平均値の記録",
    ],
)
@pytest.mark.filterwarnings("ignore:Glyph .* missing from")  # No font may be installed for Japanese.
def test_long_names_stay_distinct_and_on_the_figure(stem):
    X, y = datasets.clusters()
    X, y = X.set_axis([stem.format(1), stem.format(2)], axis=1), y.map({0: stem.format("a"), 1: stem.format("b")})
    ax = plot.evolution(rb.Perceptron.textbook().fit(X, y), X, y)
    ax.figure.canvas.draw()
    labels = [ax.xaxis.label, ax.yaxis.label, *ax.get_legend().get_texts()]
    assert len({label.get_text() for label in labels}) == 4
    assert all(ax.figure.bbox.count_contains(label.get_window_extent().corners()) == 4 for label in labels)
    assert ax.get_window_extent().height > 200


@pytest.mark.parametrize("n_features", [1, 3])
@pytest.mark.parametrize("loss", ["poisson", "gamma", "squared_error"])
def test_least_squares_is_drawn_only_beside_squared_error(loss, n_features):
    random = np.random.default_rng(0)
    X = random.normal(size=(200, n_features))
    y = 1 + random.poisson(np.exp(X[:, 0]))
    ax = rb.plot.fit(rb.LinearNeuron(loss=loss, alpha=1).fit(X, y), X, y)
    labels = ax.get_legend_handles_labels()[1]
    assert any("least squares" in label for label in labels) == (loss == "squared_error")
