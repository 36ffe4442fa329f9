"""Which learning rates are safe, and what each does."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, overload

from rosenblatt.core.arrays import Floats
from rosenblatt.core.history import History, StopReason
from rosenblatt.core.settings import check_count, check_number
from rosenblatt.core.threads import on_threads
from rosenblatt.data.inputs import regression_data, starting_parameters
from rosenblatt.kernels.losses import SquaredError
from rosenblatt.solvers.descent import Verdict, descend, verdict
from rosenblatt.solvers.minimise import minimise
from rosenblatt.solvers.objective import Objective
from rosenblatt.solvers.rates import stable_limit
from rosenblatt.solvers.runs import Limits

if TYPE_CHECKING:
    import pandas as pd

_SHARES_OF_THE_LIMIT = 0.001, 0.01, 0.1, 0.5, 0.99, 1.1
"""The rates that a study tries unless it is given some, as shares of the stable limit."""


@dataclass(frozen=True, eq=False)
class RateRun:
    """Textbook descent at one rate. `weights`, `bias` and `cost` are where it ended."""

    learning_rate: float
    stop_reason: StopReason
    verdict: Verdict
    history: History
    weights: Floats
    bias: float
    cost: float


@dataclass(frozen=True, eq=False)
class RateStudy(Sequence[RateRun]):
    """A run for each rate, in the order given."""

    runs: tuple[RateRun, ...]
    stable_limit: float
    least_squares_cost: float

    def __len__(self) -> int:
        return len(self.runs)

    @overload
    def __getitem__(self, index: int) -> RateRun: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[RateRun]: ...
    def __getitem__(self, index: int | slice) -> RateRun | Sequence[RateRun]:
        return self.runs[index]

    def to_frame(self) -> "pd.DataFrame":
        """A row a run."""
        import pandas as pd

        rows = [(run.learning_rate, len(run.history), run.cost, run.stop_reason, run.verdict) for run in self]
        return pd.DataFrame(rows, columns=["learning_rate", "iterations", "cost", "stop_reason", "verdict"])


def stable_learning_rate(X: Any, sample_weight: Any = None, *, fit_intercept: bool = True) -> float:
    """The rate above which textbook descent on squared error diverges: 2 over the top eigenvalue of [X 1]'[X 1].

    Parameters
    ----------
    X
        Rows of numbers, in memory or in Dask.
    sample_weight
        A weight for each row, or None for equal ones.
    fit_intercept
        Whether the neuron has a bias. Without one, there is no column of ones.

    Returns
    -------
    float
        The limit. Descent converges at any lower rate.

    Examples
    --------
    >>> round(stable_learning_rate([[-1], [0], [1]]), 6)
    0.666667
    """
    data = regression_data(X, 0.0, sample_weight, None)
    return stable_limit(Objective(data.parts, SquaredError(), intercept=fit_intercept))


def learning_rate_study(
    X: Any,
    y: Any,
    rates: Iterable[float] | None = None,
    max_iter: int = 2000,
    tol: float | None = 1e-8,
    *,
    coef_init: Any = None,
    intercept_init: Any = None,
    n_jobs: int | None = None,
) -> RateStudy:
    """Run textbook descent at each rate, or at a spread around the stable limit, and judge each run.

    Parameters
    ----------
    X
        Rows of numbers, in memory or in Dask.
    y
        A number for each row.
    rates
        The learning rates to try. None takes six, from a thousandth of the stable limit to just past it.
    max_iter
        The most steps in each run.
    tol
        The tolerance at which a run has converged, as for `LinearNeuron`.
    coef_init, intercept_init
        The weights and the bias that every run starts from. None starts from 0.
    n_jobs
        How many threads to use.

    Returns
    -------
    RateStudy
        A run for each rate, with the stable limit and the lowest possible cost.

    Examples
    --------
    >>> study = learning_rate_study([[0], [1], [2]], [1, 3, 4], [1e-6, 0.1, 0.27, 1])
    >>> [run.verdict for run in study]
    ['slow', 'converges', 'oscillates', 'diverges']
    """
    check_count("max_iter", max_iter)
    check_number("tol", tol, zero=True, also=(None,))
    parts = regression_data(X, y, None, n_jobs).parts
    objective = Objective(parts, SquaredError())
    limit = stable_limit(objective)
    lowest = objective.cost(minimise(objective).parameters)
    chosen = [float(f"{share * limit:.3g}") for share in _SHARES_OF_THE_LIMIT] if rates is None else list(rates)
    for rate in chosen:
        check_number("rates", rate)
    start = starting_parameters(coef_init, intercept_init, (1, parts.shape[1]))
    start = objective.zeros() if start is None else start

    def run_at(rate: float) -> RateRun:
        run = descend(objective, rate, start, Limits(max_iter, tol))
        return RateRun(
            learning_rate=float(rate),
            stop_reason=run.stop_reason,
            verdict=verdict(objective, rate, run, limit=limit, lowest_cost=lowest),
            history=run.history,
            weights=run.parameters[0, :-1],
            bias=float(run.parameters[0, -1]),
            cost=objective.cost(run.parameters),
        )

    # Passes over the rows use the threads already, and a small factor's runs are over before one starts.
    worth_threads = objective.factor and max_iter * start.size**2 > 10**7
    return RateStudy(tuple(on_threads(run_at, chosen, n_jobs if worth_threads else 1)), limit, lowest)
