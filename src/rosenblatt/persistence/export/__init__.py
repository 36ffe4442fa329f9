"""Fitted models for PyTorch, for ONNX runtimes and for databases."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from rosenblatt.core.errors import SettingError
from rosenblatt.core.extras import require
from rosenblatt.core.wording import counted, listed, option, quoted
from rosenblatt.models.base import Model


def to_torch(model: Model) -> Any:
    """A `torch.nn.Module` that gives the model's scores. A `LinearNeuron`'s `predict` gives its predictions.

    It takes numbers: for a raw table, `model.encode(table)`.

    Parameters
    ----------
    model
        A fitted estimator other than a `KernelPerceptron`.

    Returns
    -------
    torch.nn.Module
        Its weights are a float64 `nn.Linear` called `linear`. Association units stand before that, as the fixed
        module `units`, and curves as `curves`.
        A classifier's `predict` gives places in `classes`, and a `LogisticNeuron`'s `predict_proba`
        the probabilities.

    Examples
    --------
    >>> import rosenblatt as rb
    >>> model = rb.LinearNeuron().fit([[1], [2], [3]], [10, 20, 30])
    >>> rb.to_torch(model).linear  # doctest: +SKIP
    Linear(in_features=1, out_features=1, bias=True)
    """
    require("torch")
    from rosenblatt.persistence.export.torch_neuron import TorchNeuron

    _check(model)
    classes = model.classes_.tolist() if model.classifies else None
    return TorchNeuron(
        model.parameters(),
        classes,
        model.tie_rule(),
        model.score_threshold(),
        model.units_,
        model.inverse_link,
        model.curves_,
    )


def to_onnx(model: Model, dtype: DTypeLike = np.float64, *, encoded: bool = False) -> Any:
    """An ONNX model that gives `prediction`, and a classifier's `score` and `probabilities` if it has them.

    A model of plain numbers takes one matrix, `X`. Any other takes each raw column under its own name.

    Parameters
    ----------
    model
        A fitted estimator other than a `KernelPerceptron`.
    dtype
        The type of the input's numbers: float32 or float64. The sums are always in float64.
    encoded
        Take `model.encode(table)` as `X`, in place of the raw columns. A model with free text or dates needs this.

    Returns
    -------
    onnx.ModelProto
        The graph, which `onnx.save` writes to a file.

    Examples
    --------
    >>> import rosenblatt as rb
    >>> model = rb.LogisticNeuron().fit([[1], [2], [3], [4]], ["no", "yes", "no", "yes"])
    >>> [output.name for output in rb.to_onnx(model).graph.output]
    ['prediction', 'score', 'probabilities']
    """
    require("onnx")
    from rosenblatt.persistence.export.onnx_model import onnx_model

    _check(model)
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise SettingError(f"dtype must be float32 or float64, not {dtype!r}.")
    return onnx_model(model, np.dtype(dtype), encoded=encoded)


def to_sql(model: Model, table: str | Sequence[str] = "rows", *, keep: str | Sequence[str] = ()) -> str:
    """One query that scores a table's raw rows, in SQLite, DuckDB or PostgreSQL.

    It gives `prediction`, `score`, and `probability_` and the label for each class if the model has probabilities.
    More than two classes have a `score_` each.

    Parameters
    ----------
    model
        A fitted estimator with no association units, kernel, free text or dates, whose numbers were plain or
        percentages.
    table
        The name of the table or view, or its schema's name and its own, such as `("loans", "applications")`.
        Its columns have the names that they had in training. An array's are `x0`, `x1` and so on.
    keep
        Columns to give beside the outputs, such as the rows' key.

    Returns
    -------
    str
        The query, with no semicolon, so that it can stand inside another.

    Examples
    --------
    >>> import sqlite3
    >>> import rosenblatt as rb
    >>> model = rb.LinearNeuron().fit([{"size": 1}, {"size": 2}], [10, 20])
    >>> database = sqlite3.connect(":memory:")
    >>> _ = database.execute("CREATE TABLE flats AS SELECT 3 AS size")
    >>> round(database.execute(rb.to_sql(model, "flats")).fetchone()[0], 9)
    30.0
    >>> database.close()
    """
    from rosenblatt.persistence.export.sql_model import sql_query

    _check(model)
    if model.units_ is not None:
        raise SettingError(f"Association units cannot be written in SQL. Train again without {option('units')}.")
    if not table:
        raise SettingError(f"{option('table')} must name the table that the query reads.")
    return sql_query(model, _as_names("table", table), _as_names("keep", keep))


def _as_names(setting: str, value: Any) -> list[str]:
    names = list(value) if isinstance(value, list | tuple) else [value]
    if not all(isinstance(name, str) for name in names):
        raise SettingError(f"{option(setting)} takes a name or a list of names, not {value!r:.60}.")
    return names


def describe_inputs(exported: Any) -> str:
    """What the result of `to_onnx` must be fed."""
    properties = {entry.key: entry.value for entry in exported.metadata_props}
    sentence = _shape_of_inputs(exported.graph.input, properties)
    units = json.loads(properties.get("units", "{}"))
    measured = listed(f"{quoted(column)} in {quoted(unit)}" for column, unit in units.items())
    return f"{sentence} Give plain numbers for {measured}." if units else sentence


def _shape_of_inputs(inputs: Any, properties: dict[str, str]) -> str:
    if "columns" in properties:
        return f"It has an input for each column: {listed(quoted(each.name) for each in inputs)}."
    width = inputs[0].type.tensor_type.shape.dim[1].dim_value
    names = listed(map(quoted, json.loads(properties.get("features", "[]"))))
    size = counted(width, "column")
    return f"Its input X has {size}: {names}." if names else f"Its input X has {size}."


def _check(model: object) -> None:
    if not isinstance(model, Model):
        raise SettingError(f"Only Rosenblatt's estimators can be exported, not {type(model).__name__}.")
    model.check_usable()
    if not model.is_linear and model.units_ is None and model.curves_ is None:
        raise SettingError("This model's scores are no weighted sum of its features, so it cannot be exported.")
