"""A model in SQL: the features, their weighted sum, and the choice of a class."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rosenblatt.core.errors import SettingError
from rosenblatt.core.wording import listed, option, quoted
from rosenblatt.io.cells import ColumnType
from rosenblatt.models.base import Model
from rosenblatt.persistence.export.sql_cells import unreadable_form
from rosenblatt.persistence.export.sql_features import weighted_terms
from rosenblatt.persistence.export.sql_query import Query, number, summed, text, where_highest
from rosenblatt.preprocessing.curves import with_curves
from rosenblatt.preprocessing.primitives import Filled, IsEmpty, Primitive


def sql_query(model: Model, table: Sequence[str], keep: Sequence[str]) -> str:
    """What `to_sql` returns, for arguments that it has checked."""
    query = Query(table, keep)
    parameters = model.parameters()
    primitives, types = _described(model)
    if model.curves_ is not None:
        primitives, parameters = with_curves(primitives, model.curves_, parameters)
    terms = weighted_terms(query, primitives, types, parameters[:, :-1])
    names = ["score"] if model.n_outputs == 1 else [f"score_{label}" for label in _class_names(model)]
    scores = []
    for name, bias, own_terms in zip(names, parameters[:, -1], terms, strict=True):
        scores.append(query.select(summed([f"CAST({number(bias)} AS DOUBLE PRECISION)", *own_terms]), name))
    query.end_step(
        "scores", "The model itself: the bias, plus a term for each column and each pair.", once=model.n_outputs > 1
    )
    outputs = {"prediction": _prediction(query, model, scores)} | dict(zip(names, scores, strict=True))
    if model.gives_probabilities:
        probabilities = model.inverse_link.in_sql(query, scores)
        outputs |= zip((f"probability_{label}" for label in _class_names(model)), probabilities, strict=True)
    if clashes := [name for name in keep if name.casefold() in map(str.casefold, outputs)]:
        raise SettingError(f"{option('keep')} cannot name {listed(map(quoted, clashes))}, which the query gives too.")
    return query.finished(outputs)


def _described(model: Model) -> tuple[list[Primitive], dict[str, ColumnType]]:
    """The features, and how to read the columns that they come from."""
    encoding = model.encoding_
    if encoding is None:  # An array has no gaps in training, so nothing was learned to fill one with.
        columns = model.weight_names()
        return [Filled(IsEmpty(column), np.nan) for column in columns], dict.fromkeys(columns, ColumnType("number"))
    refused = [f"{quoted(each.name)} ({each.noun})" for each in encoding.encoders if each.primitives() is None]
    if refused:
        raise SettingError(
            "SQL cannot express the way that free text and dates become numbers, "
            f"and this model has {listed(refused)}. "
            f"Train again with such columns in {option('ignore')}."
        )
    _check_forms(encoding.types)
    return [primitive for encoder in encoding.encoders for primitive in encoder.primitives() or ()], encoding.types


def _check_forms(types: dict[str, ColumnType]) -> None:
    refused = [f"{quoted(column)} ({form})" for column, each in types.items() if (form := unreadable_form(each))]
    if refused:
        raise SettingError(
            f"SQL reads only plain numbers and percentages, and this model has {listed(refused)}. Train again with "
            f"plain numbers there, such as rb.read_table gives, or with such columns in {option('ignore')}."
        )


def _prediction(query: Query, model: Model, scores: list[str]) -> str:
    if not model.classifies:
        return model.inverse_link.in_sql(query, scores)[0]
    labels = list(map(_label, model.classes_.tolist()))
    if model.n_outputs > 1:
        return f"CASE WHEN {scores[0]} IS NOT NULL THEN {where_highest(scores, labels)} END"
    comparison = ">=" if model.tie_rule() == "positive" else ">"
    fires = f"{scores[0]} {comparison} {number(model.score_threshold())}"
    return f"CASE WHEN {fires} THEN {labels[1]} WHEN NOT {fires} THEN {labels[0]} END"


def _class_names(model: Model) -> list[str]:
    """The labels as `predict` writes them in its headings."""
    return list(model.context_.get("table", {}).get("labels") or map(str, model.classes_.tolist()))


def _label(label: Any) -> str:
    """A class as a constant: a truth value, a number, or else text."""
    if isinstance(label, int):
        return str(label).upper()
    return number(label) if isinstance(label, float) else text(str(label))
