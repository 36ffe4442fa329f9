"""The solvers' inner loops that read no rows."""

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
def apply_pairs(vector: Floats, against: Floats, along: Floats, products: Floats, order: Array, shares: Floats) -> None:
    """One of the two loops of L-BFGS. For each pair in `order`, share -= against . vector / product, and then
    vector += share * along.
    """
    for pair in order:
        dot = 0.0
        for j in range(len(vector)):
            dot += against[pair, j] * vector[j]
        shares[pair] = share = shares[pair] - dot / products[pair]
        for j in range(len(vector)):
            vector[j] += share * along[pair, j]


@compiled(reassociate=True)
def substitute(lower: Floats, vectors: Floats) -> None:
    """Replace each vector v by the x for which lower @ lower' @ x = v, by forward and then back substitution."""
    for x in vectors:
        for i in range(len(x)):
            value = x[i]
            for j in range(i):
                value -= lower[i, j] * x[j]
            x[i] = value / lower[i, i]
        for i in range(len(x) - 1, -1, -1):
            x[i] = value = x[i] / lower[i, i]
            for j in range(i):
                x[j] -= lower[i, j] * value
