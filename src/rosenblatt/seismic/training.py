"""Training a detector on picked records, with its thresholds set on stations that it has not seen."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import numpy as np

from rosenblatt.core.arrays import Array, Integers
from rosenblatt.core.errors import DataError
from rosenblatt.core.settings import check_number
from rosenblatt.core.threads import on_threads
from rosenblatt.core.wording import counted, option
from rosenblatt.seismic import candidates
from rosenblatt.seismic.archive import Archive, TimeChunk
from rosenblatt.seismic.candidates import Candidates
from rosenblatt.seismic.model import NAMES, Detector, Settings
from rosenblatt.seismic.neighbours import neighbour_features
from rosenblatt.seismic.orientation import lacks_orientation, oriented
from rosenblatt.seismic.phases import NOISE, PHASES, P, S, margin_of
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
from rosenblatt.seismic.swarms import Clip, clips_of, slowed, swarm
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
# The real records are few beside the made-up ones, and are nearer to what a scan will meet. So they are repeated,
# but less at a station that has very many picks, lest it drown the others.
_MOST_REPEATS = 6
_PICKS_A_STATION = 500
# Which arrivals come together is best learned from real records, since a swarm is put together at random.
_REAL_SECOND_LOOKS = 4
# Beyond this many, a station's earthquakes add little that is new.
_VARIED_EVENTS = 10


class _RecordExtract(NamedTuple):
    """What is kept of a record."""

    station: str
    examples: Examples
    slowed: Examples | None
    repeats: int
    clips: list[Clip]
    noises: list[Array]


class _Taught(NamedTuple):
    """A record to learn from, how many times over, and how many times more in the second look."""

    examples: Examples
    repeats: int = 1
    second_repeats: int = 1


class _StationFold(NamedTuple):
    """Some stations' records, the swarms made from them, and records of restless noise made likewise."""

    real: list[Examples]
    slowed: list[Examples]
    swarms: list[Examples]
    restless: list[Examples]
    taught: list[_Taught]


class _Lesson(NamedTuple):
    """A record's candidates and their labels, and the places of those that each look learns from, with repeats."""

    candidates: Candidates
    labels: Integers
    first_rows: Integers
    second_rows: Integers


class _TrainingRows(NamedTuple):
    features: Array
    labels: Integers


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
    model, unseen = _fit_all(folds, random_state)
    real, slow, swarms, restless = (
        Trial.of([(examples, detector) for part, detector in zip(parts, unseen, strict=True) for examples in part])
        for parts in zip(*((fold.real, fold.slowed, fold.swarms, fold.restless) for fold in folds), strict=True)
    )
    trusted = noise is not None
    settings, scores, threshold_notes = choose_thresholds(
        real, slow, swarms, restless, false_per_hour, trusted_noise=trusted
    )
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
        if lacks_orientation(record.stretch):
            record = record._replace(stretch=oriented(record.stretch, Detector.of(None)))
        clips, noises = clips_of(record, min(1, _MOST_CLIPS / max(total, 1)))
        station = chunk.instrument.site
        n_picks = max(1, len(record.picks.p))
        clips = [clip._replace(odds=min(1, _VARIED_EVENTS / n_picks)) for clip in clips]
        repeats = int(np.clip(round(_PICKS_A_STATION / n_picks), 1, _MOST_REPEATS))
        slow = slowed(record) if clips and repeats == _MOST_REPEATS else None
        return _RecordExtract(station, examples_of(record), slow and examples_of(slow), repeats, clips, noises)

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
            events[key] = min(events[key] + len(record.clips), _VARIED_EVENTS)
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
        return [examples_of(swarm(clips, noises, random, events=events)) for _ in range(n_records)]

    swarms = made_up(count, events=True)
    restless = made_up(count // _SWARMS_A_RESTLESS_RECORD, events=False)
    real = [record.examples for record in in_fold]
    slow = [record.slowed for record in in_fold if record.slowed]
    return _StationFold(real, slow or real, swarms, restless, [*map(_Taught, swarms + restless), *_repeated(in_fold)])


def _repeated(records: Sequence[_RecordExtract]) -> list[_Taught]:
    """The real records, and half as often their slowed copies."""
    real = [_Taught(record.examples, record.repeats, _REAL_SECOND_LOOKS) for record in records]
    return real + [
        _Taught(record.slowed, record.repeats // 2, _REAL_SECOND_LOOKS) for record in records if record.slowed
    ]


def _fit_all(folds: Sequence[_StationFold], seed: int) -> tuple["Perceptron", list[Detector]]:
    """The model, and for each fold a detector that was trained without it.

    A draft, which looks once, finds each candidate's neighbours. The model then learns both looks together.
    """
    kept = _rows_to_keep(folds, seed)
    draft = _detector(_fit([_first_looks(taught, len(candidates.NAMES)) for taught in kept], seed))
    both = [_joined([_first_looks(taught, len(NAMES)), _second_looks(taught, draft)]) for taught in kept]
    model = _fit(both, seed)

    def without(left_out: _TrainingRows) -> Detector:
        others = [rows for rows in both if rows is not left_out]
        return _detector(_fit(others, seed) if others else model)

    return model, [without(rows) for rows in both]


def _detector(model: "Perceptron") -> Detector:
    return Detector.with_weights_of(model, Settings.current())


def _rows_to_keep(folds: Sequence[_StationFold], seed: int) -> list[list[_Lesson]]:
    """Each fold's records, with the candidates whose class is known. Of very much noise, a sample is enough."""
    labels = np.concatenate([np.tile(each.examples.labels, each.repeats) for fold in folds for each in fold.taught])
    if P not in labels:
        raise DataError(
            "No P pick lies at a rise in energy. Check that the times are UTC, and belong to these records."
        )
    noises = [NOISE] if S in labels else [NOISE, MAYBE_S]
    share = _MOST_NOISE_ROWS / max(1, int(np.isin(labels, noises).sum()))
    random = np.random.default_rng(seed)

    def lesson(examples: Examples, repeats: int, second_repeats: int) -> _Lesson:
        labels = np.where(np.isin(examples.labels, noises), NOISE, examples.labels)
        rows = np.tile(np.flatnonzero(labels >= 0), repeats)
        rows = rows[(labels[rows] != NOISE) | (random.random(len(rows)) < share)]
        return _Lesson(examples.candidates, labels, rows, np.tile(rows, second_repeats))

    return [[lesson(*taught) for taught in fold.taught] for fold in folds]


def _first_looks(lessons: Sequence[_Lesson], width: int) -> _TrainingRows:
    """With zeros for any features beyond the candidates' own."""
    features, labels = _joined([_TrainingRows(own.features[rows], labels[rows]) for own, labels, rows, _ in lessons])
    return _TrainingRows(np.pad(features, ((0, 0), (0, width - features.shape[1]))), labels)


def _second_looks(lessons: Sequence[_Lesson], draft: Detector) -> _TrainingRows:
    looks = []
    for own, labels, _, rows in lessons:
        chosen, features = neighbour_features(own, draft.class_scores(own.features))
        again = rows[chosen[rows]]
        places = np.flatnonzero(chosen).searchsorted(again)
        looks.append(_TrainingRows(np.hstack([own.features[again], features[places]]), labels[again]))
    return _joined(looks)


def _joined(parts: Sequence[_TrainingRows]) -> _TrainingRows:
    return _TrainingRows(*map(np.concatenate, zip(*parts, strict=True)))


def _fit(parts: Sequence[_TrainingRows], seed: int) -> "Perceptron":
    """Scaled so that a P scores 1 more than noise on average, which lets the folds share a threshold."""
    from rosenblatt.models.estimators import Perceptron

    X, y = _joined(parts)
    model = Perceptron(keep="average", random_state=seed).fit(X, np.array(PHASES)[y])
    margins = margin_of(P, _detector(model).class_scores(X))
    model.set_parameters(model.parameters() / (margins[y == P].mean() - margins[y == NOISE].mean()))
    return model
