"""A frame's columns of plain numbers, matched by name."""

from typing import Any, NamedTuple

from rosenblatt.errors import DataError
from rosenblatt.wording import listed


class Encoding(NamedTuple):
    columns: list[Any]

    def names(self) -> list[str]:
        return [str(column) for column in self.columns]

    def transform(self, X: Any) -> Any:
        given = _columns(X)
        if given is None or given == self.columns:
            return X
        if missing := [column for column in self.columns if column not in given]:
            raise DataError(f"X lacks columns that the model was fitted on: {listed(map(repr, missing))}.")
        return X[self.columns]


def learn_encoding(X: Any) -> Encoding | None:
    columns = _columns(X)
    return None if columns is None else Encoding(columns)


def _columns(X: Any) -> list[Any] | None:
    columns = getattr(X, "columns", None)
    return None if columns is None else columns.tolist() if hasattr(columns, "tolist") else list(columns)
