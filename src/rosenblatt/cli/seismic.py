"""rosenblatt seismic"""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

from rosenblatt.cli import console
from rosenblatt.cli.options import LOCAL, Force, Paths, WorkerOptions
from rosenblatt.errors import DataError, SettingError
from rosenblatt.system.atomic import atomic_write
from rosenblatt.system.outputs import check_outputs
from rosenblatt.wording import counted

app = App(name="seismic", help="Find earthquakes in waveforms, with one neuron.")

MorePaths = Annotated[tuple[str, ...], Parameter(consume_multiple=True, show_default=False)]
_MOST_WEIGHTS_SHOWN = 10


@app.command(sort_key=0)
def features(
    *waveforms: Paths, out: Path, picks: Path | None = None, force: Force = False, jobs: int | None = None
) -> None:
    """Write a table with a row for each window, for train and explore.

    Parameters
    ----------
    waveforms
        Files, folders or quoted globs, in any format that ObsPy reads.
    out
        The CSV or Parquet file to write.
    picks
        CSV (network,station,phase,time) or QuakeML. Adds a label, and leaves out the codas.
    jobs
        Threads to use. By default, every core.
    """
    from rosenblatt.seismic.archive import Archive
    from rosenblatt.seismic.table import feature_batches
    from rosenblatt.tables.writing import write_batches

    archive = Archive.of(waveforms)
    check_outputs([(out, ["trace_id", "time", "sta_lta"])], [*archive.paths, *filter(None, [picks])], force=force)
    with console.compiling_announced():
        rows = write_batches(feature_batches(archive, picks, jobs, verbose=console.watched()), out)
    console.tell(*archive.notes, f"Wrote {counted(rows, 'window')} to {out}.")
    _fail_on(archive.problem_messages())


@app.command(sort_key=1)
def train(
    *waveforms: Paths,
    picks: Path,
    out: Path,
    noise: MorePaths = (),
    false_per_hour: float | None = None,
    force: Force = False,
    json: bool = False,
    jobs: int | None = None,
) -> None:
    """Train a detector on your own picks, and score it on stations that it has not seen.

    Parameters
    ----------
    waveforms
        Files, folders or quoted globs, in any format that ObsPy reads.
    picks
        CSV (network,station,phase,time) or QuakeML.
    out
        The model file to write.
    noise
        Waveforms that are known to hold no events.
    false_per_hour
        Set the default threshold so that the noise gives this many false alarms an hour.
    json
        Print one JSON object.
    jobs
        Threads to use. By default, every core.
    """
    from rosenblatt import seismic
    from rosenblatt.modelfile import save
    from rosenblatt.report.content import Table
    from rosenblatt.seismic.archive import Archive

    archive, quiet = Archive.of(waveforms), Archive.of(noise) if noise else None
    check_outputs([(out, "model")], [*archive.paths, *(quiet.paths if quiet else ()), picks], force=force)
    with console.compiling_announced():
        model = seismic.train(
            archive, picks, noise=quiet, false_per_hour=false_per_hour, n_jobs=jobs, verbose=console.watched()
        )
    save(model, out)
    run, settings = model.context_["training"], model.context_["seismic"]
    if json:
        console.show_json(settings | run)
    else:
        strongest = sorted(zip(model.feature_names_in_, model.coef_[0], strict=True), key=lambda entry: -abs(entry[1]))
        weights = [[name, f"{weight:.3f}"] for name, weight in strongest[:_MOST_WEIGHTS_SHOWN]]
        console.show(
            [
                f"Trained on {counted(run['events'], 'event')} at {counted(run['stations'], 'station')}, and "
                f"{run['noise_hours']:.2f} hours of noise. The default threshold is {settings['threshold']:.3f}, "
                f"and the sensitive one {settings['sensitive_threshold']:.3f}."
            ],
            [
                _score_table(
                    f"Scores, {run['basis']}",
                    "threshold, events",
                    run["scores"],
                    "The thresholds were chosen on these scores.",
                ),
                Table("The largest weights", ["feature", "weight"], weights),
            ],
            run["notes"],
        )
    console.tell(f"Wrote {out}.")


@app.command(sort_key=2)
def detect(
    *waveforms: Paths,
    out: Path | None = None,
    model: Path | None = None,
    sensitive: bool = False,
    threshold: float | None = None,
    min_stations: int = 1,
    coincidence: float = 8.0,
    plot: Path | None = None,
    force: Force = False,
    workers: WorkerOptions = LOCAL,
) -> None:
    """Scan waveforms for earthquakes.

    Parameters
    ----------
    waveforms
        Files, folders or quoted globs, in any format that ObsPy reads.
    out
        The file to write: QuakeML if it ends in .xml, and otherwise CSV. By default, standard output.
    model
        A model from seismic train. By default, the built-in one.
    sensitive
        Use the threshold that is best on weak events. It gives more false alarms.
    threshold
        Use this threshold.
    min_stations
        Keep only what this many stations saw together.
    coincidence
        The seconds within which onsets count as together.
    plot
        Draw the waveforms, scores and detections to this PNG, PDF or SVG file.
    """
    from rosenblatt import seismic
    from rosenblatt.plot.canvas import blank_figure
    from rosenblatt.seismic.archive import Archive
    from rosenblatt.seismic.detections import write_detections
    from rosenblatt.tables.writing import separator_for

    separator_for(out)
    if plot and plot.suffix.lower() not in (".png", ".pdf", ".svg", ".jpg"):
        raise SettingError(f"--plot takes a file name that ends in .png, .pdf or .svg, not {plot}.")
    archive = Archive.of(waveforms)
    quakeml = out and out.suffix.lower() in (".xml", ".qml", ".quakeml")
    outputs = [(out, "quakeml" if quakeml else ["station", "end", "score"]), (plot, "image")]
    check_outputs(outputs, [*archive.paths, *filter(None, [model])], force=force)
    with workers.client() as client, console.compiling_announced():
        found = seismic.scan(
            archive,
            model,
            sensitive=sensitive,
            threshold=threshold,
            min_stations=min_stations,
            coincidence_s=coincidence,
            outline=bool(plot),
            n_jobs=workers.jobs,
            client=client,
            verbose=console.watched(),
        )
    write_detections(found.detections, out, coincidence)
    if plot and found.outlines:
        with atomic_write(plot) as file:
            found.plot(blank_figure()).savefig(file, format=plot.suffix[1:].lower(), dpi=120)
    count = counted(len(found.detections), "detection")
    console.tell(*found.notes, f"{count} in {found.hours:,.2f} station-hours, at a threshold of {found.threshold:.3f}.")
    _fail_on(found.problems)


@app.command(sort_key=3)
def score(
    detections: Path,
    /,
    *scanned: Annotated[str, Parameter(show=False)],
    picks: Path,
    waveforms: MorePaths = (),
    json: bool = False,
) -> None:
    """Score detections against picks. A hit lies from 1 s before a P pick to 2 s after.

    Parameters
    ----------
    detections
        CSV or QuakeML, as detect writes them.
    picks
        CSV (network,station,phase,time) or QuakeML.
    waveforms
        The waveforms that were scanned, to count false alarms an hour.
    json
        Print one JSON object.
    """
    from rosenblatt import seismic

    result = seismic.score(detections, picks, (*scanned, *waveforms) or None)
    if json:
        console.show_json(result.as_json())
        return
    scores = {name: own.as_json() for name, own in {"all": result, **result.by_station}.items()}
    counts = counted(result.hits + result.misses, "P pick"), counted(result.false_alarms, "false alarm")
    verdict = f"Found {result.hits:,} of {counts[0]}, with {counts[1]}. Ignored {result.ignored:,} more in codas."
    console.show([verdict], [_score_table("Scores", "station", scores)])


def _score_table(title: str, key: str, scores: dict[str, dict[str, Any]], note: str = "") -> Any:
    from rosenblatt.report.content import Table

    forms = {"hits": ",", "misses": ",", "false_alarms": ",", "precision": ".3f", "recall": ".3f", "f1": ".3f"}
    forms |= {"false_per_hour": ".1f"} if any(own["hours"] for own in scores.values()) else {}
    rows = [
        [name, *("n/a" if own[k] is None or own[k] != own[k] else format(own[k], form) for k, form in forms.items())]
        for name, own in scores.items()
    ]
    return Table(title, [key, *(name.replace("_", " ").replace("f1", "F1") for name in forms)], rows, note)


def _fail_on(problems: list[str]) -> None:
    if problems:
        console.tell(*problems)
        raise DataError(f"{counted(len(problems), 'file')} could not be read in full. The rest were scanned.")
