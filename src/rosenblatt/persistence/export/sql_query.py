"""A query that is written in steps, in the SQL that SQLite, DuckDB and PostgreSQL all read alike."""

import math
from collections.abc import Iterable, Sequence
from itertools import count

from rosenblatt.core.errors import SettingError
from rosenblatt.core.outputs import SQL_MARK
from rosenblatt.core.wording import quoted

_LARGEST = 1e308  # It stands for infinity, for which SQL has no constant.
_LONGEST_NAME = 48  # Bytes. PostgreSQL cuts a name at 63, and a number may be added to ours.
_MOST_COLUMNS = 1600  # Of a step, in PostgreSQL.
_LONGEST_SUM = 40  # A longer one is bracketed in groups, since a database limits an expression's depth.
_LEAST_EXPONENT = -700  # Where an exponential rounds to 0, PostgreSQL raises an error.


class Query:
    """A query under construction. Each step selects from the one before it, and hands on the columns to `keep`."""

    def __init__(self, table: Sequence[str], keep: Sequence[str]) -> None:
        self._source = ".".join(map(identifier, table)) + " AS raw"
        self._steps: list[str] = []
        self._taken = {_cut(name).casefold() for name in (*table, *keep)}
        self._keep = [identifier(name) for name in keep]
        self._selected = [raw(name) for name in keep]
        # With no key, only its place ties a result to its row, and DuckDB's threads would shuffle them.
        self._order = [] if keep else [self.select("ROW_NUMBER() OVER ()", "row number")]

    def select(self, expression: str, name: str) -> str:
        """Add a column to the present step, and give the name by which the next step knows it."""
        alias = self._free(name)
        self._selected.append(f"{expression} AS {alias}")
        return alias

    def hand_on(self, names: Iterable[str]) -> None:
        """Let the next step see these columns of the last."""
        self._selected += names

    def end_step(self, name: str, purpose: str, *, once: bool = False) -> None:
        """Begin the next step. With `once`, a database may not work this one out anew for each use of a column."""
        alias = self._free(name)
        self._steps.append(f"/* {purpose} */\n{alias} AS {'MATERIALIZED ' if once else ''}(\n{self._statement()}\n)")
        self._source = alias
        self._selected = [*self._keep, *self._order]

    def finished(self, outputs: dict[str, str]) -> str:
        """The text, which ends by selecting these expressions under these names."""
        named = [f"{expression} AS {identifier(name)}" for name, expression in outputs.items()]
        self._selected = [*self._keep, *named]
        order = "".join(f"ORDER BY {column}\n" for column in self._order)
        steps = ",\n".join(self._steps)
        return f"WITH /* {SQL_MARK} */\n{steps}\n{self._statement()}\n{order}"

    def exp(self, exponent: str) -> str:
        return f"CASE WHEN {exponent} < {_LEAST_EXPONENT} THEN 0 ELSE EXP({exponent}) END"

    def sigmoid(self, score: str) -> str:
        return f"CASE WHEN {score} < {_LEAST_EXPONENT} THEN 0 ELSE 1 / (1 + {self.exp(f'-({score})')}) END"

    def softmax(self, scores: list[str]) -> list[str]:
        """The probabilities, by way of two more steps. The top score is taken off, so that nothing overflows."""
        self.hand_on(scores)
        top = self.select(where_highest(scores, scores), "top score")
        self.end_step("ranked", "The top score is taken off below, so that nothing overflows.", once=True)
        self.hand_on(scores)
        odds = [self.select(self.exp(f"{score} - {top}"), f"odds {place + 1}") for place, score in enumerate(scores)]
        self.end_step("exponentials", "The odds of each class against the likeliest.", once=True)
        total = summed(odds, " ")
        return [f"{each} / ({total})" for each in odds]

    def _statement(self) -> str:
        if len(self._selected) > _MOST_COLUMNS:
            raise SettingError(f"This model needs more than the {_MOST_COLUMNS:,} columns that a query can have.")
        columns = ",\n  ".join(self._selected)
        return f"SELECT\n  {columns}\nFROM {self._source}"

    def _free(self, name: str) -> str:
        """Take this name or, if it is in use, one like it. SQLite and DuckDB ignore a name's case."""
        stem = _cut(name)
        names = (stem if attempt == 1 else f"{stem} {attempt}" for attempt in count(1))
        free = next(each for each in names if each.casefold() not in self._taken)
        self._taken.add(free.casefold())
        return identifier(free)


def raw(column: str) -> str:
    """A column of the user's table. Without the table's name, SQLite would take an unknown column for text."""
    return f"raw.{identifier(column)}"


def identifier(name: str) -> str:
    if not name:
        raise SettingError("SQL cannot name a column or a table whose name is empty.")
    return _between('"', name)


def text(value: str) -> str:
    return _between("'", value)


def number(value: float) -> str:
    """All the digits. Without an exponent, DuckDB would take them for a decimal, and might round or overflow."""
    if math.isnan(value):
        return "NULL"
    digits = repr(float(min(max(value, -_LARGEST), _LARGEST)))
    return digits if "e" in digits else digits.removesuffix(".0") + "e0"


def summed(terms: Sequence[str], space: str = "\n    ") -> str:
    """The sum, with the `space` before each sign."""
    if len(terms) > _LONGEST_SUM:
        groups = [terms[start : start + _LONGEST_SUM] for start in range(0, len(terms), _LONGEST_SUM)]
        return summed([f"({summed(group, space)})" for group in groups], space)
    signed = [f"- {term[1:]}" if term.startswith("-") else f"+ {term}" for term in terms[1:]]
    return space.join([terms[0], *signed])


def where_highest(scores: Sequence[str], answers: Sequence[str]) -> str:
    """The answer that goes with the first of the highest scores."""
    cases = []
    for place, score in enumerate(scores[:-1]):
        wins = " AND ".join(f"{score} >= {later}" for later in scores[place + 1 :])
        cases.append(f"\n    WHEN {wins} THEN {answers[place]}")
    return f"CASE{''.join(cases)}\n    ELSE {answers[-1]} END"


def _between(quote: str, content: str) -> str:
    if "\0" in content:
        raise SettingError(f"SQL cannot hold the zero byte in {quoted(content)}.")
    return quote + content.replace(quote, 2 * quote) + quote


def _cut(name: str) -> str:
    return name.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore")
