"""Older versions of the model file, brought up to the present one."""

from typing import Any

import msgspec
import numpy as np

from rosenblatt.io.cells import ColumnType
from rosenblatt.io.frame import names_of
from rosenblatt.kernels.columns import MOSTLY_FILLED
from rosenblatt.persistence.modelfile.schema import VERSION, File
from rosenblatt.persistence.modelfile.values import finite, plain
from rosenblatt.preprocessing import Encoding
from rosenblatt.preprocessing.categories import Categories
from rosenblatt.preprocessing.numbers import Numbers
from rosenblatt.preprocessing.vocabulary import Vocabulary

_BETWEEN_0_AND_1970 = 985


class _Feature(msgspec.Struct):
    """A column as version 1 noted it. A `flag` held true and false."""

    column: str
    categories: list[str] | None = None
    flag: bool = False


class _Table(msgspec.Struct):
    features: list[_Feature] = []


def migrated(file: File) -> File:
    """The file as the present version would hold it. Each step brings it up by one version."""
    if file.version == 1:
        file = from_version_1(file)
    if file.version == 2:
        file = from_version_2(file)
    if file.version != VERSION:
        raise ValueError(f"there is no format version {file.version}")
    return file


def from_version_1(file: File) -> File:
    """Version 1 had no encoding, but `train` noted each column's categories in the context.

    In Python such a model took its features already encoded. They stay its `columns`, so it takes both forms.
    """
    width = len(file.weights[0]) if file.weights else 0
    encoding = None
    if file.features is not None:
        encoding = plain(_encoding_from_1(file, file.features, width))
    return msgspec.structs.replace(
        file,
        version=2,
        columns=file.features,
        n_columns=width,
        encoding=encoding,
        state=_state_from_1(file.state, width),
    )


def from_version_2(file: File) -> File:
    """Version 2 took every time that had a zone to UTC, so that is the zone of its columns.

    Its commands counted yearly periods from 1970, where Python took the years themselves. A column's mean shows which.
    It also had another name for the inputs of association units.
    """
    for encoder in file.encoding["encoders"] if file.encoding else ():
        if encoder["type"]["kind"] == "date":
            encoder["type"]["zones"] = ["UTC"]
        if encoder["kind"] == "numbers" and "table" in file.context and encoder.get("fill", 0) < _BETWEEN_0_AND_1970:
            encoder["type"]["counts_periods"] = True
    units = file.fitted.get("units_")
    if isinstance(units, dict) and "wiring" in units:
        units["inputs"] = units.pop("wiring")
    return msgspec.structs.replace(file, version=3)


def _encoding_from_1(file: File, names: list[str], width: int) -> Encoding:
    """The encoding that gives version 1's `width` features, which have these `names`."""
    noted = msgspec.convert(file.context.get("table", {}), _Table).features
    # An empty cell was an error. It is now filled with the training mean, where the state has that.
    means = finite(file.state.get("mean", file.state.get("shift", []))).ravel()
    fills = means.tolist() if len(means) >= width else [0.0] * width
    encoders = list[Numbers | Categories]()
    start = 0
    for feature in noted or map(_Feature, names_of(names)):
        if feature.categories is not None:
            encoders.append(Categories(feature.column, ColumnType("text"), Vocabulary(feature.categories)))
        elif start < width:
            kind = ColumnType("boolean") if feature.flag else ColumnType("number")
            encoders.append(Numbers(feature.column, kind, fills[start]))
        start += len(feature.categories) if feature.categories else 1
    return Encoding(tuple(encoder.column for encoder in encoders), tuple(encoders))


def _state_from_1(state: dict[str, Any], width: int) -> dict[str, Any]:
    """Version 1 kept a stream's scaling. It becomes the moments that give that scaling."""
    if "running" not in state:
        return state
    unchanged = {
        name: state[name] for name in ("seed", "epoch", "rows_averaged", "running", "sums", "pocket") if name in state
    }
    n_rows = float(finite(state["rows_seen"]).item() or finite(state["rows_averaged"]).item() or 1)
    mean_square = finite(state["mean_square"]).item()
    if "shift" not in state and not mean_square:
        return unchanged | {"scaled": 0}
    weight = n_rows * (finite(state["mean_weight"]).item() or 1)
    counts = {"rows_seen": n_rows, "settled_rows": n_rows, "next_refresh": 1.25 * n_rows, "settled_weight": weight}
    return unchanged | counts | _moments_from_1(state, width, mean_square) | {"latest_weight": 0, "lag": 0}


def _moments_from_1(state: dict[str, Any], width: int, mean_square: float) -> dict[str, Any]:
    """Each feature's mean, variance and share of filled cells. `mean_square` is the rows' mean squared length."""
    mean = finite(state.get("shift", [0.0] * width))
    variance = finite(state.get("variance", [float(mean_square) / (width or 1)] * width))
    # Mostly empty columns were not centred, and their variance was their entries'. The rows' length shows how full.
    n_uncentred = int(np.count_nonzero((mean == 0) & (variance > 0)))
    share = float(mean_square - np.count_nonzero(mean)) / (n_uncentred or 1)
    spared = "shift" in state and 0 < share < MOSTLY_FILLED and n_uncentred > 0
    filled = np.where(spared & (mean == 0), share, 1.0)
    moments = {"mean": mean.tolist(), "variance": (variance * filled).tolist(), "filled": filled.tolist()}
    flags = {"scaled": int("shift" in state), "spare_rare": int(spared)}
    return moments | flags
