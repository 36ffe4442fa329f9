"""Training a detector on picked records, with its thresholds set on stations that it has not seen."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.core.errors import DataError
from rosenblatt.core.settings import check_number
from rosenblatt.core.threads import on_threads
from rosenblatt.core.wording import counted, option
from rosenblatt.seismic.archive import Archive, TimeChunk
from rosenblatt.seismic.candidates import NAMES
from rosenblatt.seismic.model import NOISE, PHASES, Detector, P, S, Settings
from rosenblatt.seismic.picks import read_picks
from rosenblatt.seismic.records import (
    MAYBE_S,
    Examples,
    LabelledWaveform,
    StationPicks,
    examples_of,
    map_records,
    picks_by_station,
)
from rosenblatt.seismic.swarms import Clip, clips_of, swarm
from rosenblatt.seismic.thresholds import Trial, choose_thresholds

if TYPE_CHECKING:
    from rosenblatt.models.estimators import Perceptron

FOLDS = 5
_SWARMS_AN_EVENT = 10
_FEWEST_SWARMS = 200
_MOST_SWARMS = 2400
_SWARMS_A_RESTLESS_RECORD = 4
_MOST_CLIPS = 2000
_MOST_NOISE_ROWS = 200_000
_LEAST_NOISE_MINUTES = 5
# The real records are few beside the made-up ones, and are nearer to what a scan will meet.
_REAL_REPEATS = 4


class _RecordExtract(NamedTuple):
    """What is kept of a record."""

    station: str
    examples: Examples
    clips: list[Clip]
    noises: list[Array]


class _StationFold(NamedTuple):
    """Some stations' records, the swarms made from them, and records of restless noise made likewise."""

    real: list[Examples]
    swarms: list[Examples]
    restless: list[Examples]


def train(
    waveforms: Any,
    picks: Any,
    *,
    noise: Any = None,
    false_per_hour: float | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> "Perceptron":
    """Train a detector and picker on records that have been picked.

    Parameters
    ----------
    waveforms
        An ObsPy `Stream` or `Trace`, or files, folders and globs.
    picks
        Their P and, if there are any, S picks, in any form that `read_picks` takes.
    noise
        More waveforms, which are known to hold no earthquakes.
    false_per_hour
        Set the default threshold so that noise gives this many false alarms an hour.
    random_state
        The seed of the made-up swarms, and of the shuffle.
    n_jobs
        The number of threads.
    verbose
        Show progress.

    Returns
    -------
    Perceptron
        A model of noise, P and S for `detect`, `pick` and `scan`. `context_["training"]` has its held-out scores.

    Examples
    --------
    >>> import obspy
    >>> picks = [("BW", "RJOB", "P", "2009-08-24T00:20:07.7")]
    >>> quiet = obspy.Trace(np.random.default_rng(0).normal(size=40_000), {"sampling_rate": 100, "channel": "EHZ"})
    >>> train(obspy.read(), picks, noise=quiet).classes_.tolist()
    ['P', 'noise']
    """
    check_number("false_per_hour", false_per_hour, also=(None,))
    records, notes = _read_records(waveforms, picks, noise, n_jobs, verbose)
    groups, basis = _fold_numbers(records)
    folds = on_threads(lambda number: _fold(records, groups, number, random_state), range(max(groups) + 1), n_jobs)
    model = _fit(folds, random_state)

    def without(fold: _StationFold) -> Detector:
        others = [other for other in folds if other is not fold]
        return Detector.with_weights_of(_fit(others, random_state) if others else model, Settings.current())

    unseen = on_threads(without, folds, n_jobs)
    real, swarms, restless = (
        Trial.of([(examples, detector) for part, detector in zip(parts, unseen, strict=True) for examples in part])
        for parts in zip(*folds, strict=True)
    )
    trusted = noise is not None
    settings, scores, threshold_notes = choose_thresholds(real, swarms, restless, false_per_hour, trusted_noise=trusted)
    model.feature_names_in_ = np.array(NAMES, dtype=object)
    model.context_ = {
        "seismic": msgspec.to_builtins(settings),
        "training": {
            "events": len(real.picked[P]),
            "s_picks": len(real.picked[S]),
            "stations": len({record.station for record in records}),
            "noise_hours": real.quiet_hours,
            "basis": basis,
            "scores": scores,
            "notes": notes + threshold_notes,
        },
    }
    return model


def _read_records(
    waveforms: Any, picks: Any, noise: Any, n_jobs: int | None, verbose: bool
) -> tuple[list[_RecordExtract], list[str]]:
    archive = Archive.of(waveforms)
    picked = picks_by_station(read_picks(picks), archive)
    records = list[_RecordExtract]()
    notes = []
    total = sum(len(station.p) for station in picked.values())

    def read(chunk: TimeChunk, record: LabelledWaveform) -> _RecordExtract:
        clips, noises = clips_of(record, min(1, _MOST_CLIPS / max(total, 1)))
        return _RecordExtract(chunk.instrument.site, examples_of(record), clips, noises)

    sources: list[tuple[Archive, dict[str, StationPicks] | None]] = [(archive, picked)]
    if noise is not None:
        sources.append((Archive.of(noise), None))
    for source, known in sources:
        records += map_records(read, source, known, n_jobs, verbose)
        notes += source.notes
        if source.problems:
            raise DataError(" ".join([*source.problem_messages(), "Mend or remove such files, and train again."]))
    used = len({(record.station, onset) for record in records for onset in record.examples.picked[P].tolist()})
    if not any(record.clips for record in records):
        raise DataError(
            f"None of the {counted(total, 'P pick')} lies within a record of its network and station, with 3 s "
            "of data on either side. Check the codes, and that the times are UTC."
        )
    if used < total:
        notes.append(f"Passed over {counted(total - used, 'P pick')} outside the records, or within 3 s of a start.")
    _check_enough_noise(records)
    return records, notes


def _check_enough_noise(records: Sequence[_RecordExtract]) -> None:
    minutes = 60 * sum(record.examples.quiet_hours for record in records)
    if minutes < _LEAST_NOISE_MINUTES or not any(record.noises for record in records):
        raise DataError(
            f"There is too little noise to set a safe threshold: {minutes:.1f} minutes, where at least "
            f"{_LEAST_NOISE_MINUTES} are needed, in spans of 8 s or more. Noise is what lies before a pick, or "
            f"over 60 s after one. Give longer records, or add quiet ones with {option('noise')}."
        )


def _fold_numbers(records: Sequence[_RecordExtract]) -> tuple[list[int], str]:
    """Each record's fold, with about as many events in each, and what the scores will then rest on."""
    for unit, keys in (("station", [r.station for r in records]), ("record", list(range(len(records))))):
        events = Counter[Any]()
        for key, record in zip(keys, records, strict=True):
            events[key] += len(record.clips)
        if (count := min(FOLDS, sum(total >= 1 for total in events.values()))) > 1:
            sizes = np.zeros(count)
            fold_of = {}
            for key, total in events.most_common():
                fold_of[key] = int(sizes.argmin())
                sizes[fold_of[key]] += total
            return [fold_of[key] for key in keys], f"cross-validated by {unit}, in {count} folds"
    return [0] * len(records), "on the training record, since one cannot be cross-validated"


def _fold(records: Sequence[_RecordExtract], groups: list[int], number: int, seed: int) -> _StationFold:
    """One fold's records, with swarms and restless noise that are made from them alone."""
    in_fold = [record for record, group in zip(records, groups, strict=True) if group == number]
    clips = [clip for record in in_fold for clip in record.clips]
    random = np.random.default_rng([seed, number])
    noises = [span for record in in_fold for span in record.noises] or [
        span for record in records for span in record.noises
    ]
    events = sum(len(record.clips) for record in records)
    count = int(np.clip(_SWARMS_AN_EVENT * events, _FEWEST_SWARMS, _MOST_SWARMS)) // (max(groups) + 1)

    def made_up(n_records: int, *, events: bool) -> list[Examples]:
        return [examples_of(swarm(clips, noises, random, events=events), all_picked=True) for _ in range(n_records)]

    swarms = made_up(count, events=True)
    restless = made_up(count // _SWARMS_A_RESTLESS_RECORD, events=False)
    return _StationFold([record.examples for record in in_fold], swarms, restless)


def _fit(folds: Sequence[_StationFold], seed: int) -> "Perceptron":
    """Scaled so that a P scores 1 more than noise on average, which lets the folds share a threshold."""
    from rosenblatt.models.estimators import Perceptron

    examples = [record for fold in folds for record in fold.real * _REAL_REPEATS + fold.swarms + fold.restless]
    y = np.concatenate([record.labels for record in examples])
    if S not in y:
        y[y == MAYBE_S] = NOISE
    if P not in y:
        raise DataError(
            "No P pick lies at a rise in energy. Check that the times are UTC, and belong to these records."
        )
    thinned = np.random.default_rng(seed).random(len(y)) * np.count_nonzero(y == NOISE) < _MOST_NOISE_ROWS
    kept = np.isin(y, [P, S]) | ((y == NOISE) & thinned)
    X = np.concatenate([record.features for record in examples])[kept]
    y = y[kept]
    model = Perceptron(keep="average", random_state=seed).fit(X, np.array(PHASES)[y])
    scores = Detector.with_weights_of(model, Settings.current()).class_scores(X)
    margins = scores[:, P] - scores[:, [NOISE, S]].max(axis=1)
    model.set_parameters(model.parameters() / (margins[y == P].mean() - margins[y == NOISE].mean()))
    return model
