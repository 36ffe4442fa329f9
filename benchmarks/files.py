"""Reading files, and the memory that awkward ones take."""

import sqlite3
from contextlib import closing
from functools import partial

import numpy as np
import pandas as pd
import pyreadstat

import rosenblatt as rb
from benchmarks.harness import Case, Figure, run_python

rosenblatt = partial(run_python, "-m", "rosenblatt")


def sales(random, rows):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 1500, rows), "D")
    return pd.DataFrame(
        {
            "day": days.strftime("%d/%m/%Y"),
            "shop": np.char.add("shop ", random.integers(0, 500, rows).astype(str)),
            "price": [f"${value:,.2f}" for value in random.lognormal(6, 1, rows)],
            **{
                f"x{j}": np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows).round(4))
                for j in range(8)
            },
        }
    )


def cleaned_by_hand(path):
    frame = pd.read_csv(path, engine="pyarrow")
    price = frame["price"].str.replace("[$,]", "", regex=True).astype(float)
    return frame.assign(day=pd.to_datetime(frame["day"], format="%d/%m/%Y"), price=price)


def same_cells(ours, theirs):
    return ours.astype(theirs.dtypes).equals(theirs)


def survey(random, rows):
    """Numbers, some with gaps, and categories, which every format can hold."""
    numbers = {f"x{j}": random.normal(size=rows).round(4) for j in range(5)}
    numbers["x0"][random.random(rows) < 0.1] = np.nan
    shops = np.char.add("shop ", random.integers(0, 500, rows).astype(str))
    return pd.DataFrame({**numbers, "count": random.integers(0, 1000, rows), "shop": shops})


def to_sqlite(frame, path):
    with closing(sqlite3.connect(path)) as database:
        frame.to_sql("survey", database, index=False, if_exists="replace")


def from_sqlite(path):
    with closing(sqlite3.connect(path)) as database:
        return pd.read_sql("SELECT * FROM survey", database)


FORMATS = {
    "feather": (pd.DataFrame.to_feather, partial(pd.read_feather, use_threads=False)),
    "parquet": (pd.DataFrame.to_parquet, partial(pd.read_parquet, use_threads=False)),
    "dta": (partial(pd.DataFrame.to_stata, write_index=False), pd.read_stata),
    "sav": (pyreadstat.write_sav, pd.read_spss),
    "xpt": (partial(pyreadstat.write_xport, file_format_version=5), partial(pd.read_sas, encoding="utf-8")),
    "sqlite": (to_sqlite, from_sqlite),
    "json": (lambda frame, path: frame.to_json(path, orient="records"), pd.read_json),
    "jsonl": (
        lambda frame, path: frame.to_json(path, orient="records", lines=True),
        partial(pd.read_json, lines=True, engine="pyarrow"),
    ),
    "xlsx": (lambda frame, path: frame.to_excel(path, index=False), partial(pd.read_excel, engine="calamine")),
}
"""How to write each, and pandas' quickest way to read it."""


def nearly_same_cells(ours, theirs):
    numbers = ours.columns.drop("shop")
    return ours.shop.equals(theirs.shop.astype(ours.shop.dtype)) and np.allclose(
        ours[numbers], theirs[numbers], equal_nan=True
    )


def formats(context):
    """pandas takes a file's types on trust and looks at no cell, so these rows have no target."""
    for suffix, (write, read) in FORMATS.items():
        for rows in (2000, context.rows(20_000 if suffix == "xlsx" else 100_000)):
            name = f"`read_table`, {rows:,} rows in .{suffix}"
            if context.only in name:
                path = context.folder / f"survey.{suffix}"
                write(survey(context.random(), rows), path)
                yield Case(name, partial(rb.read_table, path), partial(read, path), "pandas", nearly_same_cells)


def written_cells(context):
    """A column of each sort, which pandas is told how to read."""
    random = context.random()
    rows = context.rows(100_000)
    times = pd.Timestamp("1990") + pd.to_timedelta(random.integers(10**9, size=rows), "s")
    sorts = {
        "weights such as 74.5 kg": (
            [f"{weight:.2f} kg" for weight in random.lognormal(5, 1, rows)],
            lambda cells: cells.str.removesuffix(" kg").astype(float),
        ),
        "durations such as 31:05:00": (
            [f"{n // 3600}:{n // 60 % 60:02}:{n % 60:02}" for n in random.integers(400_000, size=rows)],
            lambda cells: pd.to_timedelta(cells).dt.total_seconds(),
        ),
        "days such as Mar 01, 2024": (times.strftime("%b %d, %Y"), partial(pd.to_datetime, format="%b %d, %Y")),
        "times such as 13/02/2024 09:30": (
            times.strftime("%d/%m/%Y %H:%M"),
            partial(pd.to_datetime, format="%d/%m/%Y %H:%M"),
        ),
    }
    path = context.folder / "cells.csv"

    def by_hand(convert):
        return pd.read_csv(path, engine="pyarrow").assign(cell=lambda frame: convert(frame.cell))

    for sort, (cells, convert) in sorts.items():
        pd.DataFrame({"cell": cells, "label": random.integers(2, size=rows)}).to_csv(path, index=False)
        name = f"`read_table`, {rows:,} {sort}"
        yield Case(name, partial(rb.read_table, path), partial(by_hand, convert), "pandas, told the format", same_cells)


def cases(context):
    yield from formats(context)
    yield from written_cells(context)
    random = context.random()
    folder = context.folder
    rows = context.rows(300_000)
    path = folder / "sales.csv"
    sales(random, rows).to_csv(path, index=False, na_rep="NA")
    name = f"`read_table`, {rows:,} rows with dates, prices and gaps"
    yield Case(
        name, partial(rb.read_table, path), partial(cleaned_by_hand, path), "pandas, told the formats", same_cells
    )

    codes = np.arange(5000) % 1000
    frame = pd.DataFrame({"x": codes, "site": np.char.add("s", codes.astype(str))})
    models = {
        "classes": (rb.LogisticNeuron(C=1e-3).fit(frame[["x"]], codes), 4),
        "categories": (rb.LogisticNeuron(C=1).fit(frame[["site"]], codes % 2), 120),
    }
    for noun, (model, copies) in models.items():
        rb.save(model, folder / "wide.json")
        pd.concat([frame] * copies).to_csv(folder / "wide.csv", index=False)
        done = rosenblatt("predict", folder / "wide.json", folder / "wide.csv", "--out", "/dev/null")
        name = f"`predict`'s peak memory with 1,000 {noun}, on {len(frame) * copies:,} rows"
        yield Figure(name, done.peak_bytes / 1e6, "MB", 500)
