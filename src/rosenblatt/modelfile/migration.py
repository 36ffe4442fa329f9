"""Older versions of the model file, brought up to the present one."""

import msgspec

from rosenblatt.features import Encoding
from rosenblatt.features.categories import Categories
from rosenblatt.features.frames import names_of
from rosenblatt.features.numbers import Numbers
from rosenblatt.features.vocabulary import Vocabulary
from rosenblatt.modelfile.schema import File
from rosenblatt.modelfile.values import finite, plain
from rosenblatt.tables.cells import ColumnType


class _Feature(msgspec.Struct):
    column: str
    categories: list[str] | None = None
    flag: bool = False


class _Table(msgspec.Struct):
    features: list[_Feature] = []


def from_version_1(file: File) -> File:
    """Version 1 had no encoding, but `train` noted each column's categories in the context.

    In Python such a model took its features already encoded. They stay its `columns`, so it takes both forms.
    """
    width, encoding = len(file.weights[0]) if file.weights else 0, None
    if file.features is not None:
        noted = msgspec.convert(file.context.get("table", {}), _Table).features
        # An empty cell was an error. It is now filled with the training mean, where the state has that.
        means = finite(file.state.get("mean", file.state.get("shift", []))).ravel()
        fills = means.tolist() if len(means) >= width else [0.0] * width
        encoders, start = list[Numbers | Categories](), 0
        for feature in noted or map(_Feature, names_of(file.features)):
            if feature.categories is not None:
                encoders.append(Categories(feature.column, ColumnType("text"), Vocabulary(feature.categories)))
            elif start < width:
                kind = ColumnType("boolean") if feature.flag else ColumnType("number")
                encoders.append(Numbers(feature.column, kind, fills[start]))
            start += len(feature.categories or [feature.column])
        encoding = plain(Encoding(tuple(encoder.column for encoder in encoders), tuple(encoders)))
    return msgspec.structs.replace(file, version=2, columns=file.features, n_columns=width, encoding=encoding)


MIGRATIONS = {1: from_version_1}
"""For each old version, the step to the next."""
