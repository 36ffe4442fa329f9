"""Files as people save them give the clean file's table."""

import bz2
import gzip
import io
import lzma
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.datasets import dump_svmlight_file

import rosenblatt as rb
from rosenblatt.core.errors import DataError
from rosenblatt.io import excel
from tests.io.samples import CLEAN, FRAME, X, arff_of, assert_clean, each_line, load, y

SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blank rows": "\n" + each_line(lambda n, line: line + ["", "\n", "\n,,,,", "\n  "][n % 4]),
    "spaces": CLEAN.replace(",", " , "),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "quoted after spaces": FRAME.to_csv(index=False, quoting=1).replace(",", ", "),
    "empty columns": each_line(lambda _, line: line + ",,"),
    "only rows end in a comma": each_line(lambda n, line: line + "," * bool(n)),
    "only the header does": each_line(lambda n, line: line + "," * (not n)),
    "some rows do": each_line(lambda n, line: line + "," * (n % 3)),
    "title": "Picks, by label\n\nlabel\nMade in 2020;;\n" + CLEAN,
    "padded title": "Picks,,,,\n,,,,\n" + CLEAN,
    "upper case": CLEAN.replace("label", "Label"),
    "row index": FRAME.to_csv(),
    "parted by spaces": CLEAN.replace(",", " "),
    "aligned by spaces": FRAME.to_string(index=False),
    "spaces and tabs": each_line(lambda _, line: "  " + line.replace(",", "   ", 3).replace(",", "\t") + " "),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "doubled tabs": each_line(lambda n, line: line.replace(",", "\t\t", n % 7 == 3).replace(",", "\t")),
    "a column repeated by a join": each_line(lambda _, line: f"{line},{line.split(',')[1]},{line.split(',')[-1]}"),
    "header as a comment": "# " + CLEAN.replace(",", " "),
    "row names, as R writes them": FRAME.rename(index=str).to_csv(sep=" ", quoting=2, index_label=False),
    "row names and tabs": FRAME.to_csv(sep="\t", index_label=False),
    "currencies and percentages": FRAME.assign(
        sta_lta=X["sta_lta"].map("US${:,.4f}".format),
        kurtosis=X["kurtosis"].map(lambda value: f"{value} €".replace(".", ",")),
        dominant_freq_hz=X["dominant_freq_hz"].map("{}%".format),
    ).to_csv(index=False),
    "totals": CLEAN + ",".join(map(str, X.sum())) + ",Total\n",
    "totals and averages": CLEAN + "Grand total,1,2,3,\nAverage,1,2,3,\n",
    "totals and a footnote": CLEAN + ",".join(map(str, X.sum())) + ",event\nMade up: 2020,,,,\n",
    "a footnote": CLEAN + "\nSource: made up,,,,\n",
}


@pytest.mark.usefixtures("chunked")
@pytest.mark.parametrize("name", SAVED)
def test_text_as_people_save_it(name):
    Path("a[1]*.csv").write_bytes(SAVED[name].encode())
    assert_clean(load("a[1]*.csv"))


@pytest.mark.usefixtures("chunked")
@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize(
    "odd",
    [
        {9: '"open', 100: 'shut"'},
        {9: '"open', 10: 'shut"'},
        {0: '"open', 100: '"again', 119: '"last'},
        {n: f'{n}" disk' for n in range(120)},
    ],
)
def test_stray_quotes_swallow_no_rows(odd, separator):
    notes = [odd.get(row, f"note {row}") for row in range(120)]
    content = each_line(lambda n, line: f"{notes[n - 1] if n else 'note'},{line}")
    Path("a.csv").write_text(content.replace(",", separator))
    table = load("a.csv")
    assert_clean(table, ["note"])
    assert table.X["note"].to_pylist() == notes


@pytest.mark.usefixtures("chunked")
def test_cells_of_several_lines_stay_whole():
    notes = [f'Dear "{n}", hello\nso, then\nand, bye' for n in range(120)]
    for columns in (["note", "label"], ["label", "note"], ["note", *FRAME]):
        FRAME.assign(note=notes)[columns].to_csv("a.csv", index=False)
        assert load("a.csv").X["note"].to_pylist() == notes


@pytest.mark.usefixtures("chunked")
def test_other_formats_and_ways_in(monkeypatch):
    content = CLEAN.encode()
    packed = {"a.csv.gz": gzip.compress(content), "a.bz2": bz2.compress(content), "xz": lzma.compress(content)}
    packed |= {"a.csv.zst": pa.compress(content, "zstd"), "misnamed.csv.gz": content}
    packed |= {"excel.txt": CLEAN.replace(",", "\t").encode("utf-16"), "big.txt": f"\ufeff{CLEAN}".encode("utf-16-be")}
    packed |= {"a.arff": arff_of(FRAME).encode(), "weka": gzip.compress(arff_of(FRAME).encode())}
    for name, stored in packed.items():
        Path(name).write_bytes(stored)
    FRAME.to_json("a.jsonl", orient="records", lines=True)
    FRAME.to_json("a.json.gz", orient="records", lines=True)
    FRAME.astype({"label": "category"}).to_parquet("a.parquet", row_group_size=20)
    with pd.ExcelWriter("a.xlsx") as book:
        pd.DataFrame({"about": ["picks"]}).to_excel(book, sheet_name="Notes")
        FRAME[:9].to_excel(book, sheet_name="Old", index=False)
        FRAME.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
        book.sheets["Old"].sheet_state = "hidden"
    with zipfile.ZipFile("a.zip", "w") as archive:
        for name, text in {"README.txt": "about", "__MACOSX/._a.csv": "\0", "data/a.csv": CLEAN}.items():
            archive.writestr(name, text)
    Path("parts").mkdir()
    FRAME[:70].to_csv("parts/1.csv", index=False)
    FRAME[70:].iloc[:, ::-1].to_parquet("parts/2.parquet")
    Path("parts/README.md").write_text("about")
    Path("parts/loop").symlink_to(".")
    shutil.make_archive("parts", "gztar", "parts")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    others = "a.jsonl", "a.json.gz", "a.parquet", "a.xlsx", "a.zip", "parts", "parts/[12]*", "parts.tar.gz", "-"
    for way in (*packed, *others):
        assert_clean(load(way))
    assert load("a.xlsx", sheet="old").n_rows == 9
    Path("wide.txt").write_bytes(CLEAN.encode("utf-32"))
    assert_clean(load("wide.txt", encoding="utf-32"))


@pytest.mark.parametrize("sheet", ["Notes", "Data"])
def test_a_far_cell_makes_no_room_for_the_cells_between(sheet, monkeypatch):
    with pd.ExcelWriter("a.xlsx") as writer:
        pd.DataFrame({"about": ["picks"]}).to_excel(writer, sheet_name="Notes")
        FRAME.to_excel(writer, sheet_name="Data", index=False)
    book = openpyxl.load_workbook("a.xlsx")
    book[sheet]["CA100000"] = " "
    book.save("a.xlsx")
    monkeypatch.delattr(excel, "_rows")
    assert_clean(load("a.xlsx"))


def test_json_lines_may_lack_keys_and_nest():
    Path("a.jsonl").write_text(
        '{"x": 1, "label": true}\n\n{"x": "NA", "label": false, "at": {"y": 0.5}, "tags": [1]}\n'
        '{"x": NaN, "label": true}'
    )
    table = load("a.jsonl")
    assert table.X.to_pydict() == {"x": [1, None, None], "at.y": [None, 0.5, None]}
    assert (table.y.tolist(), table.lines.tolist()) == ([True, False, True], [1, 3, 4])
    assert "Left out 'tags': lists or records, not single values." in table.notes


def test_arff_declares_its_categories_and_dates():
    header = '@relation r\n@attribute "the zone" {1,2}\n@attribute day date "yyyy-MM-dd"\n@attribute label integer\n'
    Path("a.arff").write_text(header + "@data\n1,2020-01-31,0\n?,?,1\n{0 2, 1 2020-02-01, 2 1}\n")
    table = load("a.arff")
    assert (table.declared.categorical, table.X["the zone"].to_pylist()) == (("the zone",), ["1", None, "2"])
    assert (table.types["day"].kind, table.y.tolist()) == ("date", [0, 1, 1])


def test_parquet_metadata_and_folders():
    dd = pytest.importorskip("dask.dataframe")
    dd.from_pandas(FRAME, 3).to_parquet("dask")
    FRAME.set_axis(pd.Index(np.arange(120) * 7 % 120, name="order")).to_parquet("named.parquet")
    FRAME.assign(tags=[[n % 2] for n in range(120)]).to_parquet("lists.parquet")
    for way in ("dask", "named.parquet", "lists.parquet"):
        assert_clean(table := load(way))
        assert table.notes[0].startswith("Left out")
    assert load("named.parquet", features="order").X.column_names == ["order"]
    assert rb.read_table("named.parquet").index.name == "order"
    years, sites = [2020] * 60 + [2021] * 60, ["a/b"] * 60 + [None] * 60
    FRAME.assign(year=years, site=sites).to_parquet("cut", partition_cols=["year", "site"])
    table = load("cut")
    assert_clean(table, ["year", "site"])
    assert (table.X["year"].to_pylist(), table.X["site"].to_pylist()) == (years, sites)
    assert load("cut", target="year", features="site").classes == [2020, 2021]


@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm(zero_based):
    dump_svmlight_file(X, 2 * y - 1, "a.txt", zero_based=zero_based, comment="picks")
    table = load("a.txt", target=None)
    np.testing.assert_allclose(table.X.toarray(), X)
    assert (table.classes, table.y.tolist()) == ([-1, 1], (2 * y - 1).tolist())
    assert table.index_names()[0] == str(1 - zero_based)
    np.testing.assert_allclose(rb.read_table("a.txt").to_numpy(float), np.column_stack([X, 2 * y - 1]))


@pytest.mark.parametrize("separator", "; ")
def test_no_header(separator):
    Path("a.data").write_text(FRAME.to_csv(index=False, header=False, sep=separator, decimal=","))
    for target in ("label", "5", "event"):
        with pytest.raises(DataError, match="no_header=True"):
            load("a.data", target=target)
    np.testing.assert_array_equal(load("a.data", target=5, no_header=True).X.to_pandas(), X)


def test_a_number_in_the_first_row_is_no_name():
    Path("a.data").write_text("A11 6 1169 1\nA12 48 5951 2\nA14 12 2096 1\n")
    with pytest.raises(DataError, match="no_header=True"):
        load("a.data", target=1)


def test_any_text_that_pandas_writes_comes_back():
    random = np.random.default_rng(0)
    for trial in range(40):
        notes = ["x" + "".join(random.choice(list('ab1 ,;"\n\t.'), random.integers(9))) + "z" for _ in range(30)]
        frame = pd.DataFrame({"note": notes, "label": random.choice(["p", "q"], 30)})
        frame.iloc[:, :: (-1) ** trial].to_csv("a.csv", index=False, sep=",;\t"[trial % 3])
        assert load("a.csv").X["note"].to_pylist() == notes


def test_years_may_name_columns():
    Path("a.csv").write_text("country,1999,2000\nChad,5,6\nPeru,7,8\n")
    assert list(rb.read_table("a.csv")) == ["country", "1999", "2000"]


def test_what_numpy_saves():
    np.savetxt("a.txt", np.column_stack([X, y]))
    table = load("a.txt", target=5, no_header=True)
    np.testing.assert_array_equal(table.X.to_pandas(), X)
    assert (table.classes, table.y.tolist()) == ([0, 1], y.tolist())
    np.savetxt("a.txt", np.column_stack([X, y]), header=" ".join(FRAME))
    assert list(rb.read_table("a.txt")) == list(FRAME)


@pytest.mark.parametrize(("cell", "values"), [("1,500", [1.5, 1500]), ("1.500", [1500, 1.5])])
def test_the_decimal_mark_settles_what_reads_two_ways(cell, values):
    frame = pd.DataFrame({"x": [cell, "821"], "label": ["a", "b"]})
    frame.to_csv("a.csv", sep=";", index=False)
    frame.astype(pd.ArrowDtype(pa.large_string())).to_parquet("a.parquet")
    for name in ("a.csv", "a.parquet"):
        with pytest.raises(DataError, match="ambiguous"):
            load(name)
        assert [load(name, decimal=mark).X["x"][0].as_py() for mark in ",."] == values


def test_notes_on_many_files_are_counted():
    for number in range(8):
        Path(f"{number}.csv").write_text("A title\n" + CLEAN)
    notes = load("*.csv").notes
    assert notes[4:6] == ["Passed over 1 row above the header of 4.csv.", "There are 3 more such notes on the files."]


@pytest.mark.parametrize("title", ["|1x3 Cross validator", "# made by hand, in 2020"])
@pytest.mark.parametrize("separator", [", ", "\t"])
def test_a_title_above_rows_with_no_header(title, separator):
    Path("a.test").write_text(f"{title}\n" + CLEAN.split("\n", 1)[1].replace(",", separator))
    assert rb.read_table("a.test", no_header=True).to_numpy().tolist() == FRAME.to_numpy().tolist()


def test_tabs_part_sentences_that_all_hold_commas_and_semicolons():
    rows = [[label, f"win {n} prizes, now; call"] for n, label in enumerate(FRAME["label"])]
    Path("sms").write_text("".join("\t".join(row) + "\n" for row in rows))
    assert rb.read_table("sms", no_header=True).to_numpy().tolist() == rows


@pytest.mark.parametrize("name", ["picks.data", "picks.txt", "Picks"])
def test_an_archive_of_a_table_and_its_description(name):
    with zipfile.ZipFile("a.zip", "w") as archive:
        for member, content in {name: CLEAN, "picks.names": "About", "Index": "x", "README.txt": "x"}.items():
            archive.writestr(member, content)
    assert_clean(load("a.zip"))


@pytest.mark.parametrize(
    ("cells", "values"),
    [(["$ 1.50", "$ -", "$ (2.00)"], [1.5, 0, -2]), (["1,200円", "90円"], [1200, 90]), (["Rp 1.500.000"], [1_500_000])],
)
def test_money_as_accounts_write_it(cells, values):
    pd.DataFrame({"cost": cells, "n": 1}).to_csv("a.csv", index=False)
    assert rb.read_table("a.csv")["cost"].tolist() == values


def test_times_of_day_with_a_slip_are_categories():
    times = [f"{9 + n % 8}:30" for n in range(60)] + ["9.12"]
    pd.DataFrame({"caught": times, "n": 1}).to_csv("a.csv", index=False)
    assert rb.read_table("a.csv")["caught"].tolist() == times


@pytest.mark.parametrize("blank", ["", "NA"])
def test_pandas_agrees_on_a_column_with_none_and_empty_cells(blank):
    walls = ["None", "brick", "None", blank, "stone"] * 24
    X.assign(wall=walls, price=np.arange(120) % 5).to_csv("a.csv", index=False)
    model = rb.train("a.csv", "price", model="linear", folds=0).model
    np.testing.assert_allclose(model.predict(pd.read_csv("a.csv")), model.predict(X.assign(wall=walls)))


@pytest.mark.parametrize("target", [0, 4])
def test_frames_of_a_file_with_no_header(target):
    import polars as pl

    rows = X.copy()
    rows.insert(target, "label", y)
    rows.insert(0, "row", range(1, 121))
    rows.to_csv("a.data", header=False, index=False)
    place = list(rows).index("label")
    model = rb.train("a.data", str(place + 1), no_header=True, folds=0).model
    assert model.encoding_.left_out == {"1": "a saved row index"}
    expected = model.decision_function(rb.read_table("a.data", no_header=True))
    frame = pd.read_csv("a.data", header=None)
    for other in (frame, frame.drop(columns=place), pl.read_csv("a.data", has_header=False)):
        np.testing.assert_allclose(model.decision_function(other), expected)


@pytest.mark.usefixtures("chunked")
@pytest.mark.parametrize("indent", [0, 2])
def test_a_json_array(indent):
    FRAME.to_json("a.json", orient="records", indent=indent)
    assert_clean(load("a.json"))


def test_a_frame_keeps_the_spaces_around_its_names_and_r_s_row_numbers():
    Path("a.csv").write_text(FRAME.to_csv(index_label="X").replace(",", ", "))
    model = rb.train("a.csv", "label", folds=0).model
    assert model.weight_names() == list(X)
    np.testing.assert_allclose(model.decision_function(pd.read_csv("a.csv")), model.decision_function(X))


def test_a_number_for_a_name_suggests_that_there_is_no_header():
    Path("sms").write_text("ham\tsee you soon\nspam\twin a prize\n")
    with pytest.raises(DataError, match=r"no column '1'\. If it has no header, pass no_header=True"):
        load("sms", target="1")
