"""Slow, obvious versions of the methods. Nothing here imports the package."""

import numpy as np


def perceptron(X, y, *, epochs, rate=1.0, tie="positive", margin=0.0, keep="last", weight=None, intercept=True):
    """Rows in order. Gives the kept weights with the bias last, a row an output, and each epoch's mistakes."""
    classes = sorted(set(y))
    rows = np.column_stack([X, np.full(len(X), float(intercept))])
    weight = np.ones(len(X)) if weight is None else weight
    used = [(x, classes.index(label), share) for x, label, share in zip(rows, y, weight, strict=True) if share]
    w = np.zeros((1 if len(classes) == 2 else len(classes), rows.shape[1]))
    total, mistakes, pocket = np.zeros_like(w), [], (np.inf, w)
    for _ in range(epochs):
        mistakes.append(0)
        updates = 0
        for x, own, share in used:
            lead, rival, wrong = _judge(w, x, own, tie)
            mistakes[-1] += wrong
            if wrong or lead < rate * margin:
                updates += 1
                if len(w) == 1:
                    w[0] += rate * share * (2 * own - 1) * x
                else:
                    w[own] += rate * share * x
                    w[rival] -= rate * share * x
            total += w
        predicting = "negative" if tie == "mistake" else tie
        errors = sum(share for x, own, share in used if _judge(w, x, own, predicting)[2])
        pocket = min(pocket, (errors, w.copy()), key=lambda entry: entry[0])
        if not updates and keep != "average":
            break
    return {"last": w, "average": total / (len(used) * len(mistakes)), "best": pocket[1]}[keep], mistakes


def _judge(w, x, own, tie):
    scores = [sum(a * b for a, b in zip(row, x, strict=True)) for row in w]
    if len(w) == 1:
        output = {"positive": scores[0] >= 0, "negative": scores[0] > 0}.get(tie, scores[0] > 0)
        return (scores[0] * (2 * own - 1), 1 - own, bool(output != own or (tie == "mistake" and scores[0] == 0)))
    rival = max((k for k in range(len(w)) if k != own), key=lambda k: scores[k])
    lead = scores[own] - scores[rival]
    return lead, rival, bool(np.argmax(scores) != own or (tie == "mistake" and lead == 0))


def descent(X, targets, *, rate, iterations, start=None, activation=lambda score: score):
    """Gradient descent summed over rows. Gives the parameters before each update, and after the last."""
    rows = np.column_stack([X, np.ones(len(X))])
    path = [np.zeros(rows.shape[1]) if start is None else np.asarray(start, dtype=float)]
    for _ in range(iterations):
        path.append(path[-1] + rate * rows.T @ (targets - activation(rows @ path[-1])))
    return np.array(path)


def is_separable(X, y):
    """One linear program on all the rows."""
    from scipy.optimize import linprog

    signed = np.column_stack([X, np.ones(len(X))]) * np.where(np.asarray(y) == np.max(y), 1, -1)[:, None]
    result = linprog(np.zeros(signed.shape[1]), -signed, -np.ones(len(signed)), bounds=(None, None))
    assert result.status in (0, 2)
    return result.status == 0


def noisy_table(seed, rows=200, width=5, classes=2, flipped=0.1):
    """Columns of different sizes and offsets, and labels from a linear rule with some of them replaced."""
    random = np.random.default_rng(seed)
    plain = random.standard_normal((rows, width))
    y = (plain @ random.standard_normal((width, classes))).argmax(axis=1)
    y = np.where(random.random(rows) < flipped, random.integers(classes, size=rows), y)
    y[:classes] = range(classes)
    return plain * random.uniform(0.5, 20, width) + random.normal(0, 5, width), y


def proximal_logistic(X, y, *, C, l1_ratio):
    """The probabilities and weights of elastic-net logistic regression, by accelerated proximal descent."""
    rows, targets = np.column_stack([X, np.ones(len(X))]), np.eye(y.max() + 1)[y]
    outputs, penalised = (1 if y.max() == 1 else y.max() + 1), np.append(np.ones(X.shape[1]), 0) / C
    rate = 1 / (np.linalg.norm(rows, 2) ** 2 / 2 + 1 / C)

    def shares(parameters):
        scores = np.exp(np.pad(rows @ parameters.T, [(0, 0), (targets.shape[1] - outputs, 0)]))
        return scores / scores.sum(axis=1, keepdims=True)

    now = ahead = np.zeros((outputs, rows.shape[1]))
    for step in range(4000):
        gradient = (shares(ahead) - targets)[:, -outputs:].T @ rows + (1 - l1_ratio) * penalised * ahead
        moved = ahead - rate * gradient
        following = np.sign(moved) * np.maximum(np.abs(moved) - rate * l1_ratio * penalised, 0)
        now, ahead = following, following + step % 500 / (step % 500 + 3) * (following - now)
    return shares(now), now[:, :-1]


def batch_descent(X, y, *, rate, size, epochs, activation=lambda score: score):
    """The parameters before each update of mini-batch descent on rows in order, and after the last."""
    rows = np.column_stack([X, np.ones(len(X))])
    path = [np.zeros(rows.shape[1])]
    for first in list(range(0, len(X), size)) * epochs:
        batch = slice(first, first + size)
        path.append(path[-1] + rate * (y[batch] - activation(rows[batch] @ path[-1])) @ rows[batch])
    return np.array(path)
