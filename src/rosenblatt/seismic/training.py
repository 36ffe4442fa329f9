"""Training a detector on picked records, with its thresholds set on stations that it has not seen."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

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
from rosenblatt.seismic.records import MAYBE_S, Examples, LabelledWaveform, examples_of, map_records, picks_by_station
from rosenblatt.seismic.swarms import Clip, clips_of, swarm
from rosenblatt.seismic.thresholds import Trial, choose_thresholds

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


class _Read(NamedTuple):
    """What is kept of a record."""

    station: str
    examples: Examples
    clips: list[Clip]
    noises: list[Array]


class _Fold(NamedTuple):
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
) -> Any:
    """A `Perceptron` over noise, P and, if the picks have it, S. `context_["training"]` has its held-out scores.

    `noise` is waveforms that are known to hold no events. `false_per_hour` sets the default threshold from noise.
    """
    check_number("false_per_hour", false_per_hour, also=(None,))
    records, notes = _read_records(waveforms, picks, noise, n_jobs, verbose)
    groups, basis = _fold_numbers(records)
    folds = on_threads(lambda number: _fold(records, groups, number, random_state), range(max(groups) + 1), n_jobs)
    model = _fit(folds, random_state)

    def without(fold: _Fold) -> Detector:
        others = [other for other in folds if other is not fold]
        return Detector.with_weights_of(_fit(others, random_state) if others else model, Settings.current())

    unseen = on_threads(without, folds, n_jobs)
    real, swarms, restless = (
        Trial.of([(own, detector) for part, detector in zip(parts, unseen, strict=True) for own in part])
        for parts in zip(*folds, strict=True)
    )
    trusted = noise is not None
    settings, scores, doubts = choose_thresholds(real, swarms, restless, false_per_hour, trusted_noise=trusted)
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
            "notes": notes + doubts,
        },
    }
    return model


def _read_records(
    waveforms: Any, picks: Any, noise: Any, n_jobs: int | None, verbose: bool
) -> tuple[list[_Read], list[str]]:
    archive = Archive.of(waveforms)
    picked = picks_by_station(read_picks(picks), archive)
    records = list[_Read]()
    notes = []
    total = sum(len(own.p) for own in picked.values())

    def read(chunk: TimeChunk, record: LabelledWaveform) -> _Read:
        clips, noises = clips_of(record, min(1, _MOST_CLIPS / max(total, 1)))
        return _Read(chunk.instrument.site, examples_of(record), clips, noises)

    for source, known in [(archive, picked), *([] if noise is None else [(Archive.of(noise), None)])]:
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
    minutes = 60 * sum(record.examples.quiet_hours for record in records)
    if minutes < _LEAST_NOISE_MINUTES or not any(record.noises for record in records):
        raise DataError(
            f"There is too little noise to set a safe threshold: {minutes:.1f} minutes, where at least "
            f"{_LEAST_NOISE_MINUTES} are needed, in spans of 8 s or more. Noise is what lies before a pick, or "
            f"over 60 s after one. Give longer records, or add quiet ones with {option('noise')}."
        )
    return records, notes


def _fold_numbers(records: Sequence[_Read]) -> tuple[list[int], str]:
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


def _fold(records: Sequence[_Read], groups: list[int], number: int, seed: int) -> _Fold:
    own = [record for record, group in zip(records, groups, strict=True) if group == number]
    clips = [clip for record in own for clip in record.clips]
    random = np.random.default_rng([seed, number])
    noises = [span for record in own for span in record.noises] or [span for r in records for span in r.noises]
    events = sum(len(record.clips) for record in records)
    count = int(np.clip(_SWARMS_AN_EVENT * events, _FEWEST_SWARMS, _MOST_SWARMS)) // (max(groups) + 1)
    swarms, restless = (
        [examples_of(swarm(clips, noises, random, events=with_events), all_picked=True) for _ in range(so_many)]
        for with_events, so_many in ((True, count), (False, count // _SWARMS_A_RESTLESS_RECORD))
    )
    return _Fold([record.examples for record in own], swarms, restless)


def _fit(folds: Sequence[_Fold], seed: int) -> Any:
    """Scaled so that a P scores 1 more than noise on average, which lets the folds share a threshold."""
    from rosenblatt.models.estimators import Perceptron

    examples = [own for fold in folds for own in fold.real * _REAL_REPEATS + fold.swarms + fold.restless]
    y = np.concatenate([own.labels for own in examples])
    y[y == MAYBE_S] = MAYBE_S if S in y else NOISE
    if P not in y:
        raise DataError(
            "No P pick lies at a rise in energy. Check that the times are UTC, and belong to these records."
        )
    thinned = np.random.default_rng(seed).random(len(y)) * np.count_nonzero(y == NOISE) < _MOST_NOISE_ROWS
    kept = np.isin(y, [P, S]) | ((y == NOISE) & thinned)
    X = np.concatenate([own.features for own in examples])[kept]
    y = y[kept]
    model = Perceptron(keep="average", random_state=seed).fit(X, np.array(PHASES)[y])
    scores = Detector.with_weights_of(model, Settings.current()).class_scores(X)
    lead = scores[:, P] - scores[:, [NOISE, S]].max(axis=1)
    model.set_parameters(model.parameters() / (lead[y == P].mean() - lead[y == NOISE].mean()))
    return model
