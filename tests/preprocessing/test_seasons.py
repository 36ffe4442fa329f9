"""Dates that forecast: a trend is not taken for a season, and no wave repeats the indicators."""

import numpy as np
import pandas as pd
import pytest

import rosenblatt as rb


def table_of(dates):
    return pd.DataFrame({"when": dates})


def terms_of(dates):
    return [term.name.removeprefix("when:") for term in rb.Features().fit(table_of(dates)).encoding_.terms]


def error_of(model, dates, y):
    return np.sqrt(np.mean((model.predict(table_of(dates)) - y) ** 2))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("rise", "swing"), [(0, 0), (40, 0), (0, 40)])
def test_a_year_of_days_predicts_the_next(rise, swing, seed):
    days = pd.date_range("2022-01-01", periods=730)
    years = np.arange(730) / 365.25
    y = 100 + 30 * (days.day_of_week > 4) + rise * years + swing * np.sin(2 * np.pi * years + 1)
    y += np.random.default_rng(seed).normal(0, 10, 730)
    model = rb.LinearNeuron().fit(table_of(days[:365]), y[:365])
    assert error_of(model, days[365:], y[365:]) < 13


@pytest.mark.parametrize("rows_a_month", [1, 30])
def test_twelve_rising_months_go_on_rising(rows_a_month):
    months = pd.date_range("2023-01-01", periods=12, freq="MS").repeat(rows_a_month)
    y = 90 + 10 * months.month.to_numpy() + np.random.default_rng(0).normal(0, 2, len(months))
    model = rb.LinearNeuron().fit(table_of(months), y)
    assert model.predict(table_of(pd.to_datetime(["2024-01-01"])))[0] == pytest.approx(220, abs=4)


def test_equal_weekdays_get_equal_weights():
    days = pd.date_range("2023-01-02", periods=280)
    y = 100 + 30 * (days.day_of_week > 4) + np.random.default_rng(0).normal(0, 2, 280)
    model = rb.LinearNeuron().fit(table_of(days), y)
    weights = dict(zip(model.weight_names(), model.coef_, strict=True))
    assert np.ptp([weights[f"when:weekday={day}"] for day in ("Mon", "Tue", "Wed", "Thu", "Fri")]) < 1.5


@pytest.mark.parametrize(
    ("step", "count", "terms"),
    [
        ("D", 320, ["weekday"]),
        ("D", 340, ["year", "weekday"]),
        ("D", 540, ["year", "weekday"]),
        ("D", 560, ["year", "month", "weekday"]),
        ("MS", 36, ["year"]),
        ("ME", 240, ["month"]),
        ("h", 24, ["day"]),
        ("h", 500, ["weekday", "hour"]),
        ("10min", 500, ["day", "hour"]),
    ],
)
def test_which_cycles_a_run_of_dates_gets(step, count, terms):
    assert terms_of(pd.date_range("2001-01-01", periods=count, freq=step)) == ["trend", *terms]


def test_one_mistyped_year_does_not_make_months_recur():
    assert "month" not in terms_of([*pd.date_range("2023-01-01", periods=365), pd.Timestamp("2203-05-01")])
