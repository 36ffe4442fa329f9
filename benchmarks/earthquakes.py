"""The detector's accuracy beside a tuned STA/LTA trigger, on stations that neither was tuned on.

    python -m benchmarks.earthquakes FOLDER

FOLDER has california/, with records and picks.csv, and continuous/.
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
LEVELS = {"clean": None, "10 dB": 10, "5 dB": 5, "0 dB": 0}
BANDS, SHORT_S, RATIOS = [(1, 10), (2, 15), (3, 30), (5, 40)], [0.3, 0.6, 1], [2.5, 3, 3.5, 4, 5, 6]
ABOVE_1_HZ = butter(4, 1, "highpass", fs=100, output="sos")


class Record:
    def __init__(self, path, picks):
        self.stream = obspy.read(path).sort(["channel"], reverse=True)
        stats = self.stream[0].stats
        self.station = stats.station
        self.picks = [p for p in picks if p.station == stats.station and stats.starttime < p.time < stats.endtime]
        self.onset = round((next(p for p in self.picks if p.is_p).time - stats.starttime) * 100)
        self.samples = np.array([trace.data for trace in self.stream], dtype=float)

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
        stream = self.stream.copy()
        for trace, samples in zip(stream, self.samples + noise, strict=True):
            trace.data = samples
        return stream


def counts(detections, record):
    found = seismic.score(detections, record.picks)
    return found.hits, found.misses, found.false_alarms


def trigger_counts(stream, record):
    """For every setting of the trigger."""
    vertical, results = stream[0], []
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


def main(folder):
    random, picks = np.random.default_rng(0), seismic.read_picks(folder / "california" / "picks.csv")
    records = [Record(path, picks) for path in sorted(folder.glob("california/*.mseed"))]
    stations = np.unique([record.station for record in records], return_inverse=True)[1]
    folds = stations % FOLDS
    streams = [
        [record.faded(level, [records[i] for i in np.flatnonzero(folds == fold)], random) for level in LEVELS.values()]
        for record, fold in zip(records, folds, strict=True)
    ]
    tried = np.array([[trigger_counts(s, record) for s in own] for record, own in zip(records, streams, strict=True)])
    results = {name: np.zeros((len(records), len(LEVELS), 3)) for name in ("STA/LTA", "sensitive", "default")}
    errors, repeats = [], 0
    for fold in range(FOLDS):
        unseen = folds == fold
        results["STA/LTA"][unseen] = tried[unseen][:, :, f1(tried[~unseen]).mean(axis=0).argmax()]
        model = seismic.train([records[i].stream for i in np.flatnonzero(~unseen)], picks)
        for place, level, name in product(np.flatnonzero(unseen), range(len(LEVELS)), ("sensitive", "default")):
            record = records[place]
            found = seismic.detect(streams[place][level], model, sensitive=name == "sensitive")
            results[name][place, level] = counts(found, record)
            if (level, name) == (0, "sensitive"):
                after = np.array([d.time - record.stream[0].stats.starttime for d in found]) - record.onset / 100
                errors += np.abs(after[(after >= -1) & (after <= 2)]).tolist()
                repeats += np.count_nonzero((after >= -1) & (after < 20)) > 1
    draws = [
        np.concatenate(
            [np.flatnonzero(stations == s) for s in random.integers(stations.max() + 1, size=stations.max() + 1)]
        )
        for _ in range(1000)
    ]
    print(f"| Event F1 | {' | '.join(LEVELS)} | Mean | 95% interval | Clean recall |\n|{'---|' * (len(LEVELS) + 4)}")
    for name, found in results.items():
        low, high = np.percentile([f1(found[draw]).mean() for draw in draws], [2.5, 97.5])
        figures = " | ".join(f"{value:.3f}" for value in [*f1(found), f1(found).mean()])
        print(f"| {name} | {figures} | {low:.2f}-{high:.2f} | {found[:, 0, 0].mean():.3f} |")
    gains = [f1(results["sensitive"][draw]).mean() - f1(results["STA/LTA"][draw]).mean() for draw in draws]
    print("\nLead over STA/LTA, 95% interval: {:.3f} to {:.3f}".format(*np.percentile(gains, [2.5, 97.5])))
    print("Onset error on clean records: median {:.2f} s, 90% within {:.2f} s".format(*np.percentile(errors, [50, 90])))
    print(f"Clean records with a second detection within 20 s of P: {repeats} of {len(records)}")
    for sensitive in (False, True):
        scan = seismic.scan(folder / "continuous", sensitive=sensitive)
        print(f"Continuous records, sensitive={sensitive}: {len(scan.detections) / scan.hours:.1f} an hour")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
