"""The files of Stata, SPSS and SAS, which ReadStat reads."""

import io
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from rosenblatt.core.errors import DataError
from rosenblatt.core.extras import require
from rosenblatt.core.wording import listed, option, quoted
from rosenblatt.io.blocks import TypedSource
from rosenblatt.io.frame import Frame
from rosenblatt.io.numbers import UNKNOWN, Notation
from rosenblatt.io.options import Reading
from rosenblatt.io.spelling import spelt
from rosenblatt.io.streams import ByteStream

_NAMES = {"stata": "Stata", "spss": "SPSS", "sas": "SAS"}


class StatisticalSource(TypedSource):
    """A file that is read whole. Its declared missing values are empty, and its labelled values are categories.

    A subset of the rows may lack the values that have no label, so the `kinds` of a model's columns come first.
    """

    def __init__(self, stream: ByteStream, program: str, reading: Reading, kinds: Mapping[str, str]) -> None:
        require("readstat")
        self.label = stream.label
        self.notation = Notation(reading.decimal, bool(reading.decimal))
        cells, value_labels = _read(stream, program, reading.encoding)
        self.names = list(cells)
        self.notes = []
        self.nominal = []
        partly_labelled = []
        for name, labels in value_labels.items():
            column = [None if value != value else value for value in cells[name]]
            values = {value: None if spelt(value, None) in reading.missing else value for value in set(column)}
            kind = kinds.get(name)
            if kind not in ("number", "text") and _are_partly_labelled(values.values(), labels):
                kind = "number"
                partly_labelled.append(quoted(name))
            if kind == "number":
                gaps = {value: label for value, label in labels.items() if re.match(UNKNOWN, label)}
                meanings = {stored: gaps.get(value, value) for stored, value in values.items()}
            else:
                meanings = {stored: labels.get(value, spelt(value, None)) for stored, value in values.items()}
                self.nominal.append(name)
            cells[name] = list(map(meanings.__getitem__, column))
        if partly_labelled:
            self.notes.append(f"Read {listed(partly_labelled)} as numbers, since only some values have a label.")
        frame = Frame.of_values(cells)
        self.table = pa.table({name: frame[name].chunks for name in self.names})


def _are_partly_labelled(values: Iterable[Any], labels: Mapping[Any, str]) -> bool:
    """Whether these are numbers of which some have no label, as in a scale that names only its ends."""
    return any(isinstance(value, int | float) and value not in labels for value in values)


def _read(stream: ByteStream, program: str, encoding: str | None) -> tuple[dict[str, Any], dict[str, dict[Any, str]]]:
    """Each column's values, and the labels of those that have some."""
    import pyreadstat

    start = stream.start(256)
    options: dict[str, Any] = {"output_format": "dict", "encoding": encoding}
    is_catalogued = program == "sas" and not start.startswith(b"HEADER RECORD")
    read: Any = {"stata": pyreadstat.read_dta, "spss": pyreadstat.read_sav, "sas": pyreadstat.read_xport}[program]
    if is_catalogued:
        read = pyreadstat.read_sas7bdat
    elif program == "spss" and not start.startswith(b"$FL"):
        read = pyreadstat.read_por
        del options["encoding"]
    try:
        with stream.open() as file:
            content = io.BytesIO(file.read())
        cells, about = read(content, **options)
        labels = about.variable_value_labels
        if is_catalogued and (catalogue := _catalogue_beside(stream.path)):
            labels = _catalogued_labels(
                about.variable_to_label, pyreadstat.read_sas7bcat(str(catalogue))[1].value_labels
            )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError, ValueError) as error:
        advice = f" Name its encoding with {option('encoding')}." if re.search("encod|codec", str(error)) else ""
        raise DataError(f"{stream.label} cannot be read as a file of {_NAMES[program]}: {error}.{advice}") from None
    return cells, labels


def _catalogued_labels(formats: Mapping[str, str], catalogue: Mapping[str, Any]) -> dict[str, dict[Any, str]]:
    """The labels of each column whose format is in the catalogue."""
    by_name = {_format_name(form): labels for form, labels in catalogue.items()}
    return {column: by_name[name] for column, form in formats.items() if (name := _format_name(form)) in by_name}


def _format_name(form: str) -> str:
    """A column's format may add a width, as in sexf6., and its letter case does not count."""
    return form.upper().rstrip("0123456789.")


def _catalogue_beside(path: Path) -> Path | None:
    """SAS keeps the labels of values in a file of their own."""
    candidates = path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")
    return next((candidate for candidate in candidates if candidate.is_file()), None)
