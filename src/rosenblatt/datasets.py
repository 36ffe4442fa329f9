"""The lessons' tables, and some that no line separates, made from their recipes.

Each function gives `(X, y)`: a pandas frame and a series, so that plots and models know the names.
`X.join(y)` is the whole table.

The clusters follow Artintellica, "Learn Reinforcement Learning with PyTorch, Part 3.1". The synthetic detector
table and the line follow "Machine Learning in the Geosciences" (Denolle et al., GeoSMART, CC BY 4.0), section 4.0.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.core.errors import SettingError


class Dataset(NamedTuple):
    """A table's features and its target. It unpacks as `X, y`.

    Parameters
    ----------
    X
        The features, as a pandas frame.
    y
        The target, as a pandas series.

    Examples
    --------
    >>> X, y = xor()
    >>> list(X.join(y))
    ['x1', 'x2', 'label']
    """

    X: pd.DataFrame
    y: pd.Series


def clusters(
    n: int = 80, centres: tuple[float, float] = (2, -2), labels: tuple[int, int] = (1, 0), seed: int = 0
) -> Dataset:
    """Two standard normal clusters in the plane, sorted by cluster.

    Parameters
    ----------
    n
        The number of rows.
    centres
        How far each cluster is moved, along both axes.
    labels
        Each cluster's label.
    seed
        The seed of the random numbers.

    Returns
    -------
    Dataset
        `(X, y)`, with the columns x1 and x2.

    Examples
    --------
    >>> clusters().X.shape
    (80, 2)
    """
    random = np.random.RandomState(seed)
    sizes = n - n // 2, n // 2
    points = [random.standard_normal((size, 2)) + centre for size, centre in zip(sizes, centres, strict=True)]
    return Dataset(
        pd.DataFrame(np.vstack(points), columns=["x1", "x2"]), pd.Series(np.repeat(labels, sizes), name="label")
    )


def xor() -> Dataset:
    """The four rows of exclusive or, which no line separates.

    Returns
    -------
    Dataset
        `(X, y)`, with the columns x1 and x2.

    Examples
    --------
    >>> xor().y.tolist()
    [0, 1, 1, 0]
    """
    return Dataset(
        pd.DataFrame({"x1": [0.0, 0.0, 1.0, 1.0], "x2": [0.0, 1.0, 0.0, 1.0]}), pd.Series([0, 1, 1, 0], name="label")
    )


def parity(bits: int = 3) -> Dataset:
    """Every row of `bits` zeros and ones, labelled 1 where the ones are odd in number. Two bits give `xor`.

    Parameters
    ----------
    bits
        The number of columns, from 1 to 20.

    Returns
    -------
    Dataset
        `(X, y)`, with `2 ** bits` rows.

    Examples
    --------
    >>> parity().y.tolist()
    [0, 1, 1, 0, 1, 0, 0, 1]
    """
    if not 1 <= bits <= 20:
        raise SettingError(f"bits must be between 1 and 20, not {bits!r}.")
    shifts = np.arange(bits)[::-1]
    rows = (np.arange(2**bits)[:, None] >> shifts) & 1  # Row i is i in binary.
    return Dataset(
        pd.DataFrame(rows.astype(float), columns=[f"x{bit + 1}" for bit in range(bits)]),
        pd.Series(rows.sum(axis=1) % 2, name="label"),
    )


def circles(n: int = 200, noise: float = 0.08, seed: int = 0) -> Dataset:
    """A ring of radius 0.5 (label 1) inside one of radius 1 (label 0).

    Parameters
    ----------
    n
        The number of rows.
    noise
        The standard deviation of the normal noise on each coordinate.
    seed
        The seed of the random numbers.

    Returns
    -------
    Dataset
        `(X, y)`, with the columns x1 and x2.

    Examples
    --------
    >>> circles().X.shape
    (200, 2)
    """
    return _along_curves(lambda along, label: (1 - label / 2) * np.exp(2j * np.pi * along), n, noise, seed)


def moons(n: int = 200, noise: float = 0.1, seed: int = 0) -> Dataset:
    """Two half circles that hook into each other.

    Parameters
    ----------
    n
        The number of rows.
    noise
        The standard deviation of the normal noise on each coordinate.
    seed
        The seed of the random numbers.

    Returns
    -------
    Dataset
        `(X, y)`, with the columns x1 and x2.

    Examples
    --------
    >>> moons(n=6).y.sort_values().tolist()
    [0, 0, 0, 1, 1, 1]
    """
    return _along_curves(
        lambda along, label: (1 - 2 * label) * np.exp(1j * np.pi * along) + label * (1 + 0.5j), n, noise, seed
    )


def spiral(n: int = 200, noise: float = 0.03, seed: int = 0, turns: float = 1.25) -> Dataset:
    """Two arms that wind around each other, out to a radius of 1.

    Parameters
    ----------
    n
        The number of rows.
    noise
        The standard deviation of the normal noise on each coordinate.
    seed
        The seed of the random numbers.
    turns
        How many times each arm goes round the centre.

    Returns
    -------
    Dataset
        `(X, y)`, with the columns x1 and x2.

    Examples
    --------
    >>> spiral(n=500, turns=2).X.shape
    (500, 2)
    """

    def arms(along: Floats, label: Integers) -> Array:
        reach = np.sqrt(0.01 + 0.99 * along)  # the root spaces the points evenly along an arm
        points: Array = (1 - 2 * label) * reach * np.exp(2j * np.pi * turns * reach)
        return points

    return _along_curves(arms, n, noise, seed)


def _along_curves(curves: Callable[[Floats, Integers], Array], n: int, noise: float, seed: int) -> Dataset:
    """Points on two curves in the complex plane, each run through from 0 to 1, with normal noise, in random order."""
    if n < 2 or noise < 0:
        raise SettingError(f"n must be at least 2 and noise at least 0, not {n!r} and {noise!r}.")
    random = np.random.default_rng(seed)
    place, label = np.divmod(random.permutation(n), 2)
    points = curves(2 * place / n, label)
    X = np.column_stack([points.real, points.imag]) + random.normal(0, noise, (n, 2))
    return Dataset(pd.DataFrame(X, columns=["x1", "x2"]), pd.Series(label, name="label"))


def detector(n: int = 2000, event_fraction: float = 0.5, seed: int = 0) -> Dataset:
    """GeoSMART's synthetic table of earthquake (1) and noise (0) windows.

    Parameters
    ----------
    n
        The number of rows.
    event_fraction
        The share of the rows that are earthquakes.
    seed
        The seed of the random numbers.

    Returns
    -------
    Dataset
        `(X, y)`, with the columns sta_lta, kurtosis, spectral_centroid_hz and dominant_freq_hz.

    Examples
    --------
    >>> detector().X.iloc[0].round(3).tolist()
    [10.419, 22.113, 9.556, 7.786]
    """
    if not 0 <= event_fraction <= 1:
        raise SettingError(f"event_fraction must be between 0 and 1, not {event_fraction!r}.")
    random = np.random.default_rng(seed)
    n_events = round(n * event_fraction)
    n_noise = n - n_events
    events = [
        random.lognormal(np.log(6), 0.6, n_events),
        random.lognormal(np.log(8), 0.7, n_events),
        random.normal(8, 2.5, n_events).clip(min=0.5),
        random.normal(5, 2, n_events).clip(min=0.2),
    ]
    noise = [
        random.lognormal(np.log(1.5), 0.4, n_noise),
        random.normal(3, 0.8, n_noise).clip(min=1),
        random.lognormal(np.log(2), 0.8, n_noise),
        random.lognormal(np.log(0.8), 0.9, n_noise),
    ]
    order = np.random.RandomState(seed).permutation(n)
    columns = ["sta_lta", "kurtosis", "spectral_centroid_hz", "dominant_freq_hz"]
    return Dataset(
        pd.DataFrame(np.hstack([events, noise]).T[order], columns=columns),
        pd.Series(np.repeat([1, 0], [n_events, n_noise])[order], name="label"),
    )


def detector_slice() -> Dataset:
    """600 rows of the synthetic detector table that sta_lta and spectral_centroid_hz separate.

    Returns
    -------
    Dataset
        `(X, y)`, with the columns of `detector`, and 300 rows of each class.

    Examples
    --------
    >>> detector_slice().X.shape
    (600, 4)
    """
    X, y = detector()
    total = X["sta_lta"] + X["spectral_centroid_hz"]
    random = np.random.default_rng(42)
    pools = (y == 0) & (total < 5), (y == 1) & (total > 9)
    rows = random.permutation(
        np.concatenate([random.choice(np.flatnonzero(pool), 300, replace=False) for pool in pools])
    )
    return Dataset(X.iloc[rows].reset_index(drop=True), y.iloc[rows].reset_index(drop=True))


def line(part: Literal["all", "train", "test"] = "all") -> Dataset:
    """100 noisy points along y = x / 2. The lesson trains on the first 50 and tests on the rest.

    Parameters
    ----------
    part
        "all", or the lesson's "train" or "test" half.

    Returns
    -------
    Dataset
        `(X, y)`, with the one column x.

    Examples
    --------
    >>> line("train").X.shape
    (50, 1)
    """
    parts = {"all": slice(100), "train": slice(50), "test": slice(50, 100)}
    if part not in parts:
        raise SettingError(f"part must be 'all', 'train' or 'test', not {part!r}.")
    random = np.random.default_rng(1)
    x = np.linspace(0, 5, 100) + random.random(100) - 0.5
    y = np.linspace(0, 2.5, 100) + random.random(100) - 0.5
    rows = random.permutation(100)[parts[part]]
    return Dataset(pd.DataFrame({"x": x[rows]}), pd.Series(y[rows], name="y"))


BUILT_IN: dict[str, Callable[[], Dataset]] = {
    "clusters_apart_80": clusters,
    "clusters_apart_100": partial(clusters, 100, (3, -3), (1, 0), 1),
    "clusters_overlap_80": partial(clusters, 80, (1, 2), (0, 1), 3),
    "clusters_overlap_100": partial(clusters, 100, (1, 2), (0, 1), 11),
    "xor": xor,
    "parity": parity,
    "circles": circles,
    "moons": moons,
    "spiral": spiral,
    "detector": detector,
    "detector_slice": detector_slice,
    "line": line,
}


def by_name(name: str) -> Dataset:
    """One of these tables, by its name in `BUILT_IN`.

    Parameters
    ----------
    name
        Such as "xor" or "clusters_overlap_80". The error for an unknown name lists them all.

    Returns
    -------
    Dataset
        `(X, y)`.

    Examples
    --------
    >>> len(by_name("clusters_overlap_100").y)
    100
    """
    if name not in BUILT_IN:
        raise SettingError(f"There is no table called {name!r}. Choose from {', '.join(BUILT_IN)}.")
    return BUILT_IN[name]()
