"""How training went, in words."""

from typing import Any

from rosenblatt.core.wording import counted, listed, named, option
from rosenblatt.diagnostics.boundary import Separability
from rosenblatt.model_selection.threshold import sought_class
from rosenblatt.workflow.report.proofs import NO_HELP, Places, the_proof


def how_it_ended(model: Any, complaint: str, wrong: int | None) -> list[str]:
    """`wrong` counts the training rows that are misclassified, where that is known."""
    reason = model.stop_reason_
    steps = counted(model.n_iter_, "epoch" if model.learns_from_mistakes else "iteration")
    if not model.learns_from_mistakes:
        ending = {"converged": "Converged", "diverged": "Diverged", "stalled": "Stopped"}.get(reason)
        return [f"{ending or 'Stopped unconverged'} after {steps}.", *filter(None, [complaint])]
    if reason == "converged":
        return [f"Converged after {steps}{': the model classifies every training row' * (not wrong)}."]
    left = f", with {counted(wrong, 'training row')} misclassified" if wrong else ""
    if reason == "stalled":
        return [f"Training ended normally after {steps}, when it stopped improving{left}."]
    if model.max_iter == "auto":
        return [f"Training ended normally after {steps}{left}."]
    return [f"Reached the limit of {steps}{left}."]


def about_more_epochs(model: Any, found: Separability, places: Places) -> list[str]:
    """Whether they could get every training row right."""
    bias = "" if model.fit_intercept else " without a bias"
    if found.witness is not None:
        return [f"The classes are not separable{bias}, {NO_HELP}", the_proof(found.witness, places, 12)]
    if not found.separable:
        return ["Whether more epochs would get every row right could not be settled."]
    changes = [("keep", "last"), ("margin", 0), ("tol", None), ("standardize", True)]
    needed = [option(name, value) for name, value in changes if (getattr(model, name) or None) != (value or None)]
    needed = needed[:-1] if model.standardize == "auto" else needed
    return [
        f"The classes are separable{bias}, so more epochs could get every training row right, though that need not "
        f"help on new rows: try {listed([*needed, 'a higher ' + option('max_iter')])}."
    ]


def what_was_chosen(model: Any, support: Any) -> list[str]:
    """The penalty, the units and the threshold. `support` has each class's number of rows."""
    settings = model.settings()
    sentences = []
    for name in settings.keys() & {"alpha", "C"}:
        strength = getattr(model, f"{name}_")
        ratio = model.l1_ratio
        kind = {0: "an L2 penalty", 1: "an L1 penalty"}.get(ratio, f"a penalty that is {ratio:.0%} L1")
        penalty = f"{kind}, with {name} = {strength:.4g}" if strength else "no penalty"
        if zeros := int((model.coef_ == 0).sum()) if strength and ratio else 0:
            penalty += f", which sets {zeros:,} of {counted(model.coef_.size, 'weight')} to zero"
        if model.cross_validated_ or strength:
            by_folds = model.cross_validated_ and not model.units_
            sentences.append(f"{'Cross-validation chose' if by_folds else 'It has'} {penalty}.")
    if model.units_ is not None:
        units = counted(len(model.units_), "association unit")
        sentences.append(f"It {'chose' if settings['units'] == 'auto' else 'has'} {units}.")
    elif settings.get("units") == "auto":
        sentences.append("It chose no association units, since they did not help.")
    if hasattr(model, "support_"):
        sentences.append(f"It keeps {counted(len(model.support_), 'training row')}, with the {model.kernel} kernel.")
    if model.threshold_ is not None:
        labels = [named(label) for label in model.classes_]
        why = "as asked"
        if model.threshold == "balanced":
            why = "chosen on held-out scores for the best balanced accuracy"
        elif model.threshold == "f1":
            why = f"chosen on held-out scores for the best F1 of {labels[sought_class(model.classes_, support)]}"
        measure = "probability" if model.gives_probabilities else "score"
        sentences.append(f"The threshold is {model.threshold_:.4g}, {why}: a higher {measure} means {labels[1]}.")
    return sentences


def what_it_saw(model: Any, n_rows: int, *, in_memory: bool) -> str:
    classes = f", in {len(model.classes_):,} classes: {listed(model.classes_.tolist(), 6)}" if model.classifies else ""
    place = "" if in_memory else " The rows were read in parts, through Dask."
    return f"Trained on {counted(n_rows, 'row')} and {counted(model.n_encoded, 'feature')}{classes}.{place}"
