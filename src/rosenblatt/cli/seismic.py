"""The commands under `rosenblatt seismic`: detect, pick, train, score and features."""

from argparse import BooleanOptionalAction, Namespace
from functools import partial
from pathlib import Path
from typing import Any

from rosenblatt.cli import console
from rosenblatt.cli.options import FORCE, JOBS, JSON, WORKERS, client_for
from rosenblatt.cli.parsing import Command, command, option, values_of
from rosenblatt.core.errors import DataError
from rosenblatt.core.outputs import check_outputs
from rosenblatt.core.wording import counted

_words = partial(option, action="extend", nargs="+")

_WAVEFORMS = option("waveforms", str, "Files, folders or quoted globs, in any format that ObsPy reads.", nargs="+")
_PICKS_HELP = "CSV (network,station,phase,time) or QuakeML."
_SCANNING = [
    option("--out", Path, "The file to write: QuakeML if it ends in .xml, or else CSV. By default, standard output."),
    option("--model", Path, "A model from seismic train. By default, the built-in one."),
    option("--sensitive", bool, "Find weaker events, at the price of more false alarms."),
    option("--threshold", float, "Use this threshold, and not the model's own."),
    option("--scale", float, "Multiply the model's frequencies by this, and divide its times.", default=1.0),
    option("--plot", Path, "Draw the waveforms, scores and arrivals to this PNG, PDF or SVG file."),
    option("--start", str, "Scan from this UTC time on, such as 2010-05-27T16:00."),
    option("--end", str, "Scan up to this UTC time."),
    option("--stations", list, "Scan only these stations, such as UH1,UH2 or 'BW.UH*'."),
    option("--channels", list, "Scan only these channels, such as 'HH?'."),
    option(
        "--resume",
        bool,
        "Go on where an interrupted scan with the same --out stopped, as is the default.",
        action=BooleanOptionalAction,
        default=True,
    ),
    FORCE,
]


@command(
    _WAVEFORMS,
    *_SCANNING,
    option("--min-stations", int, "Keep only what this many stations saw together.", default=1),
    option("--coincidence", float, "The seconds within which onsets count as together. By default 8.", default=8.0),
    *WORKERS,
)
def detect(args: Namespace) -> None:
    """Write a row for each earthquake at each station."""
    _scan("detection", args, min_stations=args.min_stations, coincidence_s=args.coincidence)


@command(_WAVEFORMS, *_SCANNING, *WORKERS)
def pick(args: Namespace) -> None:
    """Write every P and S arrival, with its time, score, amplitude and signal-to-noise ratio."""
    _scan("arrival", args)


@command(
    _WAVEFORMS,
    option("--picks", Path, f"{_PICKS_HELP} It may be repeated.", required=True, action="append"),
    option("--out", Path, "The model file to write.", required=True),
    _words("--noise", list, "Waveforms that are known to hold no events."),
    option("--false-per-hour", float, "Set the threshold for this many alarms an hour."),
    JSON,
    FORCE,
    JOBS,
)
def train(args: Namespace) -> None:
    """Train a detector on your own picks, and score it on stations that it has not seen."""
    from rosenblatt.seismic.jobs import train_to_file
    from rosenblatt.seismic.summary import training_summary

    options = {"false_per_hour": args.false_per_hour, "n_jobs": args.jobs, "verbose": console.watched()}
    model = train_to_file(args.waveforms, args.picks, args.noise, args.out, force=args.force, **options)
    if args.json:
        console.show_json(model.context_["seismic"] | model.context_["training"])
    else:
        console.show(*training_summary(model))
    console.tell(f"Wrote {args.out}.")


@command(
    option("detections", Path, "CSV or QuakeML, as detect or pick writes them."),
    option("--picks", Path, _PICKS_HELP, required=True),
    _words("--waveforms", list, "The waveforms that were scanned, to count alarms an hour."),
    option("--window", float, "The most seconds between a hit and its pick."),
    JSON,
)
def score(args: Namespace) -> None:
    """Match to picks one to one, by phase. By default a hit lies from 1 s before its pick to 2 s after."""
    from rosenblatt import seismic
    from rosenblatt.seismic.summary import score_summary

    check_outputs([], [args.detections, args.picks])
    result = seismic.score(args.detections, args.picks, args.waveforms or None, window_s=args.window)
    if args.json:
        console.show_json(result.as_json())
    else:
        console.show(*score_summary(result))


@command(
    _WAVEFORMS,
    option("--out", Path, "The CSV or Parquet file to write.", required=True),
    option("--picks", Path, "CSV or QuakeML. Adds a label, and leaves out the codas."),
    FORCE,
    JOBS,
)
def features(args: Namespace) -> None:
    """Write a table with a row for each window, for train and explore."""
    from rosenblatt.seismic.jobs import features_to_file

    options = {"force": args.force, "n_jobs": args.jobs, "verbose": console.watched()}
    _finish(*features_to_file(args.waveforms, args.picks, args.out, **options))


FAMILY = Command(
    "seismic", "Find earthquakes in waveforms, with one neuron.", commands=[detect, pick, train, score, features]
)


def _scan(row: str, args: Namespace, **options: Any) -> None:
    from rosenblatt.seismic.jobs import scan_to_file

    with client_for(args) as client:
        options |= {"n_jobs": args.jobs, "client": client, "verbose": console.watched()}
        _finish(*scan_to_file(row, args.waveforms, **values_of(_SCANNING, args), **options))


def _finish(messages: list[str], problems: list[str]) -> None:
    console.tell(*messages, *problems)
    if problems:
        raise DataError(f"{counted(len(problems), 'file')} could not be read in full. The rest were scanned.")
