"""A model's effects as tables to read."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.inspection.effects import note_on_intervals, ratio_name, ratios, term_effects
from rosenblatt.inspection.ranking import strongest_effects
from rosenblatt.inspection.term_effects import TermEffects
from rosenblatt.models.base import Model
from rosenblatt.workflow.report.content import MOST_CLASS_COLUMNS, MOST_ROWS, ReportTable, number, shortened

_PER_UNIT = ("line", "trend")


def effect_tables(
    model: Model, deviations: Floats, names: Sequence[str], classes: Sequence[str] | None, target: str
) -> list[ReportTable]:
    """A table of the strongest effects, or one for each class against the first. `names` are the features'."""
    terms = term_effects(model, deviations=deviations)
    if model.encoding_ is None:
        given = {f"x{place}": name for place, name in enumerate(names)}
        terms = [term.renamed(given) for term in terms]
    shaped = [term for term in terms if term.knots]
    tables = [_shape_table(shaped)] if shaped else []
    plain = [term for term in terms if not term.knots]
    return tables + _plain_tables(model, plain, classes, target) if plain else tables


def _shape_table(terms: Sequence[TermEffects]) -> ReportTable:
    """A line for each curve and pair, which says where it is lowest and highest. Only a picture shows the rest."""
    rows = []
    for term in sorted(terms, key=lambda term: -term.mean_size)[:MOST_ROWS]:
        effect = term.effect[np.ptp(term.effect, axis=1).argmax()]
        row = [term.name]
        for place in (effect.argmin(), effect.argmax()):
            row += [number(effect[place]), _written(term.values[place])]
        rows.append(row)
    notes = ["Each adds 0 to the average row's score.", shortened(len(terms), "curves and pairs", "strongest")]
    if len(terms[0].effect) > 1:
        notes.append("Each is for the class that it moves most against the first.")
    columns = ["term", "lowest effect", "is at", "highest effect", "is at"]
    return ReportTable("Curves and pairs", columns, rows, " ".join(filter(None, notes)))


def _written(knot: Any) -> str:
    if isinstance(knot, tuple):
        return " and ".join(map(_written, knot))
    return number(knot) if isinstance(knot, float) else str(knot)


def _plain_tables(
    model: Model, terms: Sequence[TermEffects], classes: Sequence[str] | None, target: str
) -> list[ReportTable]:
    shown = strongest_effects(terms, MOST_ROWS)
    notes = [shortened(sum(len(term.values) for term in terms), "effects", "strongest"), note_on_intervals(model)]
    if classes is None:
        titles = {0: f"Effects on the logarithm of {target}" if ratio_name(model) else f"Effects on {target}"}
    elif len(classes) == 2:
        titles = {0: f"Effects on the log-odds of {classes[1]}"}
    else:
        outputs = range(1, min(len(classes), MOST_CLASS_COLUMNS))
        titles = {output: f"Effects on the log-odds of {classes[output]} against {classes[0]}" for output in outputs}
        if len(classes) > MOST_CLASS_COLUMNS:
            notes.append(f"These are the first {MOST_CLASS_COLUMNS} of {len(classes):,} classes.")
    # Beside levels that are compared with each other, the bias would not add up to a score.
    has_bias = model.is_linear and all(term.reference is None for term in terms)
    tables = [_table(model, title, shown, output, has_bias=has_bias) for output, title in titles.items()]
    return [*tables[:-1], tables[-1]._replace(note=" ".join(filter(None, notes)))]


def _table(
    model: Model, title: str, shown: Sequence[tuple[TermEffects, int]], output: int, *, has_bias: bool
) -> ReportTable:
    """Only the columns that hold something."""
    rows = [_cells(term, place, output, ratio_name(model)) for term, place in shown]
    if has_bias:
        biases = model.parameters()[:, -1]
        rows.append({"term": "(bias)", "effect": number(biases[output] - biases[0] if output else biases[0])})
    order = ["term", "effect", "95% low", "95% high", ratio_name(model), "per std dev"]
    columns = [column for column in order if any(row.get(column, "n/a") != "n/a" for row in rows)]
    return ReportTable(title, columns, [[row.get(column, "") for column in columns] for row in rows])


def _cells(term: TermEffects, place: int, output: int, ratio: str) -> dict[str, str]:
    effect = term.effect[output, place]
    cells = {"term": term.labels[place], "effect": number(effect)}
    if ratio:
        cells[ratio] = number(float(ratios(effect)))
    if place == term.reference:
        return cells | {"term": f"{term.labels[place]} (reference)"}
    if term.kind in _PER_UNIT:
        cells["per std dev"] = number(effect * term.deviations[place])
    return cells | {"95% low": number(term.low[output, place]), "95% high": number(term.high[output, place])}
