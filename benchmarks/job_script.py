"""A whole job as a skilled user of pandas and scikit-learn writes it.

It goes from a frame to a held-out score, a model of all the rows, and predictions for new rows. Like `train`, it holds
out five folds of a small table, and one fifth of a large one. Run as a script, it does so from and to CSV files.
"""

import sys

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import ShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

LARGE = 50_000


def pipeline(X, classifies, texts=()):
    """It has only the steps that the table needs."""
    numbers = list(X.select_dtypes(["number", "bool"]))
    categories = [name for name in X if name not in {*numbers, *texts}]
    has_gaps = X[numbers].isna().any(axis=None)
    scaler = make_pipeline(SimpleImputer(), StandardScaler()) if has_gaps else StandardScaler()
    model = LogisticRegression(max_iter=1000) if classifies else Ridge()
    if not categories and not texts:
        return make_pipeline(scaler, model)
    columns = make_column_transformer(
        (scaler, numbers),
        (OneHotEncoder(handle_unknown="ignore"), categories),
        *((TfidfVectorizer(), name) for name in texts),
    )
    return make_pipeline(columns, model)


def fitted(rows, target, classifies, texts=()):
    """The held-out score, and a model of all the rows."""
    X = rows.drop(columns=target)
    y = rows[target]
    model = pipeline(X, classifies, texts)
    split = ShuffleSplit(1, test_size=0.2, random_state=0) if len(y) >= LARGE else 5
    score = cross_val_score(model, X, y, cv=split).mean()
    return score, model.fit(X, y)


if __name__ == "__main__":
    training, new, out, target, classifies, *texts = sys.argv[1:]
    blank_texts = dict.fromkeys(texts, "")
    rows = pd.read_csv(training, engine="pyarrow").fillna(blank_texts)
    new = pd.read_csv(new, engine="pyarrow").fillna(blank_texts)
    score, model = fitted(rows, target, classifies == "True", texts)
    new.assign(prediction=model.predict(new)).to_csv(out, index=False)
    print(score)
