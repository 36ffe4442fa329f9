"""A frame from `read_table` never reaches a model in another unit, or with its days and months swapped."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rosenblatt as rb
from rosenblatt.core.errors import DataError

GRAMS = "w,y\n" + "".join(f"{100 * n} g,{n + 0.5}\n" for n in range(1, 41))
DAYS = "day,y\n" + "".join(f"{day:%d/%m/%Y},{n + 0.5}\n" for n, day in enumerate(pd.date_range("2023", periods=200)))


def of_the_file(path):
    return rb.train(path, "y").model


def of_its_frame(path):
    return rb.train(rb.read_table(path), "y").model


def fitted_and_saved(path):
    frame = rb.read_table(path)
    rb.save(rb.LinearNeuron().fit(frame.drop(columns="y"), frame["y"]), "m.json")
    return rb.load("m.json")


@pytest.fixture(params=[of_the_file, of_its_frame, fitted_and_saved])
def model_of(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(text):
        Path("old.csv").write_text(text)
        return request.param("old.csv")

    return make


def read(text, **options):
    Path("new.csv").write_text(text)
    return rb.read_table("new.csv", **options)


def test_another_unit_is_refused(model_of):
    model = model_of(GRAMS)
    kilograms = read("w,y\n2.5 kg,25.5\n3.5 kg,35.5\n")
    for call in (model.predict, lambda rows: model.predict(rows[:1]), lambda rows: rb.score(model, rows, target="y")):
        with pytest.raises(DataError, match="read 'w' in 'kg', and the model learned it in 'g'"):
            call(kilograms)
    kilograms["w"] *= 1000
    kilograms.attrs.clear()
    assert np.allclose(model.predict(kilograms), [25.5, 35.5], atol=0.1)
    assert np.allclose(model.predict(read("w\n2500 g\n3500 g\n")), [25.5, 35.5], atol=0.1)


def test_another_guess_at_the_order_of_dates_is_refused(model_of):
    model = model_of(DAYS)
    unsure = "day\n03/04/2023\n05/06/2023\n"
    with pytest.raises(DataError, match="date_order='dmy'"):
        model.predict(read(unsure))
    assert np.allclose(model.predict(read(unsure, date_order="dmy")), [92.5, 155.5], atol=1)
    assert np.allclose(model.predict(read("day\n04/03/2023\n06/15/2023\n")), [92.5, 165.5], atol=1)


def test_a_guess_stands_where_training_had_no_order_of_its_own(model_of):
    days = pd.date_range("2023", periods=200)
    model = model_of("day,y\n" + "".join(f"{day:%Y-%m-%d},{n + 0.5}\n" for n, day in enumerate(days)))
    assert np.allclose(model.predict(read("day\n03.04.2023\n05.06.2023\n")), [92.5, 155.5], atol=1)
    assert np.allclose(model.predict(pd.read_csv("new.csv")), [92.5, 155.5], atol=1)
