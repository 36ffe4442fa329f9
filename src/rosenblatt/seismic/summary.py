"""A detector's training and its scores, in sentences and tables."""

from typing import Any

import numpy as np

from rosenblatt.core.wording import counted
from rosenblatt.models.base import Model
from rosenblatt.seismic.model import Detector
from rosenblatt.seismic.phases import NOISE, PHASES, P, S
from rosenblatt.seismic.scoring import Score
from rosenblatt.workflow.report.content import ReportTable

_WEIGHTS_SHOWN = 8


def training_summary(model: Model) -> tuple[list[str], list[ReportTable], list[str]]:
    """A verdict, tables and notes."""
    run = model.context_["training"]
    detector = Detector.of(model)
    settings = detector.settings
    verdict = (
        f"Trained on {counted(run['events'], 'P pick')} and {counted(run['s_picks'], 'S pick')} at "
        f"{counted(run['stations'], 'station')}, and {run['noise_hours']:.2f} hours of noise. The default threshold is "
        f"{settings.threshold:.3f}, the sensitive one {settings.sensitive_threshold:.3f}, and the one for picking "
        f"{settings.pick_threshold:.3f}."
    )
    note = "A hit is within 0.5 s of its pick. The thresholds were chosen on these scores."
    tables = [_score_table(f"Scores, {run['basis']}", "threshold, events", run["scores"], note)]
    for one, other in [(P, NOISE), (S, P)][: len(model.classes_) - 1]:
        margins = detector.weights[one] - detector.weights[other]
        rows = [
            [model.feature_names_in_[i], f"{margins[i]:.3f}"] for i in np.argsort(-np.abs(margins))[:_WEIGHTS_SHOWN]
        ]
        tables.append(
            ReportTable(f"The largest weights for {PHASES[one]} over {PHASES[other]}", ["feature", "weight"], rows)
        )
    return [verdict], tables, run["notes"]


def score_summary(result: Score) -> tuple[list[str], list[ReportTable]]:
    """A verdict and a table."""
    verdict = [
        f"Found {part.hits:,} of {counted(part.hits + part.misses, f'{phase} pick')}, "
        f"with {counted(part.false_alarms, 'false alarm')}."
        for phase, part in result.by_phase.items()
    ]
    phases = {f"all {phase}": part for phase, part in result.by_phase.items() if len(result.by_phase) > 1}
    scores = {name: part.as_json() for name, part in {"all": result, **phases, **result.by_station}.items()}
    return [*result.notes, *verdict], [_score_table("Scores", "station", scores)]


def _score_table(title: str, key: str, scores: dict[str, dict[str, Any]], note: str = "") -> ReportTable:
    forms = {"hits": ",", "misses": ",", "false_alarms": ",", "precision": ".3f", "recall": ".3f", "f1": ".3f"}
    if any(figures["hours"] for figures in scores.values()):
        forms["false_per_hour"] = ".1f"
    rows = [
        [name, *("n/a" if figures[figure] is None else format(figures[figure], form) for figure, form in forms.items())]
        for name, figures in scores.items()
    ]
    return ReportTable(title, [key, *(name.replace("_", " ").replace("f1", "F1") for name in forms)], rows, note)
