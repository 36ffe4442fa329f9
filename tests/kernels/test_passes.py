import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, special

from rosenblatt.core.arrays import read_only
from rosenblatt.data.parts import UNWEIGHTED, Part
from rosenblatt.kernels.losses import BinaryCrossEntropy, SoftmaxCrossEntropy, SquaredError
from rosenblatt.kernels.rows import as_dense, as_rows, row_range, take_columns
from rosenblatt.solvers.covariance import part_covariance
from rosenblatt.solvers.loss_sums import sum_part_loss


def part_of(X, y, weight):
    return Part(as_rows(X), read_only(y), UNWEIGHTED if weight is None else read_only(weight))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("classes", [0, 2, 3, 6])
@pytest.mark.parametrize(
    ("rows", "width", "size"), [(1, 1, 1), (37, 9, 0.1), (70, 3, 300), (41, 64, 0.1), (19, 135, 0.1), (5, 1100, 0.1)]
)
def test_a_pass_gives_the_loss_and_gradient(form, classes, rows, width, size):
    random = np.random.default_rng(rows)
    loss = {0: SquaredError(), 2: BinaryCrossEntropy()}.get(classes, SoftmaxCrossEntropy(outputs=classes))
    X = random.standard_normal((rows, width)) * (random.random((rows, width)) < 0.6)
    y = random.integers(classes, size=rows).astype(np.uint16) if classes else random.standard_normal(rows)
    parameters, with_ones = random.normal(0, size, (loss.outputs, width + 1)), np.column_stack([X, np.ones(rows)])
    scores = with_ones @ parameters.T
    if classes:
        logs = special.log_softmax(np.pad(scores, [(0, 0), (classes - loss.outputs, 0)]), axis=1)
        losses, errors = -logs[np.arange(rows), y], (np.exp(logs) - np.eye(classes)[y])[:, -loss.outputs :]
        curvatures = (np.exp(logs) * -np.expm1(logs))[:, -loss.outputs :].sum(axis=1)
    else:
        losses, errors = (scores[:, 0] - y) ** 2 / 2, scores - y[:, np.newaxis]
        curvatures = np.ones(rows)
    for weight in (None, np.arange(1.0, rows + 1) % 3):
        sums = sum_part_loss(part_of(form(X), y, weight), loss, parameters)
        weight = np.ones(rows) if weight is None else weight
        assert_allclose([sums.loss, sums.weight], [losses @ weight, weight.sum()], rtol=1e-11)
        assert_allclose(sums.gradient, (errors.T * weight) @ with_ones, rtol=1e-10, atol=1e-11)
        assert_allclose(sums.curvature, curvatures @ weight, rtol=1e-10, atol=1e-11)


@pytest.mark.parametrize(("form", "filled"), [(np.asarray, 0.5), (sparse.csr_array, 0.5), (sparse.csr_array, 0.05)])
def test_a_covariance_keeps_its_digits_far_from_the_origin(form, filled):
    random = np.random.default_rng(0)
    table = random.standard_normal((60, 41)) * (random.random((60, 41)) < filled)
    table[:, [3, -1]] = random.standard_normal((60, 2)) + 1e8
    weight = np.arange(60.0) % 3
    found = part_covariance(part_of(form(table[:, :-1]), table[:, -1].copy(), weight))
    assert_allclose(found.mean, np.average(table, axis=0, weights=weight), atol=1e-12)
    assert_allclose(found.matrix, np.cov(table.T, aweights=weight, ddof=0), atol=1e-10)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("columns", [[0], [1, 4, 5], range(6)])
def test_columns_are_taken_from_a_range_of_rows(form, columns):
    random = np.random.default_rng(0)
    X = random.standard_normal((20, 6)) * (random.random((20, 6)) < 0.4)
    taken = take_columns(row_range(as_rows(form(X)), 3, 17), np.array(columns))
    assert_allclose(as_dense(taken), X[3:17, columns], rtol=0)
