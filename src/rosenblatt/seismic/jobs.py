"""Whole jobs from files to files, as the commands run them. Outputs are checked before any work is done."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from rosenblatt.core.atomic import atomic_write, open_descriptor
from rosenblatt.core.errors import SettingError
from rosenblatt.core.outputs import PICTURE_MARK, TableKind, check_outputs
from rosenblatt.core.wording import counted, option
from rosenblatt.io.writing import separator_for, write_batches
from rosenblatt.persistence.modelfile import save
from rosenblatt.seismic.archive import Archive
from rosenblatt.seismic.detections import COINCIDENCE_S, Arrival, Detection
from rosenblatt.seismic.scanning import scan
from rosenblatt.seismic.selection import StationSelection
from rosenblatt.seismic.table import are_feature_names, feature_batches
from rosenblatt.seismic.training import train
from rosenblatt.seismic.writing import check_quakeml_codes, is_quakeml, write_found

# So that a later scan knows the picture for its own. Each format has its own place for that.
_MARKS: dict[str, dict[str, Any]] = {
    ".png": {"metadata": {"Software": PICTURE_MARK}},
    ".pdf": {"metadata": {"Creator": PICTURE_MARK}},
    ".svg": {"metadata": {"Creator": PICTURE_MARK}},
    ".jpg": {"pil_kwargs": {"comment": PICTURE_MARK}},
}


def scan_to_file(
    row: str,
    waveforms: Sequence[str],
    *,
    out: Path | None,
    model: Path | None,
    plot: Path | None,
    resume: bool,
    force: bool,
    **options: Any,
) -> tuple[list[str], list[str]]:
    """Write a `row` for each "detection" or "arrival". Give what the user should be told, and the problems."""
    separator_for(out)
    if plot and plot.suffix.lower() not in _MARKS:
        raise SettingError(f"{option('plot')} takes a file name that ends in .png, .pdf or .svg, not {plot}.")
    selection = StationSelection.of(*(options.pop(name) for name in StationSelection._fields))
    archive = Archive.of(waveforms, selection, options.pop("scale"))
    if is_quakeml(out):
        check_quakeml_codes(instrument[:4] for instrument in archive.entries)
    fields = Detection._fields if row == "detection" else Arrival._fields
    table = TableKind(f"a table of {row}s from a scan", lambda names: tuple(names) == fields)
    outputs = [(out, "quakeml" if is_quakeml(out) else table), (plot, "image")]
    check_outputs(outputs, [*archive.paths, *filter(None, [model])], force=force)
    journal = _journal_beside(out) if resume else None
    found = scan(archive, model, picking=row == "arrival", journal=journal, outline=bool(plot), **options)
    rows: Sequence[Any] = found.detections if row == "detection" else found.arrivals
    write_found(rows, fields, out, options.get("coincidence_s", COINCIDENCE_S))
    if journal:
        journal.unlink(missing_ok=True)
    if plot and found.outlines:
        from rosenblatt.plot.canvas import blank_figure

        with atomic_write(plot) as file:
            suffix = plot.suffix.lower()
            found.plot(blank_figure()).savefig(file, format=suffix[1:], dpi=120, **_MARKS[suffix])
    total = f"{counted(len(rows), row)} in {found.hours:,.2f} station-hours, at a threshold of {found.threshold:.3f}."
    return [*found.notes, total], found.problems


def _journal_beside(out: Path | None) -> Path | None:
    """Hidden, so that a scan of its folder passes it over. A device or a pipe has no folder of its own."""
    if out is None or open_descriptor(out) is not None or (out.exists() and not out.is_file()):
        return None
    return out.with_name(f".{out.name}.journal")


def train_to_file(
    waveforms: Sequence[str], picks: Sequence[Path], noise: Sequence[str], out: Path, *, force: bool, **options: Any
) -> Any:
    archive = Archive.of(waveforms)
    quiet = Archive.of(noise) if noise else None
    check_outputs([(out, "model")], [*archive.paths, *(quiet.paths if quiet else ()), *picks], force=force)
    model = train(archive, picks, noise=quiet, **options)
    save(model, out)
    return model


def features_to_file(
    waveforms: Sequence[str], picks: Path | None, out: Path, *, force: bool, n_jobs: int | None, verbose: bool
) -> tuple[list[str], list[str]]:
    """Give what the user should be told, and the problems."""
    archive = Archive.of(waveforms)
    table = TableKind("such a table of windows", partial(are_feature_names, labelled=picks is not None))
    check_outputs([(out, table)], [*archive.paths, *filter(None, [picks])], force=force)
    rows = write_batches(feature_batches(archive, picks, n_jobs, verbose=verbose), out)
    return [*archive.notes, f"Wrote {counted(rows, 'window')} to {out}."], archive.problem_messages()
