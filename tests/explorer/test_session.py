"""The explorer through the messages that its page sends."""

import html
import itertools
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_iris, load_wine
from sklearn.exceptions import ConvergenceWarning

import rosenblatt as rb
from rosenblatt.explorer.data import own_table
from rosenblatt.explorer.session import Session

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


class Page:
    def __init__(self, *data, tab=None):
        self.session = Session(own_table(*data) if data else None)
        self.regions = self.session.answer({"actions": [("open", tab, None)] if tab else []})

    def do(self, action, name="", value=None):
        self.regions |= self.session.answer({"actions": [(action, name, value)]})
        return self

    def seek(self, frame):
        return self.do("frame", "", frame / self.session.lesson.last_frame if frame else 0)

    def control(self, label):
        return next(control for control in self.session.lesson.controls() if control.label == label)

    def set(self, settings):
        for label, value in settings.items():
            options = getattr(self.control(label), "options", None)
            self.do("set", label, value if isinstance(value, bool) else str(options.index(value) if options else value))
        return self

    def click(self, x, y):
        axes = self.session.classify.axes
        return self.do("click", "", (axes.pixels([x, y]) / axes.extent).tolist())

    def text(self, region):
        return " ".join(html.unescape(re.sub("<[^>]*>", "", self.regions[region])).split())

    def boundary(self):
        """The corners of the line that is drawn, in the data's units."""
        path = re.search(r'class="boundary" d="([^"]*)', self.regions["marks"])[1]
        axes = self.session.classify.axes
        return axes.point(np.array(re.findall(r"[-\d.]+", path), float).reshape(-1, 2) / axes.extent)

    def python(self):
        """The names that the page's Python leaves."""
        names = {}
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            exec(html.unescape(self.regions["rows"] + self.regions["run"]), names)
        return names


def houses():
    area = np.random.default_rng(0).uniform(50, 300, 80)
    return pd.DataFrame({"area": area, "price": 2000 * area + np.random.default_rng(1).normal(50_000, 20_000, 80)})


def test_the_boundary_drawn_is_the_lessons():
    page = Page().set(
        {"Data": "Clusters that overlap", "A sum of 0 is": "negative", "Learning rate": 0.7, "Epochs": 12}
    )
    assert np.abs(page.boundary() @ [1.653794, 1.935339] + 0.7).max() < 0.01
    assert "42 of 80" in page.text("verdict")
    assert "Not separable" in page.text("verdict")


def test_a_standardised_boundary_is_drawn_in_the_datas_units():
    page = Page().set({"Data": "Earthquakes, the slice (synthetic)", "Standardise the inputs": True})
    X = rb.datasets.detector_slice().X[["sta_lta", "spectral_centroid_hz"]].to_numpy()
    model = page.python()["model"]
    scores = model.decision_function((page.boundary() - X.mean(axis=0)) / X.std(axis=0))
    assert np.abs(scores).max() < 0.01 * np.abs(model.coef_).max()


def test_in_a_crowd_no_class_buries_another():
    random = np.random.default_rng(0)
    page = Page(random.normal(size=(6000, 2)), np.arange(6000) % 2)
    paths = re.findall(r'class="points" d="([^"]*)"[^>]*color="([^"]*)', page.regions["points"])
    drawn = [colour for outline, colour in paths for _ in range(outline.count("M"))]
    assert len(drawn) == 5000
    assert 0.35 < drawn[-500:].count(drawn[-1]) / 500 < 0.65
    assert "A sample of 5,000 of the 6,000 rows" in page.text("controls")


@pytest.mark.parametrize("tab", ["Classify", "Fit a line"])
def test_the_neuron_says_when_its_inputs_are_not_the_axes_numbers(tab):
    page = Page(tab=tab)
    assert "standardised" not in page.text("neuron")
    assert "standardised" in page.set({"Standardise the inputs": True}).text("neuron")


def test_an_update_shows_its_arithmetic():
    table = pd.DataFrame({"a": [2.0, 1.0], "b": [-3.0, 4.0], "pet": ["cat", "dog"]})
    page = Page(table, "pet").set({"Learning rate": 0.5}).seek(1)
    times, minus = "\N{MULTIPLICATION SIGN}", "\N{MINUS SIGN}"
    assert "Row 0 is cat (target 0), but a sum of 0 counts as dog (output 1)" in page.text("working")
    assert f"w₂ = 0 + 0.5 {times} (0 {minus} 1) {times} (-3) = 1.5" in page.text("working")
    widths = [float(width) for width in re.findall(r'class="weight \w+"[^>]*width: ([\d.]+)', page.regions["neuron"])]
    assert np.subtract(widths, 1) / (max(widths) - 1) == pytest.approx(np.array([1, 1.5, 0.5]) / 1.5, abs=0.01)


@pytest.mark.parametrize("tie", ["positive", "negative", "mistake"])
@pytest.mark.parametrize(("data", "rate"), [("XOR", 0.1), ("XOR", 0.7), ("Clusters that overlap", 0.003)])
def test_the_updates_are_those_of_the_whole_runs_trace(data, rate, tie):
    page = Page().set({"Epochs": 12, "Learning rate": rate, "A sum of 0 is": tie, "Data": data})
    playback = page.session.classify.playback
    wanted = rb.trace(playback.X, playback.y, rate, 12, tie).query("mistake")
    frames = [playback.frame(place) for place in range(1, playback.mistakes.sum() + 1)]
    shown = [[frame.epoch, frame.row, *frame.weights[0]] for frame in frames]
    assert shown == wanted[["epoch", "row", "w0_after", "w1_after", "bias_after"]].to_numpy().tolist()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"Data": "Clusters that overlap", "Weights to keep": "average", "A sum of 0 is": "mistake", "Epochs": 7},
        {"Data": "Earthquakes, all rows (synthetic)", "Up": "kurtosis", "Standardise the inputs": True},
        {"Data": "Clusters that overlap", "Shuffle the rows": True},
        {"Data": "Spiral", "Bend the boundary with": "a kernel", "Shuffle the rows": True},
        {"Data": "Moons", "Bend the boundary with": "units", "Association units": 30},
        {"Data": "Circles", "Bend the boundary with": "a kernel", "Kernel": "poly", "Weights to keep": "vote"},
    ],
)
@pytest.mark.parametrize("own", [(), (load_iris(as_frame=True).frame, "target")], ids=["built in", "own"])
def test_the_python_repeats_a_classifying_run(own, settings):
    page = Page(*own).set({label: value for label, value in settings.items() if not own or label not in ("Data", "Up")})
    tab = page.session.classify
    count = len(tab.y)
    page.click(*tab.X[5]).do("click", "", [0.97, 0.02]).do("click", "", [0.02, 0.97])
    names = page.python()
    assert len(names["y"]) == count + 1
    assert names["model"].history_.mistakes.tolist() == tab.playback.mistakes.tolist()
    assert np.array_equal(names["model"].scores(names["X"]), tab.playback.model.scores(tab.playback.X))


@pytest.mark.parametrize("settings", [{}, {"Standardise the inputs": True, "Starting bias": 7, "Batch size": 8}])
@pytest.mark.parametrize("own", [(), (houses(), "price")], ids=["built in", "own"])
def test_the_python_repeats_a_line(own, settings):
    page = Page(*own, tab="Fit a line").set(settings)
    model = page.python()["model"]
    assert model.parameters().tolist() == page.session.line.model.parameters().tolist()
    assert model.batch_size == settings.get("Batch size")


@pytest.mark.parametrize("data", ["XOR", "Circles", "Moons"])
@pytest.mark.parametrize("bend", ["units", "a kernel"])
def test_a_bent_boundary_solves_what_a_line_cannot(data, bend):
    page = Page().set({"Data": data})
    assert "Not separable" in page.text("verdict")
    assert "Solved" in page.set({"Bend the boundary with": bend}).text("verdict")
    assert np.linalg.matrix_rank(page.boundary() - page.boundary().mean(axis=0), tol=0.1) == 2
    assert "All weights start at zero" in page.seek(0).text("working")


def test_rows_sorted_by_class_are_blamed_and_a_shuffle_mends_the_run():
    page = Page(load_iris(as_frame=True).frame, "target")
    before = page.set({"Across": "petal length (cm)", "Up": "petal width (cm)"}).session.classify.playback.right
    assert "sorted by class" in page.text("verdict")
    page.set({"Shuffle the rows": True, "Weights to keep": "average"})
    assert before <= 100 < 135 <= page.session.classify.playback.right
    assert "sorted by class" not in page.text("verdict")
    assert "sorted by class" not in Page().set({"Data": "Earthquakes, all rows (synthetic)"}).text("verdict")


def test_an_average_says_when_the_points_were_solved():
    page = Page().set({"Data": "Clusters apart", "Weights to keep": "average", "Epochs": 500})
    assert page.text("verdict").startswith("Solved at epoch 2,")


@pytest.mark.parametrize(("shift", "stretch"), [(3e6, 1e6), (0, 1e-6), (2000, 1)])
def test_a_column_out_of_scale_is_named(shift, stretch):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 2)), columns=["age", "income"])
    y = X["age"] + X["income"] > 0.5
    X["income"] = shift + stretch * (X["income"] + np.where(y, 0.3, -0.3))
    page = Page(X, y)
    assert "Scale is the trouble. “income”" in page.text("verdict")
    assert "Solved" in page.set({"Standardise the inputs": True}).text("verdict")


def test_clicks_outlast_a_change_of_features_or_data():
    page = Page().set({"Data": "Earthquakes, the slice (synthetic)"}).click(30, 1)
    tab, points = page.session.classify, page.session.classify.X
    assert len(points) == 601
    page.set({"Up": "kurtosis"})
    assert len(tab.X) == 600
    page.set({"Across": "spectral_centroid_hz", "Up": "sta_lta"})
    assert np.array_equal(tab.X, points[:, ::-1])
    page.set({"Data": "XOR"}).set({"Data": "Earthquakes, the slice (synthetic)"})
    assert np.array_equal(tab.X, points)
    assert len(page.do("restore").session.classify.X) == 600


def test_removing_every_point_and_bringing_some_back():
    page = Page().set({"Data": "XOR", "Standardise the inputs": True})
    for point in itertools.product((0, 1), repeat=2):
        page.click(*point)
    assert "second class" in page.text("verdict")
    page.click(0, 0).set({"A click adds": "label 1"}).click(1, 0)
    assert "Separable" in page.text("verdict")


@pytest.mark.parametrize(
    ("label", "typed", "wanted"),
    [
        ("Epochs", "5000", "whole number from 1 to 1,000"),
        ("Epochs", "2.5", "whole number"),
        ("Learning rate", "0.0000005", "from 0.001 to 10"),
        *(("Learning rate", typed, "from 0.001 to 10") for typed in ("", "nan", "0,005", "<b>")),
    ],
)
def test_a_number_out_of_range_is_refused(label, typed, wanted):
    page = Page()
    before = page.regions["run"]
    assert wanted in page.set({label: typed}).text("controls")
    assert f"{label} “{typed}” was not used" in page.text("controls")
    assert page.regions["run"] == before
    assert "not used" not in page.set({"Epochs": "1,000"}).text("controls")


def test_the_line_opens_on_the_lessons_run():
    page = Page(tab="Fit a line")
    assert "Converged after 221 iterations: w = 0.512793, b = -0.028456" in page.text("verdict")
    assert "Stable below 0.004841" in page.text("controls")
    ranges = [(dial.low, dial.high) for dial in page.session.line.controls()[3:]]
    assert ranges == [(1e-6, 10), (1, 50), (1, 100_000), (1e-8, 10), (-50, 50), (-50, 5000)]


def test_a_frame_of_mini_batch_descent_is_an_epoch():
    page, (X, y) = Page(tab="Fit a line").set({"Batch size": 20}).seek(1), rb.datasets.line("train")
    rows, parameters = np.column_stack([X, np.ones(50)]), np.zeros(2)
    for batch in (slice(20), slice(20, 40), slice(40, 50)):
        parameters += 1e-3 * (y[batch] - rows[batch] @ parameters) @ rows[batch]
    assert "3 batches" in page.text("working")
    assert all(f"= {value:.5g}" in page.text("working") for value in parameters)


@pytest.mark.parametrize("stretch", [1, 1e7, 1e-7])
def test_the_lines_ranges_follow_the_data(stretch):
    table = houses() * [stretch, 1]
    page, limit = Page(table, "price"), rb.stable_learning_rate(table[["area"]])
    rate = page.control("Learning rate")
    assert 100 * rate.low < rate.value < limit < rate.high
    assert "Scale is the trouble" in page.text("verdict")
    assert page.set({"Standardise the inputs": True}).text("verdict").startswith("Converged")


def test_every_corner_of_the_lines_dials_draws():
    page = Page(tab="Fit a line")
    for ends in itertools.islice(itertools.product((0, -1), repeat=6), 0, None, 5):
        for place, end in enumerate(ends, 3):
            dial = page.session.line.controls()[place]
            dial.value = dial.stops[end]
        page.do("nudge", "Learning rate", ends[0] * -2 - 1)
        assert ("Diverged" in page.text("verdict")) == (ends[0] == -1)
        for frame in (page.session.line.last_frame, 0):
            page.seek(frame)
            assert not re.search(r'="[^"]*(nan|inf)', "".join(page.regions.values()))


def test_scale_is_blamed_only_for_a_large_gain_and_never_hides_the_proof():
    page = Page(load_wine(as_frame=True).frame, "target").set({"Across": "alcalinity_of_ash", "Up": "magnesium"})
    assert "Scale" not in page.text("verdict")
    for feature in page.control("Across").options:
        verdict = page.set({"Across": feature}).text("verdict")
        assert "Not separable" in verdict
        assert 'class="proof"' in page.regions["points"]


def test_a_solved_run_ends_on_a_right_answer():
    page = Page()
    assert "Solved at epoch 5" in page.text("verdict")
    assert page.text("player") == "Epoch 5 of 5"
    assert re.search(r"60 of 60 right.*That is (label \d), and it says \1", page.text("working"))
    assert page.seek(11).text("player") == "Update 11 of 11, in epoch 4"


def test_a_row_with_an_empty_category_is_left_out_and_counted(tmp_path):
    table = houses().assign(town=[None] * 6 + ["Ely", "Rye"] * 37)
    table.to_csv(tmp_path / "houses.csv", index=False)
    page = Page(tmp_path / "houses.csv", "price").set({"Feature": "town = Ely"})
    assert "74 of the 80 rows; 6 have an empty cell" in page.text("controls")
    assert page.python()["X"].ravel().tolist() == [1, 0] * 37


def test_a_ringed_row_is_named_as_its_file_or_frame_has_it(tmp_path):
    path = tmp_path / "xor.csv"
    path.write_text("a,b,kind\n5,5,\n,7,no\n0,0,no\n0,1,yes\n1,,yes\n1,0,yes\n1,1,no\n")
    page = Page(path, "kind")
    assert "(line 4, line 5, line 7 and line 8)" in page.text("verdict")
    assert page.seek(1).text("working").startswith("Line 4 is no")
    assert "(line 5, line 7, line 8 and your point 1)" in page.click(0, 0).click(0, 0).text("verdict")
    frame = pd.read_csv(path)[1:]
    assert "(row 2, row 3, row 5 and row 6)" in Page(frame, "kind").text("verdict")
    assert "(the row at position 1, " in Page(frame.set_axis(list("uvwxyz")), "kind").text("verdict")
    (tmp_path / "xor2.csv").write_text("a,b,kind\n1,1,yes\n")
    assert re.search(r"line 8 of \S*xor.csv", Page(tmp_path / "xor*.csv", "kind").text("verdict"))


@pytest.mark.parametrize("labels", [("FALSE", "TRUE"), ("false", "true")])
def test_truth_values_are_spelt_as_in_the_file(tmp_path, labels):
    path = tmp_path / "marks.csv"
    path.write_text("a,b,kind\n0,1,{0}\n1,3,{0}\n4,2,{1}\n5,,{1}\n".format(*labels))
    page = Page(path, "kind")
    assert [name.removeprefix("kind ") for name in page.control("A click adds").options] == list(labels)
    assert "1 has an empty cell" in page.text("controls")


def test_long_names_that_differ_in_the_middle_are_told_apart():
    question = (
        "Thinking about the last twelve months, and about {} where you live, how satisfied have you been overall?"
    )
    answers = [f"On the whole I {verb} with the statement" for verb in ("agree", "disagree")]
    frame = pd.DataFrame({question.format("buses"): [0, 1, 4], question.format("trains"): [1, 3, 2]})
    page = Page(frame, [answers[0], answers[0], answers[1]]).seek(1)
    for region in ("neuron", "ground"):
        assert {"…buses", "…trains"} <= set(re.findall(r"…\w+", page.regions[region]))
    for region in ("legend", "working"):
        assert {"…agree", "…disagree"} <= set(re.findall(r"…\w+", page.regions[region]))
    assert "…disagree" in page.regions["neuron"]


def test_a_new_session_resumes_from_the_state_of_another():
    page = Page().set({"Data": "Earthquakes, the slice (synthetic)", "Up": "kurtosis", "Learning rate": 1 / 3})
    page.click(*page.session.classify.X[5]).do("click", "", [0.9, 0.1])
    page.set({"Bend the boundary with": "units", "Association units": 7}).seek(2)
    page.do("open", "Fit a line").set({"Standardise the inputs": True, "Batch size": 8, "Epochs": 9}).seek(3)
    other = Page().do("resume", "", page.regions["state"])
    assert other.regions == page.regions
    assert other.do("open", "Classify").regions == page.do("open", "Classify").regions


def test_the_users_own_tables():
    iris = load_iris(as_frame=True).frame
    iris.iloc[:7, 0] = np.nan
    page = Page(iris, "target")
    assert len(set(re.findall(r'class="region" d="M[^"]*" fill="(#\w+)', page.regions["ground"]))) > 1
    assert "143 of the 150 rows; 7 have an empty cell" in page.text("controls")
    page = Page(*load_diabetes(return_X_y=True))
    assert (page.session.lesson.title, page.session.line.data.value) == ("Fit a line", "Your table")
    with pytest.raises(ValueError, match="Name the target"):
        rb.explore(iris, "species")


def test_a_file_offers_its_numbers_and_small_categories_with_no_cell_made_up(tmp_path):
    table = houses().assign(town=["Ely", "Rye"] * 40, note=[f"seen on day {day}" for day in range(80)])
    table.loc[:4, "area"] = np.nan
    table.rename_axis("id").to_csv(tmp_path / "houses.csv", sep=";", decimal=",")
    page = Page(tmp_path / "houses.csv", "price")
    assert page.control("Feature").options == ["area", "town = Ely", "town = Rye"]
    assert page.python()["X"].ravel().tolist() == pytest.approx(table["area"][5:].tolist())


@pytest.mark.parametrize(
    "columns",
    [
        {"a": [1.0, 2, 3, 4]},
        {"a": [5.0] * 4, "b": [0.0] * 4},
        {"a": [1, 2, None, None], "b": [None, None, 1, 2]},
        {"a": 1.7e9 + np.arange(4), "b": [1e-12, 2e-12, 0, 5e-12]},
    ],
    ids=["one column", "constants", "no whole row", "extremes"],
)
def test_odd_tables_draw_in_both_tabs(columns):
    page = Page(pd.DataFrame(columns), [0, 0, 1, 1])
    for tab in ("Classify", "Fit a line"):
        for on in (True, False):
            page.do("open", tab).set({"Standardise the inputs": on})
            assert page.text("verdict")
            assert not re.search(r'="[^"]*(nan|inf)', "".join(page.regions.values()))
