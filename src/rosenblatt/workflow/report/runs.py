"""How training went, in words."""

from typing import Any

from rosenblatt.core.wording import counted, listed, named, option, quoted, spelt
from rosenblatt.diagnostics.boundary import Separability
from rosenblatt.model_selection.positive import positive_place
from rosenblatt.workflow.report.curves import about_curves
from rosenblatt.workflow.report.proofs import NO_HELP, Places, the_proof


def how_it_ended(model: Any, warning: str, wrong: int | None) -> list[str]:
    """Why training stopped. `wrong` counts the training rows that are misclassified, where that is known."""
    reason = model.stop_reason_
    steps = counted(model.n_iter_, "epoch" if model.learns_from_mistakes else "iteration")
    if not model.learns_from_mistakes:
        endings = {"converged": "Converged", "diverged": "Diverged", "stalled": "Stopped"}
        sentence = f"{endings.get(reason, 'Stopped unconverged')} after {steps}."
        return [sentence, warning] if warning else [sentence]
    if reason == "converged":
        all_right = "" if wrong else ": the model classifies every training row"
        return [f"Converged after {steps}{all_right}."]
    left = f", with {counted(wrong, 'training row')} misclassified" if wrong else ""
    if reason == "stalled":
        return [f"Training ended normally after {steps}, when it stopped improving{left}."]
    if model.max_iter == "auto":
        return [f"Training ended normally after {steps}{left}."]
    return [f"Reached the limit of {steps}{left}."]


def about_more_epochs(model: Any, result: Separability, places: Places) -> list[str]:
    """Whether more epochs could get every training row right, and with which settings."""
    bias = "" if model.fit_intercept else " without a bias"
    if result.witness is not None:
        return [
            f"The classes are not separable{bias}, {NO_HELP}",
            the_proof(result.witness, places, intercept=model.fit_intercept),
        ]
    if not result.separable:
        return ["Whether more epochs would get every row right could not be settled."]
    needed = []
    if model.keep != "last":
        needed.append(option("keep", "last"))
    if model.margin:
        needed.append(option("margin", 0))
    if model.tol:
        needed.append(option("tol", None))
    if not model.standardize:
        needed.append(option("standardize", True))
    return [
        f"The classes are separable{bias}, so more epochs could get every training row right, though that need not "
        f"help on new rows: try {listed([*needed, 'a higher ' + option('max_iter')])}."
    ]


def what_was_chosen(model: Any, support: Any, positive: Any) -> list[str]:
    """The penalty, the curves, the units and the threshold. `support` has each class's number of rows."""
    settings = model.settings()
    sentences = []
    for name in settings.keys() & {"alpha", "C"}:
        if model.cross_validated_ or getattr(model, f"{name}_"):
            sentences.append(_on_the_penalty(model, name))
    sentences += about_curves(model)
    if n_left_out := getattr(model, "n_left_out_", 0):
        sentences.append(f"It left out {counted(n_left_out, 'row')} with a number enormously far from the rest.")
    if model.units_ is not None:
        units = counted(len(model.units_), "association unit")
        sentences.append(f"It {'chose' if settings['units'] == 'auto' else 'has'} {units}.")
    elif settings.get("units") == "auto":
        sentences.append("It chose no association units, since they did not help.")
    if hasattr(model, "support_"):
        sentences.append(f"It keeps {counted(len(model.support_), 'training row')}, with the {model.kernel} kernel.")
    if model.threshold_ is not None:
        sentences.append(_on_the_threshold(model, support, positive))
    return sentences


def _on_the_penalty(model: Any, name: str) -> str:
    """The kind of penalty and its regularisation strength, which is the setting `name`."""
    opening = "Cross-validation chose" if model.cross_validated_ else "It has"
    strength = getattr(model, f"{name}_")
    if strength and getattr(model, name) == "auto" and not model.l1_ratio:
        return f"It gave each term an L2 penalty of its own, typically with {name} = {strength:.3g}."
    if not strength:
        return f"{opening} no penalty."
    ratio = model.l1_ratio
    kind = {0: "an L2 penalty", 1: "an L1 penalty"}.get(ratio, f"a penalty that is {ratio:.0%} L1")
    penalty = f"{kind}, with {name} = {strength:.4g}"
    zeros = int((model.coef_ == 0).sum()) if ratio else 0
    if zeros:
        penalty += f", which sets {zeros:,} of {counted(model.coef_.size, 'weight')} to zero"
    return f"{opening} {penalty}."


def _on_the_threshold(model: Any, support: Any, positive: Any) -> str:
    labels = [named(label) for label in model.classes_]
    place = positive_place(model.classes_, support, positive)
    why = "as asked"
    if model.threshold == "balanced":
        why = "chosen on held-out scores for the best balanced accuracy"
    elif model.threshold == "f1":
        why = f"chosen on held-out scores for the best F1 of {labels[place]}"
    if place or (positive is None and not isinstance(model.threshold, str)):
        measure = "probability" if model.gives_probabilities else "score"
        return f"The threshold is {model.threshold_:.4g}, {why}: a higher {measure} means {labels[1]}."
    if model.gives_probabilities:
        return (
            f"The threshold is {1 - model.threshold_:.4g}, {why}: a higher probability of {labels[0]} means that class."
        )
    return f"The threshold is {why}: a score below {model.threshold_:.4g} means {labels[0]}."


def why_this_model(model: Any, target: str) -> str:
    """For a user who named none."""
    holds = "holds classes" if model.classifies else "looks like a quantity"
    return (
        f"The target {quoted(target)} {holds}, so the model is {model.kind}. To name another, pass {option('model')}."
    )


def what_it_saw(model: Any, n_rows: int, *, in_memory: bool) -> str:
    classes = (
        f", in {len(model.classes_):,} classes: {listed(map(spelt, model.classes_), 6)}" if model.classifies else ""
    )
    place = "" if in_memory else " The rows were read in parts, through Dask."
    return f"Trained on {counted(n_rows, 'row')} and {counted(model.n_encoded, 'feature')}{classes}.{place}"
