"""A value that belongs to one person reaches no model file, report or export. Ordinary categories are learned."""

import itertools

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import rosenblatt as rb
from rosenblatt.io.frame import Frame
from rosenblatt.preprocessing import Choices, learn_encoding
from rosenblatt.preprocessing.holders import holders_of_record, with_holders

SECRET = "zq"
"""It is in each personal value, and in nothing else."""


def people(n=400):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "email": [f"{SECRET}{k}@example.org" for k in range(n)],
            "tag": [f"{SECRET}-{k}" for k in range(n)],
            "note": [f"seen today by the nurse with {SECRET}{k} and sent home" for k in range(n)],
            "ward": random.choice(["east", "west", "north"], n),
            "age": random.normal(50, 10, n).round(1),
            "ill": random.integers(2, size=n),
        }
    )


def repeated(how):
    table = people()
    some = table[:40]
    return pd.concat(
        {
            "copies": [table.drop(columns="email"), some.drop(columns="email")],
            "oversampled": [table.drop(columns="email"), *[some.drop(columns="email")] * 12],
            "all thrice": [table.drop(columns="email")] * 3,
            "near copies": [table.drop(columns="email"), some.drop(columns="email").assign(age=some["age"] + 1)],
            "visits": [table.assign(age=table["age"] + k, note=table["note"] + f" {k}") for k in range(3)],
            "one column": [table[["tag", "ill"]], some[["tag", "ill"]]],
        }[how],
        ignore_index=True,
    ).sample(frac=1, random_state=0, ignore_index=True)


WAYS = ["copies", "oversampled", "all thrice", "near copies", "visits", "one column"]


def check(names):
    assert [name for name in names if SECRET in name] == []
    assert {"ward=east", "note:nurse"} <= set(names)


@pytest.mark.parametrize("how", WAYS[:-1])
def test_a_frame_and_its_parts_name_nobody(how):
    X = repeated(how).drop(columns="ill")
    names = learn_encoding(X).names()
    check(names)
    assert learn_encoding(dd.from_pandas(X, npartitions=5)).names() == names


@pytest.mark.parametrize("how", WAYS[:-1])
@pytest.mark.parametrize("by_dicts", [False, True])
def test_a_stream_names_nobody(how, by_dicts):
    X = repeated(how)[:500]
    y, model = X.pop("ill"), rb.Perceptron()
    if by_dicts:
        for row, label in zip(X.to_dict("records"), y, strict=True):
            model.learn_one(row, label)
    else:
        n_passes = 1 if how == "near copies" else 6
        for _, start in itertools.product(range(n_passes), range(0, len(X), 50)):
            model.partial_fit(X[start : start + 50], y[start : start + 50], classes=[0, 1])
    check(model.weight_names())


def test_a_column_that_is_asked_for_is_protected_too():
    X = repeated("one column")[["tag"]]
    assert learn_encoding(X, Choices(categorical=("tag",))).names() == ["tag=(rare)"]


def test_copies_are_found_beyond_the_first_rows():
    table = people(6000)[["tag", "ward", "age"]]
    table.loc[[0, 5000], "ward"] = "south"
    table.loc[1, "ward"] = SECRET
    names = learn_encoding(pd.concat([table, table[:2]])).names()
    assert names == ["ward=east", "ward=north", "ward=south", "ward=west", "ward=(rare)", "age"]


@pytest.mark.parametrize("model", ["perceptron", "kernel"])
def test_files_name_nobody(tmp_path, model):
    table = people()
    pd.concat([table, table[:40]]).to_csv(tmp_path / "t.csv", index=False)
    run = rb.train(tmp_path / "t.csv", "ill", model=model, out=tmp_path / "m.json", folds=0)
    said = [(tmp_path / "m.json").read_text(), *run.notes, *run.verdict, repr(run.tables(whole=True))]
    assert not [text for text in said if SECRET in text]


@pytest.mark.parametrize(
    ("name", "form", "is_left_out"),
    [
        ("contact", "p{}@example.org", True),
        ("SSN", "123-45-6{:03}", True),
        ("phone", "+44 20 7946 0{:03}", True),
        ("patient", "Ann{}", True),
        ("national_id", "{}", True),
        ("phone", "49301234{:03}", True),
        ("mobile", "0.1234567{}", False),
        ("phone", "make {}", False),
        ("product", "x123456{}", False),
    ],
)
def test_people_who_come_back(name, form, is_left_out):
    rows = np.arange(200)
    encoding = learn_encoding(pd.DataFrame({name: [form.format(k // 5) for k in rows], "x": rows}))
    assert (name in encoding.left_out) == is_left_out


@pytest.mark.parametrize("columns", [["class"], ["class", "age"], ["class", "age", "code"], ["town"]])
def test_categories_whose_rows_are_alike_by_nature_are_learned(columns):
    counts = {("1st", "adult"): 319, ("1st", "child"): 6, ("2nd", "adult"): 261, ("crew", "adult"): 85, ("x", "?"): 5}
    table = pd.DataFrame([row for row, n in counts.items() for _ in range(n)], columns=["class", "age"])
    table = table.assign(code=table["class"] + "!", town=[f"t{k % 100}" for k in range(len(table))])
    expected = {f"{name}={value}" for name in columns for value in table[name]}
    assert set(learn_encoding(table[columns]).names()) == expected


def test_the_log_of_one_person_is_learned():
    rows = np.arange(200)
    table = pd.DataFrame({"user_id": 7, "meal": [f"m{k % 20}" for k in rows], "x": rows})
    assert learn_encoding(table).width == 21


def test_a_dict_and_a_frame_agree_on_who_holds_a_value():
    X = people().drop(columns="ill")
    encoding, frame = learn_encoding(X), Frame(X[:1])
    tallies = with_holders(encoding, frame, encoding.tallies(frame, None), None)
    for column, tally in zip(encoding.columns[:2], tallies, strict=False):
        found = {kind: holders[tally.counts.argmax()] for kind, holders in tally.holders.items()}
        assert found == holders_of_record(encoding, X.to_dict("records")[0], column)


ID_NUMBERS = np.random.default_rng(1).choice(900_000, 120, replace=False) * 1000 + 100_000_123


def visits(n_visits=6, **columns):
    """Each of 120 people comes several times, and has a new blood pressure."""
    random = np.random.default_rng(0)
    table = pd.concat([pd.DataFrame({**columns, "ill": random.integers(2, size=120)})] * n_visits, ignore_index=True)
    return table.assign(pressure=random.normal(120, 10, len(table)).round(1) + 5 * table["ill"])


def saved(model, tmp_path):
    rb.save(model, tmp_path / "model.json")
    return (tmp_path / "model.json").read_text()


def numbers_in(text):
    return [number for number in ID_NUMBERS.tolist() if str(number) in text]


@pytest.mark.parametrize(
    "columns",
    [
        {"patient": ID_NUMBERS},
        {"b": [f"AB-{number}" for number in ID_NUMBERS]},
        {"b": [f"{number} {street}" for number, street in zip(ID_NUMBERS, ["Mill Road", "Elm St"] * 60, strict=True)]},
        {"patient": range(120), "b": [f"x{number}" for number in ID_NUMBERS]},
        {"patient_id": range(120), "insurance_id": ID_NUMBERS},
    ],
)
def test_repeated_visits_put_no_id_in_a_model_or_its_query(columns, tmp_path):
    model = rb.train(visits(**columns), "ill", model="logistic").model
    assert not numbers_in(saved(model, tmp_path) + rb.to_sql(model, "rows"))


@pytest.mark.parametrize(("name", "form"), [("mrn", "AB-{}"), ("b", "123-45-{0}"), ("b", "(555) 123-{0}")])
def test_a_stream_knows_an_id_from_its_first_row(name, form):
    codes = [form.format(100_000 + k if name == "mrn" else 1000 + k) for k in range(120)]
    model = rb.Perceptron()
    for row in visits(3, **{name: codes}).to_dict("records"):
        ill = row.pop("ill")
        model.learn_one(row, ill)
    assert model.weight_names() == ["pressure"]


def test_long_codes_that_many_rows_share_are_learned():
    table = visits(12, b=[f"AB-{number}" for number in ID_NUMBERS])
    assert len(rb.Features().fit(table[["b"]]).get_feature_names_out()) == 120


def test_a_kernel_perceptron_keeps_no_id_number(tmp_path):
    others = {"seconds": 1_600_000_001 + 977 * np.arange(120), "northing": 5_400_001 + 13 * np.arange(120)}
    table = visits(2, b=ID_NUMBERS, **others)
    model = rb.KernelPerceptron(max_iter=3).fit(table.drop(columns="ill"), table["ill"])
    assert model.encoding_.left_out == {"b": "an identifier"}
    assert not numbers_in(saved(model, tmp_path))


def test_no_knot_is_at_an_id_number(tmp_path):
    table = visits(b=ID_NUMBERS)
    model = rb.LinearNeuron(curves=True).fit(table[["b"]], np.sin(table["b"] / 1e8) + table["pressure"] / 100)
    assert len(rb.effects(model)) > 3
    assert not numbers_in(saved(model, tmp_path))


def test_a_proof_withholds_id_numbers(tmp_path):
    rb.diagnose(visits(1, b=ID_NUMBERS), "ill").write_report(tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text()
    assert "The rows of the proof" in report
    assert not numbers_in(report)


@pytest.mark.parametrize("others", [{}, {"ward": "east"}])
def test_a_stream_does_not_keep_its_first_id_number_as_a_filling(others, tmp_path):
    model = rb.Perceptron()
    for k, number in enumerate(ID_NUMBERS[:40].tolist()):
        model.learn_one({"b": number, **others}, k % 2)
    assert not numbers_in(saved(model, tmp_path))


@pytest.mark.parametrize("how", ["copies", "visits", "strangers"])
@pytest.mark.parametrize("in_parts", [False, True])
def test_one_persons_far_off_number_is_no_marker(how, in_parts, tmp_path):
    table = people()[["ward", "age", "ill"]].assign(patient_id=range(400), pay=np.linspace(2e4, 6e4, 400).round())
    rich = table.iloc[[0] * 13].assign(pay=7654321.0)
    if how != "copies":
        rich["age"] += np.arange(13)
    if how == "strangers":
        rich["patient_id"] = range(1000, 1013)
    X = pd.concat([table[1:], rich]).sample(frac=1, random_state=0, ignore_index=True)
    X = dd.from_pandas(X, npartitions=3) if in_parts else X
    model = rb.LinearNeuron().fit(X.drop(columns="ill"), X["ill"])
    said = saved(model, tmp_path) + " ".join(model.encoding_.notes)
    assert ("7654321" in said) == (how == "strangers")


CODES = [f"{SECRET}{k}" for k in range(120)]


@pytest.mark.parametrize("options", [{}, {"folds": 0}, {"memory_limit": 0.001}, {"model": "kernel", "max_iter": 2}])
def test_train_stores_no_code_that_it_finds_to_name_people(options, tmp_path):
    table = visits(12, b=CODES, c=[f"{code}x" for code in CODES], town=[f"t{k % 30}" for k in range(120)])
    table.to_csv(tmp_path / "t.csv", index=False)
    run = rb.train(tmp_path / "t.csv", "ill", out=tmp_path / "m.json", **options)
    assert SECRET not in (tmp_path / "m.json").read_text()
    assert "town=t7" in run.model.encoding_.names()
    assert any("may name people" in text for text in [*run.notes, *run.doubts])


def test_the_onnx_export_holds_no_such_code():
    table = visits(
        12, b=pd.Categorical(CODES), email=[f"{code}@example.org" for code in CODES], ward=["a", "east"] * 60
    )
    for X in (table, table.drop(columns="email")):
        exported = rb.to_onnx(rb.train(X, "ill", model="logistic", folds=0).model).SerializeToString()
        assert SECRET.encode() not in exported
        assert b"east" in exported


@pytest.mark.parametrize(("name", "options"), [("shop", {}), ("b", {"categorical": "b"}), ("b", {"group": False})])
def test_codes_that_fix_the_label_are_learned_if_the_name_or_the_user_says_so(name, options):
    run = rb.train(visits(12, **{name: CODES}), "ill", folds=0, **options)
    assert len(run.model.weight_names()) == 121


def test_codes_that_only_sway_the_label_are_learned():
    table = visits(12, b=CODES)
    table["ill"] ^= np.random.default_rng(2).random(len(table)) < 0.2
    assert len(rb.train(table, "ill", folds=0).model.weight_names()) == 121
