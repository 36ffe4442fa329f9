"""Drawing. A redraw is timed from the change of a control to the message that is ready for the browser."""

import io
import json
from itertools import cycle

import rosenblatt as rb
from benchmarks.harness import Figure, median_seconds
from rosenblatt.explorer.session import Session
from rosenblatt.plot.canvas import blank_figure


def redraw(name, tab, settings, *actions, limit=100):
    """`settings` are made first, and then the `actions` are timed in turn."""
    session = Session(None)
    session.answer({"actions": [("open", tab, None)]})
    for label, value in settings.items():
        control = next(control for control in session.lesson.controls() if control.label == label)
        text = control.options.index(value) if hasattr(control, "options") else value
        session.answer({"actions": [("set", label, str(text))]})
    actions = cycle(actions)

    def changed():
        regions = session.answer({"actions": [next(actions)]})
        assert regions
        assert "was not used" not in regions.get("controls", "")
        return json.dumps(regions)

    return Figure(f"Explorer: {name}", 1000 * median_seconds(changed, repeats=15)[0], "ms", limit)


def rates(*values):
    return [("set", "Learning rate", str(value)) for value in values]


def cases(context):
    yield redraw("the line, on a new rate", "Fit a line", {}, *rates(2e-3, 1e-3))
    longest = {"Iterations": 100_000, "Tolerance": 1e-8, "Starting bias": 5000}
    yield redraw("the line, at 100,000 iterations", "Fit a line", longest, *rates(2e-6, 1e-6), limit=300)
    quakes = {"Data": "Earthquakes, all rows (synthetic)"}
    yield redraw("a click among 2,000 points", "Classify", quakes, ("click", "", [0.8, 0.2]))
    yield redraw("single updates, on a new rate", "Classify", {"Data": "Clusters that overlap"}, *rates(0.5, 1))
    yield redraw("a step of the player", "Classify", quakes, ("frame", "", 0.4), ("frame", "", 0.6))
    for bend in ("units", "a kernel"):
        settings = {"Data": "Spiral", "Bend the boundary with": bend}
        yield redraw(f"the spiral with {bend}, on a new rate", "Classify", settings, *rates(0.5, 1))
    yield redraw("the line, a row at a time", "Fit a line", {"Batch size": 1}, *rates(2e-3, 1e-3))
    X, y = rb.datasets.clusters(context.rows(1_000_000), (1, -1))
    model = rb.Perceptron().fit(X, y)

    def draw():
        rb.plot.boundary(model, X, y, ax=blank_figure().add_subplot()).figure.savefig(io.BytesIO(), format="png")

    yield Figure(f"`plot.boundary` on {len(y):,} points, to PNG", median_seconds(draw, repeats=3)[0], "s", 3)
