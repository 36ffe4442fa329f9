"""Training a detector on picked records, with its thresholds set on stations that it has not seen."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from rosenblatt.arrays import Array
from rosenblatt.errors import DataError
from rosenblatt.seismic import fading
from rosenblatt.seismic.archive import Archive
from rosenblatt.seismic.model import Settings
from rosenblatt.seismic.picks import first_arrivals, read_picks
from rosenblatt.seismic.records import EVENT, NEITHER, NOISE, Record, arrivals_by_station, map_records
from rosenblatt.seismic.rises import NAMES, feature_blocks
from rosenblatt.seismic.thresholds import Trial, choose_thresholds, trial_of
from rosenblatt.settings import check_number
from rosenblatt.system.threads import on_threads
from rosenblatt.wording import counted

FOLDS = 5
_FADED_IN_ALL, _FADED_AN_EVENT = 2400, (2, 40)
_MOST_NOISE_WINDOWS = 300_000
# Of a faded copy's noise, the windows just before P teach the most. The rest are thinned to this share.
_LATE_NOISE_WINDOWS, _EARLY_NOISE_SHARE = 12, 0.5


class _Fold(NamedTuple):
    """Some stations' records, the faded copies of their events, and all their windows."""

    records: list[Record]
    faded: list[Record]
    X: Array
    y: Array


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
    """A `Perceptron` for `detect` and `rosenblatt.save`. `context_["training"]` has its held-out scores.

    `noise` is waveforms that are known to hold no events. `false_per_hour` sets the default threshold from noise.
    """
    check_number("false_per_hour", false_per_hour, also=(None,))
    records, notes = _read_records(waveforms, picks, noise, n_jobs, verbose)
    groups, basis = fold_numbers(records)
    folds = _folds(records, groups, random_state)
    model = _fit(folds, random_state)

    def held_out(fold: _Fold) -> tuple[list[Trial], list[Trial]]:
        others = [other for other in folds if other is not fold]
        unseen = _fit(others, random_state) if others else model
        return [trial_of(r, unseen) for r in fold.records], [trial_of(r, unseen) for r in fold.faded]

    clean, weak = (
        [trial for part in parts for trial in part] for parts in zip(*on_threads(held_out, folds, n_jobs), strict=True)
    )
    chosen = choose_thresholds(clean, weak, false_per_hour, trusted_noise=noise is not None)
    model.feature_names_in_ = np.array(NAMES, dtype=object)
    model.context_ = {
        "seismic": msgspec.to_builtins(Settings.current(chosen.default, chosen.sensitive)),
        "training": {
            "events": sum(len(record.onsets()) for record in records),
            "stations": len({record.station for record in records}),
            "noise_hours": chosen.noise_hours,
            "basis": basis,
            "scores": chosen.scores,
            "notes": notes + chosen.notes,
        },
    }
    return model


def fold_numbers(records: Sequence[Record]) -> tuple[list[int], str]:
    """Each record's fold, with about as many events in each, and what the scores will then rest on."""
    for unit, keys in (("station", [r.station for r in records]), ("record", list(range(len(records))))):
        events = Counter[Any]()
        for key, record in zip(keys, records, strict=True):
            events[key] += len(record.onsets())
        if (count := min(FOLDS, sum(total >= 1 for total in events.values()))) > 1:
            sizes, fold_of = np.zeros(count), {}
            for key, total in events.most_common():
                fold_of[key] = int(sizes.argmin())
                sizes[fold_of[key]] += total
            return [fold_of[key] for key in keys], f"cross-validated by {unit}, in {count} folds"
    return [0] * len(records), "on the training record, since one cannot be cross-validated"


def _read_records(
    waveforms: Any, picks: Any, noise: Any, n_jobs: int | None, verbose: bool
) -> tuple[list[Record], list[str]]:
    def without_samples(_: Any, record: Record) -> Record:
        return record._replace(stretch=record.stretch._replace(run=None))

    picked, records, notes = read_picks(picks), [], []
    for source, arrivals in [(waveforms, arrivals_by_station(picked)), *[(noise, None)] * (noise is not None)]:
        archive = Archive.of(source)
        records += list(map_records(without_samples, archive, arrivals, n_jobs, verbose))
        notes += archive.notes
        if archive.problems:
            raise DataError(" ".join([*archive.problem_messages(), "Mend or remove such files, and train again."]))
    used = len({(record.station, onset) for record in records for onset in record.onsets().tolist()})
    total = sum(map(len, first_arrivals(picked).values()))
    if not used:
        raise DataError(
            f"None of the {counted(total, 'P pick')} lies within a record of its network and station, with 3 s "
            "of data before it. Check the codes, and that the times are UTC."
        )
    if used < total:
        notes.append(f"Passed over {counted(total - used, 'P pick')} outside the records, or within 3 s of a start.")
    return records, notes


def _folds(records: list[Record], groups: list[int], seed: int) -> list[_Fold]:
    random = np.random.default_rng(seed)
    events = sum(len(record.onsets()) for record in records)
    copies = int(np.clip(_FADED_IN_ALL / events, *_FADED_AN_EVENT))
    share = _MOST_NOISE_WINDOWS / sum(len(record.stretch.windows) for record in records)
    noises = [fading.noise_in(record) for record in records]
    if not any(noises):
        raise DataError("There is no noise to learn from. Give records that start 8 s or more before P, or add noise.")
    folds = []
    for number in range(max(groups) + 1):
        places = [place for place, group in enumerate(groups) if group == number]
        own = [records[place] for place in places]
        pool = [span for place in places for span in noises[place]] or [span for spans in noises for span in spans]
        faded = [fading.faded(r, int(onset), pool, random) for r in own for onset in r.onsets() for _ in range(copies)]
        windows = [_windows(record, share, random) for record in own]
        windows += [_windows(record, _EARLY_NOISE_SHARE, random) for record in faded]
        folds.append(_Fold(own, faded, *map(np.concatenate, zip(*windows, strict=True))))
    return folds


def _windows(record: Record, noise_share: float, random: np.random.Generator) -> tuple[Array, Array]:
    labels = record.labels()
    late = np.convolve(labels == EVENT, np.ones(_LATE_NOISE_WINDOWS + 3))[_LATE_NOISE_WINDOWS + 2 :] > 0
    kept = (labels != NEITHER) & (late | (random.random(len(labels)) < noise_share))
    rows, start = [], 0
    for block in feature_blocks(record.stretch.energies, record.stretch.windows):
        rows.append(block.T[kept[start : start + block.shape[1]]])
        start += block.shape[1]
    return np.concatenate(rows), labels[kept]


def _fit(folds: Sequence[_Fold], seed: int) -> Any:
    """Scaled so that events score 1 more than noise on average, which lets the folds share a threshold."""
    from rosenblatt.estimators import Perceptron

    X, y = np.concatenate([fold.X for fold in folds]), np.concatenate([fold.y for fold in folds])
    model = Perceptron(keep="average", random_state=seed).fit(X, y)
    scores = model.decision_function(X)
    model.set_parameters(model.parameters() / (scores[y == EVENT].mean() - scores[y == NOISE].mean()))
    return model
