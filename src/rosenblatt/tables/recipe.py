"""How a table's columns become features. The model file keeps it, so that `predict` does the same."""

import re
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.errors import DataError, ModelFileError
from rosenblatt.tables.header import name_key
from rosenblatt.tables.survey import MOST_CATEGORIES, Facts
from rosenblatt.tables.words import EMPTY, NUMBER, OTHER_MARK, TEXT, TWO_WAYS, UNCLEAR, Words
from rosenblatt.wording import counted, quoted

FEW_CATEGORIES = 64
BLANK, UNSEEN = -1, -2

_ROW_INDEX = re.compile(r"unnamed: \d+(\.\d+)?|__index_level_\d+__|\.\.\.1")
_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?(id|uid)|id[\W_].*)|.*[a-z]I[dD]")
_IDENTIFIER_IF_DISTINCT = re.compile(
    r"index|idx|level_0|#|key|n[or]\.?|(row|record|serial|sample|case|obs)[\W_]?(n[or]|num|number|names?)?\.?"
)
_TRUTH = {"false": 0, "true": 1}


class Feature(msgspec.Struct, frozen=True, omit_defaults=True):
    """A column of numbers; or of `categories`, which get a feature each; or a `flag` that is true or false."""

    column: str
    categories: tuple[str, ...] | None = None
    flag: bool = False

    @property
    def is_text(self) -> bool:
        return self.flag or self.categories is not None

    def names(self) -> list[str]:
        return [self.column] if self.categories is None else [f"{self.column}={c}" for c in self.categories]

    def codes(self, words: Words) -> Array:
        """Each cell's place among the categories, or BLANK or UNSEEN."""
        if self.flag:
            texts = words.texts.to_pylist()
            places = {text: _TRUTH[text.lower()] for text in texts if text.lower() in _TRUTH} | {"0": 0, "1": 1}
        else:
            places = {text: place for place, text in enumerate(self.categories or ())}
        return words.recoded(places | {"": BLANK}, UNSEEN)


class Recipe(msgspec.Struct, frozen=True, omit_defaults=True):
    """A LIBSVM file has no `features`, but a `first_index`."""

    target: str | None = None
    features: tuple[Feature, ...] = ()
    first_index: int | None = None

    @classmethod
    def of(cls, model: Any) -> "Recipe":
        """The recipe in a model's context or, for one saved from Python, its columns as plain numbers."""
        plain = {"features": [{"column": name} for name in getattr(model, "feature_names_in_", ())]}
        try:
            recipe = msgspec.convert(model.context_.get("table", plain), cls)
        except msgspec.ValidationError as error:
            raise ModelFileError(f"The model file's account of its table is damaged: {error}.") from None
        if recipe.features and len(recipe.names()) != model.n_features_in_:
            raise ModelFileError("The model file's columns do not match its weights.")
        return recipe

    def names(self) -> list[str]:
        return [name for feature in self.features for name in feature.names()]

    def fill(self, cells: Sequence[Floats | Words], X: Floats) -> None:
        """Write each feature's cells into `X`. A cell that gives no value leaves NaN, and an unseen category 0."""
        start = 0
        for feature, found in zip(self.features, cells, strict=True):
            width = len(feature.categories or (None,))
            if not isinstance(found, Words):  # Numbers, or the NaN of a piece in which the column is empty.
                X[:, start : start + width] = found[:, np.newaxis]
            elif feature.flag:
                codes = feature.codes(found)
                X[:, start] = np.where(codes < 0, np.nan, codes)
            else:
                codes = feature.codes(found)
                X[:, start : start + width] = codes[:, np.newaxis] == np.arange(width)
                X[codes == BLANK, start] = np.nan
            start += width


def may_identify(name: str) -> bool:
    """Whether the name suggests a row's number or identifier. Values alone cannot: 1, 2, 3 may be a dose."""
    key = name_key(name)
    return bool(_IDENTIFIER.fullmatch(name) or _IDENTIFIER_IF_DISTINCT.fullmatch(key))


def choose_feature(name: str, facts: Facts, mark: str, *, asked_for: bool) -> Feature | str:
    """The column's feature, or the reason to leave it out. A column that was asked for gives an error instead."""
    if not asked_for:
        if _ROW_INDEX.fullmatch(name_key(name)):
            return "a saved row index"
        counting = may_identify(name) and facts.counts[NUMBER] and facts.distinct
        if facts.whole and (counting or _IDENTIFIER.fullmatch(name)):
            return "an identifier"
    if facts.counts[NUMBER] or facts.counts[UNCLEAR]:
        check_numbers(name, facts, mark, "leave the column out with --ignore")
        return Feature(name)
    texts = sorted(facts.texts or (), key=lambda text: (text.casefold(), text))[1 if facts.counts[EMPTY] else 0 :]
    few = len(texts) <= min(FEW_CATEGORIES, max(facts.counts[TEXT] // 2, min(5, facts.counts[TEXT] - 1)))
    if not facts.counts[TEXT]:
        reason = "empty"
    elif texts and all(text.lower() in _TRUTH for text in texts):
        return Feature(name, flag=True)
    elif facts.dates:
        reason = "dates or times"
    elif texts and (few or asked_for):
        return Feature(name, tuple(texts))
    else:
        many = counted(len(texts), "distinct value") if texts else f"over {MOST_CATEGORIES:,} distinct values"
        reason = f"identifiers or free text, with {many}"
    if asked_for:
        raise DataError(f"The column {quoted(name)} cannot be a feature: it is {reason}. Take it out of --features.")
    return reason


def check_numbers(name: str, facts: Facts, mark: str, last_resort: str) -> None:
    """Raise, naming a cell, unless every cell of the column is a number or empty."""
    column = f"column {quoted(name)}"
    if facts.counts[TEXT] > facts.counts[NUMBER] + facts.counts[UNCLEAR] > 0:
        number, text = facts.first.get(NUMBER) or facts.first[UNCLEAR], facts.first[TEXT]
        raise DataError(
            f"{number.place}, {column}: the number {quoted(number.text)} stands among text such as "
            f"{quoted(text.text)} ({text.place}). Make the column all numbers or all text, or {last_resort}."
        )
    if facts.counts[TEXT]:
        cell, others = facts.first[TEXT], facts.counts[TEXT] - 1
        raise DataError(
            f"{cell.place}, {column}: {quoted(cell.text)} is not a number"
            f"{f', nor are {others:,} more of its cells' * bool(others)}. Mend it, or {last_resort}. "
            f"If it marks a missing value, pass --missing {quoted(cell.text)} --drop-missing."
        )
    if facts.counts[UNCLEAR]:
        cell = facts.first[UNCLEAR]
        raise DataError(f"{cell.place}, {column}: {why_unclear(cell.text, mark)}")


def why_unclear(text: str, mark: str) -> str:
    """What is wrong with a cell that is nearly a number, and the cure."""
    if re.match(TWO_WAYS, text):
        return (
            f"{quoted(text)} is ambiguous: it can be read two ways, with decimals or with thousands. "
            "Name the file's decimal mark, with --decimal . or --decimal ,"
        )
    if re.fullmatch(r"[-+\d.,eE ]+", text) and OTHER_MARK[mark] in text:
        return f"{quoted(text)} does not go with the file's decimal mark, {mark!r}. Mend it, or pass --decimal."
    return f"{quoted(text)} is not a plain, finite number. Take out any unit or symbol, or pass --ignore."
