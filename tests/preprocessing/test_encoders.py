"""Each kind of column, against scikit-learn's and pandas' own ways."""

import re
import unicodedata
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import issparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder

import rosenblatt as rb
from rosenblatt.core.errors import DataError, SettingError
from rosenblatt.io.frame import Frame
from rosenblatt.preprocessing import Choices, kinds, learn_and_transform, learn_encoding


def encoded(table, later=None, **choices):
    stage = rb.Features(**choices).set_output(transform="pandas").fit(pd.DataFrame(table))
    return stage.transform(pd.DataFrame(table if later is None else later))


def test_gaps_are_filled_and_marked_as_by_an_imputer():
    values = np.random.default_rng(0).normal(size=(300, 2))
    values[::7, 1] = np.nan
    found = encoded(pd.DataFrame(values, columns=["a", "b"]))
    assert found.columns.tolist() == ["a", "b", "b=(empty)"]
    assert_allclose(found, SimpleImputer(add_indicator=True).fit_transform(values))


def test_a_gap_that_training_lacked_is_filled_with_the_mean():
    assert encoded({"a": [1.0, 2.0, 6.0]}, {"a": [None, 5.0]})["a"].tolist() == pytest.approx([3, 5])


@pytest.mark.parametrize("with_gap", [False, True])
def test_a_wild_value_does_not_become_the_filling(with_gap):
    values = np.append(np.random.default_rng(0).normal(size=999), [999_999, np.nan][: 1 + with_gap])
    assert abs(encoded({"a": values}, {"a": [np.nan]})["a"].item()) < 6


@pytest.mark.parametrize(("n_values", "sparse"), [(5, False), (900, True), (30_000, True)])
def test_categories_are_one_hot(n_values, sparse):
    random = np.random.default_rng(0)
    table = pd.DataFrame({name: random.permutation([f"v{k}" for k in range(n_values)] * 2) for name in "ab"})
    stage, reference = rb.Features(), OneHotEncoder()
    found, expected = stage.fit_transform(table), reference.fit_transform(table)
    order = np.argsort([name.replace("=", "_") for name in stage.get_feature_names_out()])
    assert issparse(found) == sparse
    assert abs(found[:, order] - expected).sum() == 0
    assert abs(stage.transform(table[:1]) - found[:1]).sum() == 0


def test_rare_and_unseen_values_share_a_feature_and_empty_has_its_own():
    found = encoded({"c": ["a", "a", None, "", "b", "Ann"]}, {"c": ["a", " ", "b", "new"]})
    assert found.columns.tolist() == ["c=(empty)", "c=a", "c=(rare)"]
    assert found.to_numpy().argmax(axis=1).tolist() == [1, 0, 2, 2]


def test_spaces_and_unicode_forms_make_no_new_values():
    forms = ["Café noir", " Café  noir ", unicodedata.normalize("NFD", "Café noir"), "Café\u00a0noir\u200b"]
    found = encoded({"c": [*forms[:2], "thé", "thé"]}, {"c": forms})
    assert found.to_dict("list") == {"c=Café noir": [1] * 4, "c=thé": [0] * 4}


def test_a_value_with_and_without_a_trailing_space_has_one_feature():
    assert encoded({"c": ["a", "a ", "b"] * 2}).columns.tolist() == ["c=a", "c=b"]


@pytest.mark.parametrize("cells", [["007", "012"], ["7e091613", "c4e18dd6"], ["2", "3+"], pd.Categorical([1, 2])])
def test_codes_are_categories(cells):
    assert encoded({"c": pd.Series(cells).repeat(3)}).columns.tolist() == [f"c={cell}" for cell in cells]


def test_a_broken_cell_among_numbers_is_named():
    cells = [f"{value:.2f}" for value in np.linspace(0, 9, 5000)]
    cells[4321] = "1.2.3x"
    with pytest.raises(DataError, match=r"4321, column 'depth'.*1\.2\.3x"):
        encoded({"depth": cells})


@pytest.mark.parametrize(("length", "n_words", "stems"), [(8, 150, True), (8, 150, False), (700, 150_000, True)])
def test_text_is_tf_idf(length, n_words, stems, monkeypatch):
    """Long rows are sorted another way, and many distinct words outgrow the first hash table."""
    random = np.random.default_rng(0)
    texts = pd.Series([", ".join(f"Wört{k}" for k in random.integers(n_words, size=length)) for _ in range(200)])
    monkeypatch.setattr(kinds, "MOST_ROWS_FOR_STEMS", 199 + stems)

    forms = Counter(word[:5] for word in set(re.findall(r"\w{6,}", " ".join(texts).lower())))

    def words(text):
        found = re.findall(r"\w+|,", text.lower())
        return found + [f"{word[:5]}*" for word in found if stems and len(word) > 5 and forms[word[:5]] > 1]

    stage, reference = rb.Features(), TfidfVectorizer(analyzer=words, min_df=2, sublinear_tf=True)
    found, expected = stage.fit_transform(texts.to_frame("t")), reference.fit_transform(texts)
    order = np.argsort(stage.get_feature_names_out())
    assert stage.get_feature_names_out()[order].tolist() == [f"t:{w}" for w in reference.get_feature_names_out()]
    assert abs(found[:, order] - expected).max() < 1e-3
    assert found.has_sorted_indices


def test_a_stem_needs_two_words():
    names = encoded({"t": ["computer lottery", "computing lottery"]}, text="t").columns.tolist()
    assert names == ["t:compu*", "t:lottery"]


def test_a_slice_of_text_gives_the_slice_of_features():
    table = pd.DataFrame({"t": [f"The cat number {k % 9} sat on mat {k}" for k in range(60)]})
    assert_array_equal(encoded(table, table[40:]), encoded(table)[40:])


@pytest.mark.parametrize(
    ("good", "bad", "filler"),
    [
        ("отлично", "ужасно", "это был фильм "),
        ("好看", "难看", "这部电影很"),
        ("अच्छा", "खराब", "यह एक फ़िल्म "),
        ("👍", "👎", "a b c d "),
    ],
)
def test_text_in_any_script(good, bad, filler):
    y = np.arange(80) % 2
    table = pd.DataFrame({"t": [f"{filler}{filler}{good if label else bad}。{k}" for k, label in enumerate(y)]})
    model = rb.Perceptron().fit(table[:60], y[:60])
    assert f"t:{good}" in model.weight_names()
    assert model.score(table[60:], y[60:]) == 1


def test_dates_give_a_trend_and_the_calendar():
    random = np.random.default_rng(0)
    when = pd.Series(pd.Timestamp("1968-01-01") + pd.to_timedelta(random.integers(4 * 8760, size=3000), "h"))
    years = (when - when.min()).dt.days / 365.25
    y = years + np.sin(2 * np.pi * years) + 2 * (when.dt.day_of_week > 4) + (when.dt.hour == 17) + (when.dt.month == 12)
    found = encoded({"d": when})
    assert_array_equal(found["d:weekday=Sat"], when.dt.day_name() == "Saturday")
    assert_array_equal(found["d:month=Feb"], when.dt.month == 2)
    assert_array_equal(found["d:hour=7"], when.dt.hour == 7)
    assert rb.LinearNeuron().fit(when.to_frame("d"), y).score(when.astype(str).to_frame("d"), y) > 0.999


def test_a_short_run_of_days_gets_no_yearly_wave():
    names = encoded({"d": [*pd.date_range("2024-03-01", periods=20), None]}).columns.tolist()
    assert names == ["d:trend", "d:sin(week)", "d:cos(week)", "d=(empty)"]


ROWS = np.arange(200)


@pytest.mark.parametrize(
    ("name", "cells", "becomes", "groups"),
    [
        *[(name, ROWS + 1, "nothing", False) for name in ("Order", "PID", "PassengerId", "Unnamed: 0", "row_number")],
        ("email", [f"p{k}@example.org" for k in ROWS], "nothing", False),
        ("patient_id", ROWS // 10, "nothing", True),
        ("Subject", ROWS // 10, "indicators", True),
        ("store_id", ROWS % 20, "indicators", True),
        ("site_id", np.where(ROWS < 150, 0, ROWS // 2), "indicators", False),
        *[(name, ROWS, "a number", False) for name in ("dose", "year", "paid", "%")],
        ("PID", ROWS % 7, "a number", False),
        ("index", ROWS / 8, "a number", False),
        ("number", np.random.default_rng(0).permutation(ROWS**2), "a number", False),
    ],
)
def test_identifiers(name, cells, becomes, groups):
    encoding = learn_encoding(pd.DataFrame({name: cells, "x": ROWS % 3}))
    assert {1: "nothing", 2: "a number"}.get(encoding.width, "indicators") == becomes
    assert encoding.groups == (name,) * groups
    assert any(note.startswith(f"Left out {name!r}") for note in encoding.notes) == (becomes == "nothing")


def test_choices_overrule():
    table = {"zip": [1, 1, 2, 2], "id": [1, 2, 3, 4], "t": ["a", "a", "b", "b"], "x": [1, 2, 3, 4]}
    found = encoded(table, categorical=["zip"], text="t", ignore=("x",), keep=["id"])
    assert found.columns.tolist() == ["zip=1", "zip=2", "id", "t:a", "t:b"]
    with pytest.raises(SettingError, match="ignore names 'X'"):
        encoded(table, ignore=["X"])


def test_nothing_is_learned_from_a_row_of_no_weight():
    table = pd.DataFrame({"n": [1, None, 3, 50, 70], "c": list("aabbb"), "t": ["x y", "x", "y z", "z", "z"]})
    masked = learn_encoding(table, Choices(text=("t",)), [1, 1, 1, 0, 0])
    subset = learn_encoding(table[:3], Choices(text=("t",)))
    assert masked.names() == subset.names() == ["n", "n=(empty)", "c=a", "c=(rare)", "t:x", "t:y"]
    assert_array_equal(masked.transform(table).toarray(), subset.transform(table).toarray())


def test_folds_of_one_frame_learn_as_if_each_had_only_its_own_rows():
    """A frame keeps its columns' codes and words from one encoding to the next."""
    random = np.random.default_rng(0)
    words = [f"{start}{end}" for start in ("compu", "lotte", "Prize", "a") for end in ("", "r", "rs", "ry", "s")]
    table = pd.DataFrame(
        {
            "n": np.where(random.random(40) < 0.05, np.nan, random.normal(size=40)),
            "c": random.choice([*words, "None", "NA", "", " a"], 40),
            "k": random.integers(25, size=40),
            "t": [" ".join(random.choice(words, 2)) for _ in range(40)],
        }
    )
    frame, choices = Frame(table), Choices(categorical=("c", "k"), text=("t",))
    for share in (0.5, 1, 0.8, 0.8, 0.4, 0.6):
        rows = random.random(40) < share
        (found, features), expected = learn_and_transform(frame, choices, rows), learn_encoding(table[rows], choices)
        assert found.names() == expected.names()
        assert_allclose(features.toarray(), expected.transform(table).toarray())
