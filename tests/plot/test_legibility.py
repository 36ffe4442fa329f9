import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from PIL import Image
from rich.cells import cell_len

import rosenblatt as rb
from rosenblatt import datasets, plot
from rosenblatt.plot.names import distinct

pytestmark = pytest.mark.filterwarnings("error", "ignore::sklearn.exceptions.ConvergenceWarning")

TOPICS = ["food", "rooms", "staff", "parking", "checkout"]
QUESTION = (
    "Thinking about your most recent stay with us, how satisfied were you with the {} "
    "on a scale from one, not at all satisfied, to five, completely satisfied"
).format


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def survey():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(200, 5)), columns=list(map(QUESTION, TOPICS)))
    return X, X @ np.arange(1, 6) + random.normal(size=200)


def test_long_headers_show_the_part_that_differs():
    X, y = survey()
    model = rb.LinearNeuron().fit(X, y)
    for ax in (plot.importance(model, X), plot.effects(model)):
        words = " ".join(label.get_text() for label in ax.get_yticklabels()).split()
        assert all(words.count(topic) == 1 for topic in TOPICS)


def test_a_curves_title_shows_what_sets_its_column_apart():
    X, y = survey()
    ax = plot.effects(rb.LinearNeuron(curves=True, pairs=0).fit(X, y), QUESTION("parking"))
    assert "parking" in ax.get_xlabel()


def test_names_that_differ_in_several_places_show_each():
    parts = [(topic, level) for topic in TOPICS for level in ("agree", "disagree")]
    shown = distinct(f"{QUESTION(topic)} = {level}" for topic, level in parts)
    assert all(topic in text and text.endswith(f"= {level}") for text, (topic, level) in zip(shown, parts, strict=True))


@pytest.mark.parametrize("letters", ["ab ", "患者"])
def test_different_names_stay_different_and_short(letters):
    random = np.random.default_rng(0)
    stem = random.choice(list(letters), 200)
    names = ["".join([*stem[:place], "X", *stem[place:]]) for place in random.choice(200, 5, replace=False)]
    shown = distinct(names)
    assert all("X" in text or "X" in name[150:] for text, name in zip(shown, names, strict=True))
    assert not any("(" in text for text in shown)
    assert max(map(cell_len, shown)) < 150


@pytest.mark.parametrize("rates", [["0.00484", "0.004842"], ["0.004841145", "0.004841147"]])
def test_rates_on_both_sides_of_the_limit_can_be_told_apart(rates):
    X, y = datasets.line("train")
    study = rb.learning_rate_study(X, y, map(float, rates), max_iter=20)
    ax = plot.learning_rates(study)
    assert [text.get_text() for text in ax.get_legend().get_texts()][:2] == [
        f"{rates[0]}: oscillates",
        f"{rates[1]}: diverges",
    ]
    assert all(f"At {rate} " in plot.caption(ax) for rate in rates)
    assert all(f"{rate}:" in plot.descent(run, X, y).get_title() for rate, run in zip(rates, study, strict=True))


def pictures():
    X, y = datasets.moons()
    model = rb.Perceptron.textbook(max_iter=5).fit(X, y)
    logistic = rb.LogisticNeuron().fit(X, y)
    scores = rb.evaluate(logistic, X, y)
    yield plot.evolution(model, X, y)
    yield plot.proof(X, y)
    yield plot.roc(scores)
    yield plot.confusion(scores)
    yield plot.effects(logistic)
    yield plot.importance(logistic, X)
    yield plot.boundary(model, X, y, ax=plt.subplots()[1])


def test_every_text_stands_out_under_the_dark_style():
    with plt.style.context("dark_background"):
        for ax in pictures():
            file = io.BytesIO()
            ax.figure.savefig(file, format="png", dpi=ax.figure.dpi)
            light = np.asarray(Image.open(file).convert("L"), int)[::-1]
            ticks = [*ax.get_xticklabels()[1:-1], *ax.get_yticklabels()[1:-1]]
            legend = ax.get_legend().findobj(Text) if ax.get_legend() else []
            for text in (ax.title, ax.xaxis.label, ax.yaxis.label, *ticks, *ax.texts, *legend):
                if text.get_text().strip():
                    left, bottom, right, top = Text.get_window_extent(text).extents.clip(0).astype(int)
                    assert np.ptp(light[bottom:top, left:right]) > 100, (ax.get_title(), text)


def test_the_title_of_the_odds_ratios_follows_the_style():
    X, y = rb.datasets.moons()
    with plt.style.context("dark_background"):
        figure = rb.plot.effects(rb.LogisticNeuron().fit(X, y)).figure
    assert {text.get_color() for text in figure.findobj(Text) if text.get_text() == "odds ratio"} == {"white"}
