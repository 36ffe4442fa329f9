import numpy as np
import pytest
from scipy import sparse

from rosenblatt import datasets, learning_rate_study, stable_learning_rate
from tests.reference import noisy_table


@pytest.mark.parametrize(("form", "width"), [(np.asarray, 5), (sparse.csr_array, 300), (np.asarray, 1200)])
def test_the_limit_is_two_over_the_top_eigenvalue(form, width):
    X, _ = noisy_table(0, 80, width)
    top = np.linalg.norm(np.column_stack([X, np.ones(80)]), 2) ** 2
    assert stable_learning_rate(form(X)) == pytest.approx(2 / top, rel=1e-9)


def test_the_default_spread_shows_every_verdict():
    study = learning_rate_study(*datasets.line("train"))
    assert {run.verdict for run in study} == {"slow", "converges", "oscillates", "diverges"}
    assert all((run.verdict == "diverges") == (run.learning_rate > study.stable_limit) for run in study)


def test_a_tiny_rate_that_stops_within_tol_is_slow():
    (run,) = learning_rate_study(*datasets.line("train"), [1e-12], tol=1e-6)
    assert (run.stop_reason, run.verdict) == ("converged", "slow")
