"""Each further ability as a user of scikit-learn gets it. Run as a script, it does one from and to CSV files.

Each takes training rows, their target and new rows, and gives what the user wants. It imports only what it uses.
"""

import sys


def scaled(model):
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(StandardScaler(), model)


def logistic(**settings):
    from sklearn.linear_model import LogisticRegression

    return scaled(LogisticRegression(max_iter=300, **settings))


def threshold(X, y, new):
    from sklearn.model_selection import TunedThresholdClassifierCV

    return TunedThresholdClassifierCV(logistic(), scoring="f1").fit(X, y).predict(new)


def tuned_penalty(X, y, new):
    from sklearn.linear_model import LogisticRegressionCV

    return scaled(LogisticRegressionCV(scoring="neg_log_loss", max_iter=300)).fit(X, y).predict(new)


def sparse_weights(X, y, new):
    return logistic(C=0.05, l1_ratio=1, solver="liblinear").fit(X, y).predict(new)


def batches(X, y, new):
    from sklearn.linear_model import SGDRegressor

    return scaled(SGDRegressor()).fit(X, y).predict(new)


def kernel(X, y, new):
    from sklearn.svm import SVC

    return scaled(SVC(cache_size=2000)).fit(X, y).predict(new)


def units(X, y, new):
    from sklearn.ensemble import HistGradientBoostingClassifier

    return HistGradientBoostingClassifier(random_state=0).fit(X, y).predict(new)


def categories(X, y, new):
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    numbers, kinds = ([name for name in X.columns if name.startswith(letter)] for letter in "xc")
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), numbers), (OneHotEncoder(handle_unknown="ignore"), kinds)
    )
    return make_pipeline(columns, LogisticRegression(max_iter=300)).fit(X, y).predict(new)


def evaluate(X, y, new):
    from sklearn.model_selection import cross_validate

    return cross_validate(logistic(), X, y, scoring=["accuracy", "roc_auc", "neg_log_loss"])["test_accuracy"].mean()


def explain(X, y, new):
    import pandas as pd

    model = logistic().fit(X, y)
    return pd.DataFrame(model[0].transform(X) * model[1].coef_).assign(bias=model[1].intercept_[0])


if __name__ == "__main__":
    import pandas as pd

    ability, training, new, out = sys.argv[1:]
    table, new = (pd.read_csv(path, engine="pyarrow") for path in (training, new))
    y = table.pop("y")
    new.assign(prediction=globals()[ability](table, y, new)).to_csv(out, index=False)
