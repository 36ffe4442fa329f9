"""Reading files, and the memory that awkward ones take."""

from functools import partial

import numpy as np
import pandas as pd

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


def cases(context):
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
