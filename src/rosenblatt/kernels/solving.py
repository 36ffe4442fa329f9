"""The solvers' inner loops that read no rows."""

import math

from rosenblatt.arrays import Array, Floats
from rosenblatt.kernels.simd.compile import compiled


@compiled(reassociate=True)
def descend_matrix(matrix: Floats, targets: Floats, rates: Floats, path: Floats, costs: Floats) -> None:
    """Plain descent on |matrix @ p - targets|^2 from `path[0]`. `path` has a row more than `costs`."""
    for step in range(len(costs)):
        now, following, cost = path[step], path[step + 1], 0.0
        following[:] = 0
        for i in range(len(matrix)):
            error = -targets[i]
            for j in range(len(now)):
                error += matrix[i, j] * now[j]
            cost += error * error
            for j in range(len(now)):
                following[j] += error * matrix[i, j]
        for j in range(len(now)):
            following[j] = now[j] - rates[j] * following[j]
        costs[step] = cost


@compiled(reassociate=True)
def sweep_coordinates(matrix: Floats, l1: float, weights: Floats, gradient: Floats, sweeps: int, tol: float) -> bool:
    """Coordinate descent on a quadratic with this Hessian, plus l1 * |weights|. `gradient` is kept up to date.

    True if it stopped because a whole sweep lowered the cost by no more than `tol`.
    """
    for _ in range(sweeps):
        fall = 0.0
        for j in range(len(weights)):
            free = matrix[j, j] * weights[j] - gradient[j]
            best = (free - max(-l1, min(free, l1))) / matrix[j, j]
            change = best - weights[j]
            if change:
                weights[j] = best
                fall += matrix[j, j] * change * change
                for other in range(len(gradient)):
                    gradient[other] += change * matrix[j, other]
        if fall <= tol:
            return True
    return False


@compiled(reassociate=True)
def apply_pairs(vector: Floats, against: Floats, along: Floats, shares: Floats, first: int, stop: int) -> None:
    """One of the two loops of L-BFGS, over pairs that are kept in a ring and scaled so that against . along = 1."""
    for turn in range(first, stop, 1 if first < stop else -1):
        pair, dot = turn % len(shares), 0.0
        for j in range(len(vector)):
            dot += against[pair, j] * vector[j]
        share, shares[pair] = shares[pair] - dot, dot
        for j in range(len(vector)):
            vector[j] += share * along[pair, j]


@compiled(reassociate=True)
def substitute(lower: Floats, vectors: Floats) -> None:
    """Replace each vector v by the x for which lower @ lower' @ x = v, by forward and then back substitution."""
    for i in range(len(lower)):
        for k in range(len(vectors)):
            value = vectors[k, i]
            for j in range(i):
                value -= lower[i, j] * vectors[k, j]
            vectors[k, i] = value / lower[i, i]
    for i in range(len(lower) - 1, -1, -1):
        for k in range(len(vectors)):
            vectors[k, i] = value = vectors[k, i] / lower[i, i]
            for j in range(i):
                vectors[k, j] -= lower[i, j] * value


@compiled
def rotate_to_triangle(matrix: Floats, columns: Array) -> None:
    """Rotate pairs of rows until these columns make an upper triangle (Givens). No column changes its length."""
    for top in range(len(columns)):
        upper, column = matrix[top], columns[top]
        for row in range(top + 1, len(matrix)):
            lower = matrix[row]
            if lower[column]:
                length = math.hypot(upper[column], lower[column])
                cosine, sine = upper[column] / length, lower[column] / length
                for j in range(len(upper)):
                    upper[j], lower[j] = cosine * upper[j] + sine * lower[j], cosine * lower[j] - sine * upper[j]
                lower[column] = 0


@compiled
def solve_triangle(system: Floats, columns: Array, x: Floats) -> float:
    """Fill `x` with the mix of these columns, which make an upper triangle, that gives the last. Give its least."""
    least = math.inf
    for i in range(len(x) - 1, -1, -1):
        value = system[i, -1]
        for j in range(i + 1, len(x)):
            value -= system[i, columns[j]] * x[j]
        x[i] = value / system[i, columns[i]]
        least = x[i] if x[i] < least else least
    return least
