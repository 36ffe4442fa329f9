"""The detector's accuracy at stations that it was not trained on, beside a tuned STA/LTA trigger.

    python -m benchmarks.earthquakes FOLDER

FOLDER has a folder for each set that is named below, with records and picks.csv, and continuous/.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import obspy
from obspy.signal.trigger import classic_sta_lta, trigger_onset
from scipy.signal import butter, sosfilt, sosfiltfilt

from rosenblatt import seismic

FOLDS = 5
SETS = ("california", "california-more")
TRAINING_SETS = (*SETS, "close-range", "ridgecrest")
FOREIGN_SETS = ("china", "iceland")
LEVELS = {"as recorded": None, "10 dB": 10, "5 dB": 5, "0 dB": 0}
BANDS = [(1, 10), (2, 15), (3, 30), (5, 40)]
SHORT_S = [0.3, 0.6, 1]
RATIOS = [2.5, 3, 4, 5, 6, 8]
ABOVE_1_HZ = butter(4, 1, "highpass", fs=100, output="sos")
THRESHOLDS = "default", "sensitive"


class Record:
    def __init__(self, path, picks):
        self.stream = obspy.read(path).sort(["channel"], reverse=True)
        self.set = path.parent.name
        stats = self.stream[0].stats
        self.station = stats.station
        self.picks = [p for p in picks if p.station == stats.station and stats.starttime < p.time < stats.endtime]
        self.p = next(p for p in self.picks if p.wave == "P").time
        self.onset = round((self.p - stats.starttime) * 100)
        self.samples = np.array([trace.data for trace in self.stream], dtype=float)

    def with_samples(self, samples):
        stream = self.stream.copy()
        for trace, own in zip(stream, samples, strict=True):
            trace.data = own
        return stream

    def noise(self, length, random):
        """What comes before P, run back and forth."""
        quiet = self.samples[:, : self.onset - 100]
        quiet = sosfiltfilt(butter(2, 0.4, "highpass", fs=100, output="sos"), quiet)[:, 50:-50]
        return np.tile(np.hstack([quiet, quiet[:, ::-1]]), 8)[:, random.integers(2000) :][:, :length]

    def faded(self, decibels, others, random):
        """With another record's noise, so loud that the vertical's first 2 s are `decibels` over it."""
        if decibels is None:
            return self.stream
        donors = [other for other in others if len(other.samples) >= len(self.samples)]
        noise = donors[random.integers(len(donors))].noise(self.samples.shape[1], random)[: len(self.samples)]
        signal = sosfilt(ABOVE_1_HZ, self.samples[0] - self.samples[0, 0])[self.onset : self.onset + 200].std()
        noise *= signal / sosfilt(ABOVE_1_HZ, noise[0]).std() / 10 ** (decibels / 20)
        return self.with_samples(self.samples + noise)

    def doubled(self, seconds):
        """With a copy of itself added that much later. The copy fades in over its first 5 s, which are noise."""
        copy = self.samples - self.samples[:, :500].mean(axis=1, keepdims=True)
        samples = self.samples.copy()
        copy[:, :500] *= np.linspace(0, 1, 500)
        samples[:, 100 * seconds :] += copy[:, : -100 * seconds]
        return self.with_samples(samples)


def counts(found, record):
    result = seismic.score(found, record.picks)
    return result.hits, result.misses, result.false_alarms


def trigger_counts(stream, record):
    """For every setting of the trigger."""
    vertical = stream[0]
    results = []
    for band, short in product(BANDS, SHORT_S):
        filtered = sosfilt(butter(4, band, "bandpass", fs=100, output="sos"), vertical.data - vertical.data[0])
        ratio = classic_sta_lta(filtered, round(100 * short), 1000)
        for level in RATIOS:
            times = [vertical.stats.starttime + on / 100 for on, _ in trigger_onset(ratio, level, 1.2)]
            results.append(counts([(vertical.stats.network, record.station, "P", time) for time in times], record))
    return results


def f1(found):
    """From (record, ..., hits or misses or false alarms)."""
    hits, misses, false = np.moveaxis(found.sum(axis=0), -1, 0)
    return 2 * hits / (2 * hits + misses + false)


def show_picking(name, arrivals, picks):
    by_phase = seismic.score(arrivals, picks, window_s=0.5).by_phase
    closer = seismic.score(arrivals, picks, window_s=0.1).by_phase
    for phase, own in by_phase.items():
        figures = own.f1, own.precision, own.recall, closer[phase].hits / own.hits
        print(f"| {name} | {phase} | {own.hits + own.misses} | {' | '.join(f'{value:.2f}' for value in figures)} |")


def show_detection(records, models, folds, random):
    streams = [
        [record.faded(level, [records[i] for i in np.flatnonzero(folds == fold)], random) for level in LEVELS.values()]
        for record, fold in zip(records, folds, strict=True)
    ]
    tried = np.array([[trigger_counts(s, record) for s in own] for record, own in zip(records, streams, strict=True)])
    results = {"STA/LTA": np.zeros((len(records), len(LEVELS), 3))}
    for unseen in (folds == fold for fold in range(FOLDS)):
        results["STA/LTA"][unseen] = tried[unseen][:, :, f1(tried[~unseen]).mean(axis=0).argmax()]
    for name in THRESHOLDS:
        results[name] = np.array(
            [
                [counts(seismic.detect(stream, models[fold], sensitive=name == "sensitive"), record) for stream in own]
                for record, own, fold in zip(records, streams, folds, strict=True)
            ]
        )
    stations = np.unique([record.station for record in records], return_inverse=True)[1]
    drawn = random.integers(stations.max() + 1, size=(1000, stations.max() + 1))
    draws = [np.concatenate([np.flatnonzero(stations == station) for station in own]) for own in drawn]
    recalls = " | ".join(f"Recall, {name}" for name in SETS)
    print(f"\n| Event F1 | {' | '.join(LEVELS)} | Mean | 95% interval | {recalls} |\n|{'---|' * (len(LEVELS) + 5)}")
    for name, found in results.items():
        low, high = np.percentile([f1(found[draw]).mean() for draw in draws], [2.5, 97.5])
        figures = " | ".join(f"{value:.2f}" for value in [*f1(found), f1(found).mean()])
        recalls = " | ".join(f"{found[[r.set == own for r in records], 0, 0].mean():.2f}" for own in SETS)
        print(f"| {name} | {figures} | {low:.2f}-{high:.2f} | {recalls} |")


def numbered(stream):
    """With its channels named 1, 2 and 3, of which the vertical is the last."""
    stream = stream.copy().sort(["channel"])
    for number, trace in enumerate(stream if len(stream) == 3 else [], 1):
        trace.stats.channel = f"{trace.stats.channel[:-1]}{number}"
    return stream


def s_waves_among(detections, picks):
    as_s = [(own.network, own.station, "S", own.time) for own in detections]
    hits = seismic.score(as_s, picks, window_s=0.5).by_phase["S"].hits
    return f"{hits} of {len(detections)} detections are within 0.5 s of an S pick"


def main(folder):
    random = np.random.default_rng(0)
    picks = {name: seismic.read_picks(folder / name / "picks.csv") for name in (*TRAINING_SETS, *FOREIGN_SETS)}
    streams = {name: list(map(obspy.read, sorted(folder.glob(f"{name}/*.mseed")))) for name in TRAINING_SETS}
    every = [stream for own in streams.values() for stream in own]
    fold_of = {name: place % FOLDS for place, name in enumerate(sorted({own[0].stats.station for own in every}))}
    known = [pick for name in TRAINING_SETS for pick in picks[name]]
    models = [
        seismic.train([stream for stream in every if fold_of[stream[0].stats.station] != fold], known)
        for fold in range(FOLDS)
    ]

    def held_out(find, some):
        return [row for stream in some for row in find(stream, models[fold_of[stream[0].stats.station]])]

    print("| Records | Phase | Picks | F1 | Precision | Recall | Hits within 0.1 s |\n|---|---|---|---|---|---|---|")
    for name in TRAINING_SETS[1:]:
        show_picking(name, held_out(seismic.pick, streams[name]), picks[name])
    for name in FOREIGN_SETS:
        show_picking(name, seismic.pick(folder / name), picks[name])
    show_picking(f"{SETS[1]}, numbered", held_out(seismic.pick, map(numbered, streams[SETS[1]])), picks[SETS[1]])
    records = [Record(path, picks[name]) for name in SETS for path in sorted(folder.glob(f"{name}/*.mseed"))]
    folds = np.array([fold_of[record.station] for record in records])
    unseen = [(record, models[fold]) for record, fold in zip(records, folds, strict=True) if record.set == SETS[1]]
    show_detection(records, models, folds, random)
    print()
    for seconds in (10, 20):
        found = sum(
            any(abs(own.time - record.p - seconds) < 1 for own in seismic.detect(record.doubled(seconds), model))
            for record, model in unseen
        )
        print(f"A copy {seconds} s later is detected in {found} of {len(unseen)} records")
    print(f"Ridgecrest: {s_waves_among(held_out(seismic.detect, streams['ridgecrest']), picks['ridgecrest'])}")
    found = seismic.detect(folder / "china")
    rows = [
        sum(own.station == p.station and p.time - 1 < own.time < s.time + 3 for own in found)
        for p, s in zip(picks["china"][::2], picks["china"][1::2], strict=True)
        if s.time - p.time > 3
    ]
    print(f"China: {sum(count > 1 for count in rows)} of {len(rows)} earthquakes with a late S give two detections")
    for name in THRESHOLDS:
        found = seismic.detect(folder / "iceland", sensitive=name == "sensitive")
        print(f"Iceland, {name}: {s_waves_among(found, picks['iceland'])}")
        scan = seismic.scan(folder / "continuous", sensitive=name == "sensitive")
        print(f"Continuous records, {name}: {len(scan.detections) / scan.hours:.1f} detections an hour")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
