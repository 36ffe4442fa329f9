"""One dict's features in plain Python, for `learn_one`: a table of one row would take fifty times as long."""

from rosenblatt.core.arrays import Floats
from rosenblatt.preprocessing.encoder import NewValues, Record
from rosenblatt.preprocessing.encoding import Encoding
from rosenblatt.preprocessing.growing import Arrivals
from rosenblatt.preprocessing.holders import holders_of_record


class OneRow:
    """Encodes one record at a time. It takes only what is plainly right, and declines the rest."""

    def __init__(self, encoding: Encoding, arrivals: Arrivals) -> None:
        self._arrivals = arrivals
        self._width = encoding.width
        self._encoding = encoding
        self._empty_columns = encoding.empty_columns
        self._has_markers = any(kind.missing for kind in encoding.types.values())
        self._steps = [
            (encoder.column, encoder.encode_one, start)
            for encoder, start in zip(encoding.encoders, encoding.starts(), strict=True)
        ]

    def write(self, x: Record, row: Floats, *, learning: bool) -> bool:
        """Fill in `row`, and say whether that worked. In `learning`, it declines a row that should add features."""
        if self._has_markers:  # Only a table's reader knows that -999, say, stands for an empty cell.
            return False
        row.fill(0)
        new_values: NewValues = []
        for column, encode, start in self._steps:
            if not (column in x and encode(x, row, start, new_values)):
                return False
        if self._empty_columns and any(x.get(name) is not None for name in self._empty_columns):
            return False
        if not learning:
            return True
        holders = {}
        if new_values:
            holders = {column: holders_of_record(self._encoding, x, column) for column in dict(new_values)}
        return self._arrivals.record_row(new_values, holders, self._width)
