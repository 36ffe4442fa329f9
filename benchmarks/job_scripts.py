"""The whole jobs as a skilled user of pandas and scikit-learn writes them, and as ours from Python.

Each goes from a frame to a held-out score, a model of all the rows, and predictions for new rows. Both sides hold
out five folds of a small table, and one fifth of a large one. Run as a script, it does so from and to CSV files.
"""

import sys

LARGE = 50_000
BATCH = 1000

OURS = {
    "numeric": {},
    "mixed": {},
    "text": {},
    "clicks": {"model": "logistic"},
    "regression": {"model": "linear", "alpha": "cv", "l1_ratio": 1},
    "curved": {"units": "auto"},
    "ten_classes": {},
    "stream": {},
}


def ours(job, table, new):
    import rosenblatt as rb

    if job == "stream":
        model = rb.Perceptron(n_jobs=1)
        score = progressive(batches(table), lambda X, y: model.partial_fit(X, y, classes=[0, 1]), model.predict)
        return score, model.predict(new.to_numpy())
    run = rb.train(table, "y", n_jobs=1, **OURS[job])
    return run.scores, run.model.predict_proba(new)[:, 1] if job == "clicks" else run.model.predict(new)


def theirs(job, table, new):
    if job == "stream":
        return streamed(batches(table), new)
    from sklearn.model_selection import ShuffleSplit, cross_val_score

    model = pipeline(job, table)
    X = table.drop(columns="y")
    y = table["y"]
    split = ShuffleSplit(1, test_size=0.2, random_state=0) if len(y) >= LARGE else 5
    score = cross_val_score(model, X, y, cv=split, scoring="neg_log_loss" if job == "clicks" else None).mean()
    model.fit(X, y)
    return score, model.predict_proba(new)[:, 1] if job == "clicks" else model.predict(new)


def pipeline(job, table):
    """Each imports only what it uses, as a script of its own would."""
    if job == "curved":
        from sklearn.ensemble import HistGradientBoostingClassifier

        return HistGradientBoostingClassifier(random_state=0)
    from sklearn.linear_model import LassoCV, LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    if job == "text":
        from sklearn.compose import make_column_transformer
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.svm import LinearSVC

        return make_pipeline(make_column_transformer((TfidfVectorizer(), "body")), LinearSVC(C=0.5))
    if job == "clicks":
        return make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression(C=0.1, max_iter=300))
    if job == "mixed":
        from sklearn.compose import make_column_transformer
        from sklearn.impute import SimpleImputer

        numbers, categories = ([name for name in table if name.startswith(letter)] for letter in "xc")
        columns = make_column_transformer(
            (make_pipeline(SimpleImputer(), StandardScaler()), numbers),
            (OneHotEncoder(handle_unknown="ignore"), categories),
        )
        return make_pipeline(columns, LogisticRegression(max_iter=300))
    return make_pipeline(StandardScaler(), LassoCV() if job == "regression" else LogisticRegression(max_iter=300))


def batches(table):
    X = table.drop(columns="y").to_numpy().copy(order="C")
    y = table["y"].to_numpy()
    size = min(BATCH, len(y) // 20)
    return ((X[at : at + size], y[at : at + size]) for at in range(0, len(y), size))


def progressive(pieces, learn, predict):
    """The accuracy of predicting each batch before learning from it."""
    right = []
    for place, (X, y) in enumerate(pieces):
        if place:
            right.append((predict(X) == y).mean())
        learn(X, y)
    return sum(right) / len(right)


def streamed(pieces, new):
    from sklearn.linear_model import SGDClassifier
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler()
    model = SGDClassifier("log_loss", average=True, random_state=0)

    def predict(X):
        return model.predict(scaler.transform(X))

    score = progressive(pieces, lambda X, y: model.partial_fit(scaler.partial_fit(X).transform(X), y, [0, 1]), predict)
    return score, predict(new.to_numpy())


if __name__ == "__main__":
    import pandas as pd

    job, training, new, out = sys.argv[1:]
    new = pd.read_csv(new, engine="pyarrow")
    score, predictions = theirs(job, pd.read_csv(training, engine="pyarrow"), new)
    new.assign(prediction=predictions).to_csv(out, index=False)
    print(score)
