"""A file, in memory or out of core, a frame and a Dask frame give the same rows and notes."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import rosenblatt as rb
from rosenblatt.core.errors import DataError
from rosenblatt.io.frame import Frame
from rosenblatt.workflow.sources import TableInput

N_ROWS = 240


def with_gaps(values, first, every, gap=None):
    return [gap if row % every == first else value for row, value in enumerate(values)]


def visits():
    """Each sort of column, with each sort of gap. Some things show only in the last rows."""
    random, rows = np.random.default_rng(0), np.arange(N_ROWS)
    dose = random.normal(size=N_ROWS).round(3)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rows, "D")
    remarks = [f"the {a} one was {b} today" for a, b in random.choice(list("pqrstuv"), (N_ROWS, 2))]
    outcomes = np.where(dose + random.normal(size=N_ROWS) > 0, "up", "down")
    columns = {
        "row": rows * 1.5,
        "dose": with_gaps(dose, 3, 17),
        "depth": with_gaps(random.integers(1, 90, N_ROWS), 5, 19, -999),
        "ward": with_gaps(with_gaps(random.choice(["a", "b", "c"], N_ROWS), 2, 23), 4, 29, "?"),
        "nothing": np.nan,
        "written": with_gaps([f"{value:.2f}" for value in random.random(N_ROWS)], 7, 31, "n/a"),
        "code": [*map(str, random.integers(1, 4, N_ROWS - 30)), *["A7", "B2", "C9"] * 10],
        "zone": pd.array(with_gaps(random.integers(1, 5, N_ROWS), 8, 37), "Int64"),
        "day": with_gaps(days.strftime("%Y-%m-%d"), 9, 41),
        "due": [f"{1 + row % 11:02}/{1 + row % 7:02}/2024" for row in rows],
        "remark": with_gaps(remarks, 1, 43),
        "patient_id": rows % 40,
        "outcome": with_gaps(with_gaps(outcomes, 0, 13), 6, 47, "?"),
        "cost": with_gaps(with_gaps((dose + random.random(N_ROWS)).round(3), 10, 11), 11, 53, -999),
    }
    frame = pd.DataFrame(columns)
    return frame.assign(price=[None if pd.isna(cost) else str(cost).replace(".", ",") for cost in frame["cost"]])


@pytest.fixture(scope="module")
def forms(tmp_path_factory):
    """Each form of the table, and the options that go with it. The file comes first."""
    frame, folder = visits(), tmp_path_factory.mktemp("visits")
    frame.to_csv(folder / "visits.csv", index=False)
    frame.to_parquet(folder / "visits.parquet", row_group_size=100)
    return {
        "file": (folder / "visits.csv", {}),
        "out of core": (folder / "visits.csv", {"memory_limit": 0.001}),
        "Parquet": (folder / "visits.parquet", {}),
        "pandas": (frame, {}),
        "Arrow": (pa.Table.from_pandas(frame), {}),
        "Dask": (dd.from_pandas(frame, npartitions=3), {}),
    }


def assert_alike(found):
    for form, own in found.items():
        assert own == found["file"], form


def in_memory(values):
    return values.compute() if hasattr(values, "compute") else values


NUMBERS = {"ignore": ["outcome", "price"]}
CLASSES = {"ignore": ["cost", "price"]}
TABLES = [
    ("outcome", CLASSES),
    ("outcome", CLASSES | {"missing": ["?", -999]}),
    ("outcome", {"features": ["row", "dose", "nothing", "ward"]}),
    ("outcome", {"features": ["row", "zone", "depth", "remark"], "categorical": ["zone", "depth"], "missing": -999}),
    ("outcome", {"features": ["row", "due", "ward"], "text": "ward", "date_order": "dmy"}),
    ("cost", NUMBERS),
    ("cost", NUMBERS | {"missing": -999}),
    ("price", {"features": ["depth", "ward"], "decimal": ",", "missing": -999}),
    ("depth", {"features": ["row", "written"], "missing": "none"}),
    ("written", {"features": ["row", "dose"]}),
]


@pytest.mark.parametrize("drop_missing", [False, True])
@pytest.mark.parametrize(("target", "options"), TABLES)
def test_the_rows_and_their_targets_are_the_same(forms, target, options, drop_missing):
    found = {}
    for form, (data, own) in forms.items():
        with TableInput.of(data, options | own | {"target": target, "drop_missing": drop_missing}).opened() as source:
            table = source.table(regression=target != "outcome", keep=["patient_id"])
            X, y, patients = map(in_memory, (table.X, table.y, table.kept["patient_id"]))
            assert table.in_memory == (form not in ("out of core", "Dask"))
            assert table.n_rows == len(Frame(X)) == len(y)
            found[form] = np.asarray(patients).tolist(), list(y)
    assert_alike(found)


TRAININGS = [
    *((target, options | {"folds": 0}) for target, options in TABLES[::2]),
    *((target, options | {"folds": 0, "drop_missing": True}) for target, options in TABLES[1::2]),
    ("cost", {"features": ["dose", "ward"], "drop_missing": True}),
    ("cost", {"features": ["dose", "ward"], "group": "zone", "missing": -999}),
    ("cost", {"features": ["dose", "ward"], "group": False, "time": "day"}),
    ("cost", {"features": ["dose", "nothing"], "categorical": "nothing", "drop_missing": True, "folds": 0}),
]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("target", "options"), TRAININGS)
def test_training_gives_the_same_rows_features_and_notes(forms, target, options):
    model = rb.Perceptron(max_iter=1) if target == "outcome" else rb.LinearNeuron(alpha=0.1)
    found, weights = {}, {}
    for form, (data, own) in forms.items():
        run = rb.train(data, target, model=model, **options, **own)
        found[form] = run.table.n_rows, run.notes, run.data.feature_names, run.groups, set(run.importance)
        weights[form] = run.model.coef_
    assert_alike(found)
    for form in () if model.classifies else forms:  # A perceptron's weights depend on how the rows are cut.
        assert weights[form] == pytest.approx(weights["file"], abs=1e-6), form


def test_an_identifier_that_repeats_only_across_many_parts_is_found():
    frame = pd.DataFrame({"patient_id": np.arange(80) % 40, "dose": np.arange(80) / 7, "cost": np.arange(80) % 11})
    pandas, dask = (rb.train(own, "cost", model="linear") for own in (frame, dd.from_pandas(frame, npartitions=8)))
    assert pandas.groups == dask.groups == ["patient_id"]
    assert pandas.notes == dask.notes


def test_the_rows_that_are_dropped_are_counted_rightly(forms):
    frame = visits().dropna(subset="cost")
    n_gaps = frame["dose"].isna().sum()
    run = rb.train(forms["Dask"][0], "cost", model="linear", features=["dose", "row"], drop_missing=True, folds=0)
    assert run.table.n_rows == len(frame) - n_gaps
    assert run.notes[0] == f"Left out {N_ROWS - len(frame)} rows with no value for 'cost'."
    assert run.notes[1].startswith(f"Left out {n_gaps} rows with empty cells: {n_gaps} in 'dose'.")


@pytest.mark.parametrize(
    ("target", "trained", "options"),
    [
        ("outcome", {"model": "logistic", "missing": ["?", -999]}, {}),
        ("cost", {"model": "linear", "missing": -999}, {}),
        ("cost", {"model": "linear"}, {"missing": ["?", -999]}),
    ],
)
@pytest.mark.parametrize("trained_on", ["file", "pandas"])
def test_scoring_gives_the_same_scores_and_notes(forms, tmp_path, trained_on, target, trained, options):
    early = visits()[:150].assign(code=lambda frame: "k" + frame["code"])
    early.to_csv(tmp_path / "early.csv", index=False)
    data = tmp_path / "early.csv" if trained_on == "file" else early
    model = rb.train(data, target, features=["dose", "depth", "ward", "code"], folds=0, **trained).model
    found = {}
    for form, (data, own) in forms.items():
        scored = rb.score(model, data, **options, **own)
        found[form] = scored.scores.rows, scored.notes, round(scored.scores.improvement, 9)
    assert_alike(found)


@pytest.mark.parametrize("options", [{}, {"drop_missing": True, "missing": ["?", -999]}])
@pytest.mark.parametrize(("target", "model"), [("outcome", "perceptron"), ("cost", "linear")])
def test_a_diagnosis_has_the_same_rows_and_notes(forms, target, model, options):
    options = options | ({"max_iter": 3, "rates": [0.1]} if model == "linear" else {})
    found = {}
    for form, (data, _) in forms.items():
        diagnosis = rb.diagnose(data, target, model=model, features=["dose", "depth", "ward"], **options)
        found[form] = diagnosis.table.n_rows, diagnosis.notes, diagnosis.as_json()["features"]
    assert_alike(found)


@pytest.mark.parametrize("options", [{}, {"groups": "zone"}, {"groups": False, "time": "day"}])
def test_evaluating_a_dask_frame_gives_the_notes_of_a_frame(options):
    frame = visits()[["row", "dose", "zone", "day", "patient_id"]]
    pandas, dask = (
        rb.evaluate(rb.LinearNeuron(alpha=0.1), own.drop(columns="row"), own["row"], **options).notes
        for own in (frame, dd.from_pandas(frame, npartitions=6))  # By time, the last part is all held out.
    )
    assert pandas == dask != ()


@pytest.mark.parametrize(
    ("target", "options", "words"),
    [
        ("row", {"features": "dose", "model": "perceptron"}, "looks continuous"),
        ("nothing", {"features": "dose"}, "no rows to learn from|only empty cells"),
        ("outcome", {"features": "nothing", "drop_missing": True}, "no column to learn from"),
        ("outcome", {"features": ["ward", "zone"], "missing": ["a", "b", 1, 2, 3, 4, "c", "?"]}, "no column to learn"),
        ("ward", {"features": "dose", "model": "linear"}, "is not a number"),
    ],
)
def test_what_one_form_refuses_all_refuse(forms, target, options, words):
    for data, own in forms.values():
        with pytest.raises(DataError, match=words):
            rb.train(data, target, **options, **own)


def test_every_form_gives_a_quantity_a_linear_model(forms):
    for data, own in forms.values():
        assert rb.train(data, "row", features="dose", folds=0, **own).model.kind == "linear"
