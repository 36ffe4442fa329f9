"""Platt's scaling, against scikit-learn's logistic regression on the scores."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from rosenblatt.diagnostics.platt import calibrated_residuals
from rosenblatt.kernels.losses import BinaryCrossEntropy, SoftmaxCrossEntropy


@pytest.mark.parametrize("n_classes", [2, 3, 7])
def test_scores_of_any_scale_become_probabilities(n_classes):
    random = np.random.default_rng(0)
    logits = 2 * random.normal(size=(1000, n_classes)) + np.arange(n_classes) / 2
    classes = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    loss = BinaryCrossEntropy() if n_classes == 2 else SoftmaxCrossEntropy(outputs=n_classes)
    scores = np.diff(logits) if n_classes == 2 else logits - logits.mean(axis=1, keepdims=True)
    probabilities = LogisticRegression(C=1e6, tol=1e-8, max_iter=1000).fit(scores, classes).predict_proba(scores)
    expected = (probabilities - np.eye(n_classes)[classes]).T[-scores.shape[1] :]
    assert calibrated_residuals(300 * scores + 50, classes, loss) == pytest.approx(expected, abs=0.01)


def test_equal_scores_give_the_share_of_each_class():
    classes = np.array([0, 0, 0, 1] * 50)
    residuals = calibrated_residuals(np.full((200, 1), 7.0), classes, BinaryCrossEntropy())
    assert residuals[0] == pytest.approx(0.25 - classes, abs=0.01)
