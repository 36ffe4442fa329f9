"""The Poisson and gamma losses, against statsmodels and scikit-learn."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from sklearn import linear_model, metrics

import rosenblatt as rb
from rosenblatt.core.errors import DataError, SettingError

each_loss = pytest.mark.parametrize("loss", ["poisson", "gamma"])
FAMILIES = {"poisson": sm.families.Poisson(), "gamma": sm.families.Gamma(sm.families.links.Log())}
DEVIANCES = {"poisson": metrics.mean_poisson_deviance, "gamma": metrics.mean_gamma_deviance}


def policies(loss, n_rows=600, scale=1.0, n_regions=3):
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": random.normal(45, 12, n_rows),
            "region": random.choice([f"r{number}" for number in range(n_regions)], n_rows),
            "years": random.uniform(0.1, 3, n_rows),
            "power": random.normal(0, 1, n_rows),
        }
    )
    mean = scale * X.years * np.exp(1 - 0.02 * X.age + 0.4 * X.power + 0.5 * (X.region == "r1"))
    return X, pd.Series(random.poisson(mean) if loss == "poisson" else random.gamma(3, mean / 3), name="claims")


def reference(loss, X, y, use_t=False, **options):
    design = sm.add_constant(pd.get_dummies(X.drop(columns="years"), drop_first=True, dtype=float))
    return sm.GLM(y, design, FAMILIES[loss], exposure=X.years, **options).fit(tol=1e-13, use_t=use_t)


@each_loss
@pytest.mark.parametrize("scale", [0.05, 1, 1e6])
def test_plain_numbers_match_statsmodels(loss, scale):
    X, y = policies(loss, scale=scale)
    numbers = X[["age", "power"]].to_numpy()
    expected = sm.GLM(y, sm.add_constant(numbers), FAMILIES[loss]).fit(tol=1e-13)
    model = rb.LinearNeuron(loss=loss, alpha=0).fit(numbers, y)
    assert_allclose([model.intercept_, *model.coef_], expected.params, rtol=1e-6, atol=1e-7)
    assert model.history_.costs[-1] == pytest.approx(expected.deviance / len(y))


@each_loss
@pytest.mark.parametrize("n_regions", [3, 50], ids=["dense", "sparse"])
def test_exposure_and_weights_match_statsmodels(loss, n_regions):
    X, y = policies(loss, scale=5, n_regions=n_regions)
    weights = np.random.default_rng(1).integers(1, 4, len(y))
    model = rb.LinearNeuron(loss=loss, exposure="years", alpha=0).fit(X, y, sample_weight=weights)
    assert_allclose(model.predict(X), reference(loss, X, y, freq_weights=weights).fittedvalues, rtol=2e-5)
    assert_allclose(model.predict(X.assign(years=2 * X.years)), 2 * model.predict(X))
    assert_allclose(rb.explain(model, X).years, np.log(X.years))


@each_loss
def test_a_penalty_is_scikit_learns(loss):
    X, y = policies(loss)
    numbers = X[["age", "power"]].apply(lambda column: (column - column.mean()) / column.std(ddof=0)).to_numpy()
    peer = {"poisson": linear_model.PoissonRegressor, "gamma": linear_model.GammaRegressor}[loss]
    expected = peer(alpha=0.3, tol=1e-12).fit(numbers, y).coef_
    assert_allclose(rb.LinearNeuron(loss=loss, alpha=0.3).fit(numbers, y).coef_, expected, rtol=1e-5)


@each_loss
@pytest.mark.parametrize("scale", [1, 1e4])
@pytest.mark.parametrize(
    "settings", [{}, {"alpha": "cv"}, {"l1_ratio": 1}, {"batch_size": 32}, {"curves": True}], ids=str
)
def test_every_solver_comes_near_the_true_model(loss, scale, settings):
    X, y = policies(loss, scale=scale)
    model = rb.LinearNeuron(loss=loss, exposure="years", **settings).fit(X, y)
    assert DEVIANCES[loss](y, model.predict(X)) < 1.03 * reference(loss, X, y).deviance / len(y)


@each_loss
def test_effects_are_statsmodels_ratios_and_intervals(loss):
    X, y = policies(loss)
    effects = rb.effects(rb.LinearNeuron(loss=loss, exposure="years", alpha=0).fit(X, y)).set_index("term")
    expected = reference(loss, X, y, use_t=loss == "gamma")
    assert "log(years)" not in effects.index
    assert_allclose(effects.ratio[["age", "power"]], np.exp(expected.params[["age", "power"]]), rtol=1e-6)
    intervals = expected.conf_int().loc[["age", "power"]]
    assert_allclose(effects.loc[["age", "power"], ["low", "high"]], intervals, rtol=1e-5)


@each_loss
def test_a_curve_finds_a_bend_and_leaves_the_exposure_alone(loss):
    X, y = policies(loss, 3000, scale=5)
    X["power"] = X.power.rank() ** 3
    line, curved = (rb.LinearNeuron(loss=loss, exposure="years", curves=curves).fit(X, y) for curves in (False, True))
    assert DEVIANCES[loss](y, curved.predict(X)) < 0.95 * DEVIANCES[loss](y, line.predict(X))
    assert_allclose(curved.predict(X.assign(years=100 * X.years)), 100 * curved.predict(X))
    assert rb.effects(curved).query("term == 'power'").low.notna().sum() > 2


def test_an_array_numbers_its_exposure():
    X, y = policies("poisson")
    X = X.drop(columns="region")
    model = rb.LinearNeuron(loss="poisson", exposure=1, alpha=0).fit(X.to_numpy(), y)
    assert_allclose(model.predict(X.to_numpy()), reference("poisson", X, y).fittedvalues, rtol=1e-5)
    assert rb.evaluate(model, X.to_numpy(), y).deviance == pytest.approx(
        rb.evaluate(model.clone(exposure="years"), X, y).deviance
    )


def test_no_exposure_teaches_nothing_and_predicts_nothing():
    X, y = policies("poisson")
    X.loc[:9, "years"] = 0
    y[:10] = 0
    model = rb.LinearNeuron(loss="poisson", exposure="years", alpha=0).fit(X, y)
    assert_allclose(model.predict(X), [0] * 10 + list(reference("poisson", X[10:], y[10:]).fittedvalues), rtol=1e-5)


@each_loss
def test_dask_gives_the_model_that_memory_does(loss):
    X, y = policies(loss)
    table = dd.from_pandas(X.assign(claims=y), npartitions=3)
    model = rb.LinearNeuron(loss=loss, exposure="years", alpha=0).fit(table[list(X)], table.claims)
    assert_allclose(model.predict(table[list(X)]).compute(), reference(loss, X, y).fittedvalues, rtol=1e-5)


@each_loss
@pytest.mark.parametrize("scale", [0.1, 1, 1000])
def test_a_stream_comes_near_the_fit_and_goes_on_from_its_file(loss, scale, tmp_path):
    X, y = policies(loss, 10_000, scale)
    model = rb.LinearNeuron(loss=loss, exposure="years")
    for start in range(0, 9000, 1000):
        model.partial_fit(X[start : start + 1000], y[start : start + 1000])
    rb.save(model, tmp_path / "model.json")
    loaded = rb.load(tmp_path / "model.json").partial_fit(X[9000:], y[9000:])
    assert_allclose(loaded.predict(X), model.partial_fit(X[9000:], y[9000:]).predict(X), rtol=1e-9)
    best = reference(loss, X, y)
    lost = DEVIANCES[loss](y, model.predict(X)) * len(y) - best.deviance
    assert lost < 0.03 * (best.null_deviance - best.deviance)


@each_loss
def test_exports_predict_as_the_model_does(loss, torch):
    import onnxruntime

    X, y = policies(loss)
    model = rb.LinearNeuron(loss=loss, exposure="years").fit(X, y)
    X.loc[0, "years"] = 0
    session = onnxruntime.InferenceSession(rb.to_onnx(model).SerializeToString())
    assert_allclose(session.run(["prediction"], {name: X[name].to_numpy() for name in X})[0], model.predict(X))
    assert_allclose(rb.to_torch(model).predict(torch.tensor(model.encode(X))).detach(), model.predict(X))


@each_loss
def test_the_deviance_and_its_baseline_are_statsmodels(loss):
    X, y = policies(loss)
    expected = reference(loss, X, y)
    run = rb.train(X.assign(claims=y), "claims", model="linear", loss=loss, exposure="years", alpha=0)
    assert run.training.deviance == pytest.approx(expected.deviance / len(y))
    assert run.training.baseline.deviance == pytest.approx(expected.null_deviance / len(y))
    assert run.training.deviance < run.held_out.deviance < 1.05 * run.training.deviance
    assert run.scores.beats_baseline
    assert "deviance" in run.verdict[0]
    assert "the mean rate" in run.verdict[0]


@pytest.mark.parametrize("options", [[], ["--features", "age,power,region"], ["--memory-limit", "0.001"]], ids=str)
def test_the_commands_train_score_and_predict(cli, options):
    X, y = policies("poisson")
    X.assign(claims=y).to_csv("claims.csv", index=False)
    settings = ["--model", "linear", "--loss", "poisson", "--exposure", "years", "--alpha", 0, "--out", "model.json"]
    cli("train", "claims.csv", "--target", "claims", *settings, *options)
    expected = reference("poisson", X, y)
    predictions = [float(row["prediction"]) for row in cli.rows("predict", "model.json", "claims.csv")]
    assert_allclose(predictions, expected.fittedvalues, rtol=1e-5)
    assert cli.json("score", "model.json", "claims.csv")["deviance"] == pytest.approx(expected.deviance / len(y))


@pytest.mark.parametrize(("shift", "suggested"), [(0, ["poisson"]), (0.01, ["poisson", "gamma"]), (-1, []), (99, [])])
def test_train_suggests_the_losses_that_the_target_allows(shift, suggested):
    X, y = policies("poisson")
    verdict = " ".join(rb.train(X.assign(claims=y + shift), "claims", model="linear", folds=0).verdict)
    assert [loss for loss in ("poisson", "gamma") if loss in verdict] == suggested


@pytest.mark.parametrize(
    ("settings", "years", "claims", "error", "words"),
    [
        ({"loss": "poisson"}, 1, -2, DataError, "0 or more, but one is -2"),
        ({"loss": "gamma"}, 1, 0, DataError, "above 0, but one is 0"),
        ({"loss": "poisson", "exposure": "years"}, -1, 1, DataError, "years.*negative"),
        ({"loss": "poisson", "exposure": "years"}, np.nan, 1, DataError, "years.*empty"),
        ({"loss": "poisson", "exposure": "years"}, 0, 1, DataError, "exposure of 0"),
        ({"loss": "poisson", "exposure": "region"}, 1, 1, DataError, "region.*not a number"),
        ({"loss": "poisson", "exposure": "days"}, 1, 1, SettingError, "days"),
        ({"loss": "poisson", "exposure": [1, 2]}, 1, 1, SettingError, "names a column"),
        ({"exposure": "years"}, 1, 1, SettingError, "poisson"),
        ({"loss": "tweedie"}, 1, 1, SettingError, "gamma"),
    ],
)
def test_bad_input_is_refused_by_its_cause(settings, years, claims, error, words):
    X, y = policies("gamma", 30)
    X.loc[3, "years"] = years
    y[3] = claims
    with pytest.raises(error, match=words):
        rb.LinearNeuron(**settings).fit(X, y)


def test_a_stream_keeps_the_exposure_that_it_began_with():
    X, y = policies("poisson")
    model = rb.LinearNeuron(loss="poisson").fit(X, y).set_params(exposure="years")
    with pytest.raises(SettingError, match="exposure has changed"):
        model.partial_fit(X, y)
