"""The default perceptron's error in percent, under cross-validation.

    python -m benchmarks.accuracy [FORTUNES]

FORTUNES is the folder of Debian's package `fortunes`. Its files are the classes of a task on sparse text.
"""

import sys
import warnings
from pathlib import Path

from sklearn import datasets, linear_model
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import rosenblatt as rb

TOPICS = "computers", "definitions", "law", "linux", "politics", "science", "songs-poems", "work"


def compare(models, tables, repeats):
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=0)
    print(f"| | {' | '.join(tables)} |\n|{'---|' * (len(tables) + 1)}")
    for name, model in models.items():
        errors = (100 - 100 * cross_val_score(model, *table, cv=folds).mean() for table in tables.values())
        print(f"| {name} | {' | '.join(f'{error:.1f}' for error in errors)} |")


def main(fortunes=None):
    warnings.simplefilter("ignore")
    names = "breast_cancer", "digits", "wine", "iris"
    tables = {name.replace("_", " "): getattr(datasets, f"load_{name}")(return_X_y=True) for name in names}
    models = {
        "`Perceptron()`": rb.Perceptron(),
        "scaled logistic regression": make_pipeline(StandardScaler(), linear_model.LogisticRegression(max_iter=1000)),
        "scikit-learn's Perceptron, scaled": make_pipeline(StandardScaler(), linear_model.Perceptron()),
        "scikit-learn's Perceptron": linear_model.Perceptron(),
    }
    compare(models, tables | {"synthetic detector": rb.datasets.detector()}, 5)
    if fortunes:
        sayings = [
            (text, topic) for topic in TOPICS for text in Path(fortunes, topic).read_text("latin-1").split("\n%\n")
        ]
        texts, topics = zip(*sayings, strict=True)
        kinds = {"word counts": CountVectorizer(), "tf-idf": TfidfVectorizer()}
        print()
        models = {f"`standardize={choice!r}`": rb.Perceptron(standardize=choice) for choice in ("auto", False, True)}
        compare(models, {name: (kind.fit_transform(texts), topics) for name, kind in kinds.items()}, 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
