"""The solvers' inner loops that read no rows."""

import math

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.simd.compile import compiled, inlined


@compiled(reassociate=True)
def descend_matrix(matrix: Floats, targets: Floats, rates: Floats, path: Floats, costs: Floats) -> None:
    """Plain descent on |matrix @ p - targets|^2 from `path[0]`. `path` has a row more than `costs`."""
    for step in range(len(costs)):
        now = path[step]
        following = path[step + 1]
        cost = 0.0
        following[:] = 0
        for i in range(len(matrix)):
            error = _dot(matrix[i], now) - targets[i]
            cost += error * error
            _add(error, matrix[i], following)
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
                _add(change, matrix[j], gradient)
        if fall <= tol:
            return True
    return False


@compiled(reassociate=True)
def two_loops(step: Floats, pairs: Floats, count: int, guess: Floats, spare: Floats) -> None:
    """Turn a gradient into the step of L-BFGS. `spare` has room for one more such vector, and a share for each pair.

    `pairs` is a ring with the last of `count` steps and the gradient's changes, scaled so that step . change = 1.
    `guess` has a guess at each output's Hessian, or one for all: a Cholesky factor, or a single row with a diagonal.
    """
    oldest = max(0, count - len(pairs))
    change = spare[: len(step)]
    shares = spare[len(step) :]
    for turn in range(count - 1, oldest - 1, -1):
        pair = pairs[turn % len(pairs)]
        shares[turn - oldest] = _dot(pair[0], step)
        _add(-shares[turn - oldest], pair[1], step)
    _divide_by(guess, step)
    if count:  # The guess is scaled to suit the last step.
        last = pairs[(count - 1) % len(pairs), 1]
        for j in range(len(step)):
            change[j] = last[j]
        _divide_by(guess, change)
        scale = 1 / _dot(last, change)
        for j in range(len(step)):
            step[j] *= scale
    for turn in range(oldest, count):
        pair = pairs[turn % len(pairs)]
        _add(shares[turn - oldest] - _dot(pair[1], step), pair[0], step)


@compiled(reassociate=True)
def substitute(lowers: Floats, vectors: Floats) -> None:
    """Replace each of the vectors, which lie end to end, by the x for which L L' x is that vector.

    There is a lower triangle L for each vector, or one for all.
    """
    size = lowers.shape[1]
    count = len(vectors) // size
    for i in range(size):
        for k in range(count):
            line = lowers[min(k, len(lowers) - 1), i]
            vector = vectors[k * size :]
            vector[i] = (vector[i] - _dot(line[:i], vector)) / line[i]
    for i in range(size - 1, -1, -1):
        for k in range(count):
            line = lowers[min(k, len(lowers) - 1), i]
            vector = vectors[k * size :]
            vector[i] /= line[i]
            _add(-vector[i], line[:i], vector)


@compiled(reassociate=True)
def fill_inverse_root(matrix: Floats, ridges: Floats, root: Floats) -> bool:
    """Make `root`, which is all zeros, the inverse of the Cholesky factor of the matrix with `ridges` on its diagonal.

    False if there is none. It is Gram and Schmidt's method on the unit vectors, with the matrix as the inner product.
    """
    for i in range(len(matrix)):
        row = root[i]
        square = matrix[i, i] + ridges[i]
        for k in range(i):
            earlier = root[k, : k + 1]
            overlap = _dot(earlier, matrix[i])
            square -= overlap * overlap
            _add(-overlap, earlier, row)
        if not square > 0:
            return False
        row[i] = 1
        factor = 1 / math.sqrt(square)
        for j in range(i + 1):
            row[j] *= factor
    return True


@inlined
def _divide_by(guess: Floats, vectors: Floats) -> None:
    if guess.shape[1] > 1:
        substitute(guess, vectors)
        if len(guess) > 1:
            _centre(vectors, guess.shape[2])
        return
    for start in range(0, len(vectors), guess.shape[2]):
        vector = vectors[start:]
        for j in range(guess.shape[2]):
            vector[j] /= guess[0, 0, j]


@inlined
def _centre(vectors: Floats, size: int) -> None:
    """Take off the vectors' mean. Softmax is flat along it, which a matrix for each output cannot know."""
    for j in range(size):
        total = 0.0
        for place in range(j, len(vectors), size):
            total += vectors[place]
        for place in range(j, len(vectors), size):
            vectors[place] -= total * size / len(vectors)


@inlined
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


@inlined
def _add(factor: float, vector: Floats, onto: Floats) -> None:
    for j in range(len(vector)):
        onto[j] += factor * vector[j]


@compiled
def rotate_to_triangle(matrix: Floats, columns: Array) -> None:
    """Rotate pairs of rows until these columns make an upper triangle (Givens). No column changes its length."""
    for top in range(len(columns)):
        upper = matrix[top]
        column = columns[top]
        for row in range(top + 1, len(matrix)):
            lower = matrix[row]
            if lower[column]:
                length = math.hypot(upper[column], lower[column])
                cosine = upper[column] / length
                sine = lower[column] / length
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
