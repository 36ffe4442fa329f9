"""rosenblatt seismic"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

from rosenblatt.cli import console
from rosenblatt.cli.options import LOCAL, Force, WorkerOptions
from rosenblatt.errors import DataError
from rosenblatt.wording import counted

app = App(name="seismic", help="Find earthquakes in waveforms, with one neuron.")

_WAVEFORMS = "Files, folders or quoted globs, in any format that ObsPy reads."
Waveforms = Annotated[str, Parameter(allow_leading_hyphen=False, required=True, help=_WAVEFORMS)]
Words = Annotated[tuple[str, ...], Parameter(consume_multiple=True, show_default=False, negative=())]
Picks = Annotated[Path, Parameter(help="CSV (network,station,phase,time) or QuakeML.")]
Json = Annotated[bool, Parameter(help="Print one JSON object.")]
Jobs = Annotated[int | None, Parameter(help="Threads to use. By default, every core.")]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Scanning:
    out: Path | None = None
    """The file to write: QuakeML if it ends in .xml, and otherwise CSV. By default, standard output."""
    model: Path | None = None
    """A model from seismic train. By default, the built-in one."""
    sensitive: bool = False
    """Find weaker events, at the price of more false alarms."""
    threshold: float | None = None
    """Use this threshold, and not the model's own."""
    plot: Path | None = None
    """Draw the waveforms, scores and arrivals to this PNG, PDF or SVG file."""
    start: str | None = None
    """Scan from this UTC time on, such as 2010-05-27T16:00."""
    end: str | None = None
    """Scan up to this UTC time."""
    stations: Words = ()
    """Scan only these stations, such as UH1,UH2 or 'BW.UH*'."""
    channels: Words = ()
    """Scan only these channels, such as 'HH?'."""
    resume: bool = True
    """Go on where an interrupted scan with the same --out stopped."""
    force: Force = False


_PLAIN = Scanning()


@app.command(sort_key=0)
def detect(
    *waveforms: Waveforms,
    scanning: Scanning = _PLAIN,
    min_stations: Annotated[int, Parameter(help="Keep only what this many stations saw together.")] = 1,
    coincidence: Annotated[float, Parameter(help="The seconds within which onsets count as together.")] = 8.0,
    workers: WorkerOptions = LOCAL,
) -> None:
    """Write a row for each earthquake at each station."""
    _scan("detection", waveforms, scanning, workers, min_stations=min_stations, coincidence_s=coincidence)


@app.command(sort_key=1)
def pick(*waveforms: Waveforms, scanning: Scanning = _PLAIN, workers: WorkerOptions = LOCAL) -> None:
    """Write every P and S arrival, with its time, score, amplitude and signal-to-noise ratio."""
    _scan("arrival", waveforms, scanning, workers)


@app.command(sort_key=2)
def train(
    *waveforms: Waveforms,
    picks: Picks,
    out: Annotated[Path, Parameter(help="The model file to write.")],
    noise: Annotated[Words, Parameter(help="Waveforms that are known to hold no events.")] = (),
    false_per_hour: Annotated[float | None, Parameter(help="Set the threshold for this many alarms an hour.")] = None,
    json: Json = False,
    force: Force = False,
    jobs: Jobs = None,
) -> None:
    """Train a detector on your own picks, and score it on stations that it has not seen."""
    from rosenblatt.seismic.jobs import train_to_file
    from rosenblatt.seismic.summary import training_summary

    with console.compiling_announced():
        options = {"false_per_hour": false_per_hour, "n_jobs": jobs, "verbose": console.watched()}
        model = train_to_file(waveforms, picks, noise, out, force=force, **options)
    if json:
        console.show_json(model.context_["seismic"] | model.context_["training"])
    else:
        console.show(*training_summary(model))
    console.tell(f"Wrote {out}.")


@app.command(sort_key=3)
def score(
    detections: Annotated[Path, Parameter(help="CSV or QuakeML, as detect or pick writes them.")],
    /,
    *scanned: Annotated[str, Parameter(show=False)],
    picks: Picks,
    waveforms: Annotated[Words, Parameter(help="The waveforms that were scanned, to count alarms an hour.")] = (),
    window: Annotated[float | None, Parameter(help="The most seconds between a hit and its pick.")] = None,
    json: Json = False,
) -> None:
    """Match to picks one to one, by phase. By default a hit lies from 1 s before its pick to 2 s after."""
    from rosenblatt import seismic
    from rosenblatt.seismic.summary import score_summary
    from rosenblatt.system.outputs import check_outputs

    check_outputs([], [detections, picks])
    result = seismic.score(detections, picks, (*scanned, *waveforms) or None, window_s=window)
    if json:
        console.show_json(result.as_json())
    else:
        console.show(*score_summary(result))


@app.command(sort_key=4)
def features(
    *waveforms: Waveforms,
    out: Annotated[Path, Parameter(help="The CSV or Parquet file to write.")],
    picks: Annotated[Path | None, Parameter(help="CSV or QuakeML. Adds a label, and leaves out the codas.")] = None,
    force: Force = False,
    jobs: Jobs = None,
) -> None:
    """Write a table with a row for each window, for train and explore."""
    from rosenblatt.seismic.jobs import features_to_file

    with console.compiling_announced():
        _finish(*features_to_file(waveforms, picks, out, force=force, n_jobs=jobs, verbose=console.watched()))


def _scan(row: str, waveforms: tuple[str, ...], scanning: Scanning, workers: WorkerOptions, **options: Any) -> None:
    from rosenblatt.seismic.jobs import scan_to_file

    with workers.client() as client, console.compiling_announced():
        options |= {"n_jobs": workers.jobs, "client": client, "verbose": console.watched()}
        _finish(*scan_to_file(row, waveforms, **vars(scanning), **options))


def _finish(messages: list[str], problems: list[str]) -> None:
    console.tell(*messages, *problems)
    if problems:
        raise DataError(f"{counted(len(problems), 'file')} could not be read in full. The rest were scanned.")
