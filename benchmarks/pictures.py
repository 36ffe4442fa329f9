"""Drawing. A redraw is timed from the change of a control to the message that is ready for the browser."""

import io
from itertools import cycle

from bokeh.document import Document
from bokeh.protocol import Protocol

import rosenblatt as rb
from benchmarks.harness import Figure, median_seconds
from rosenblatt.explorer.layout import tabs_for
from rosenblatt.plot.canvas import blank_figure


def redraw(name, tab, change, limit):
    import panel as pn

    document, events = Document(), []
    document.add_root(pn.panel(tab).get_root(document))
    document.on_change(events.append)

    def changed():
        events.clear()
        change()
        assert events
        Protocol().create("PATCH-DOC", events)

    return Figure(name, 1000 * median_seconds(changed, repeats=15)[0], "ms", limit)


def setter(widget, *values):
    values = cycle(values)
    return lambda: setattr(widget, "value", next(values))


def cases(context):
    line, _ = tabs_for(None)
    yield redraw("Explorer: the line, on a new rate", line, setter(line.rate.box, 2e-3, 1e-3), 100)
    line, classify = tabs_for(None)
    line.iterations.box.value, line.tolerance.box.value = 100_000, 1e-8
    line.bias.box.value = 5000
    yield redraw("Explorer: the line, at 100,000 iterations", line, setter(line.rate.box, 2e-6, 1e-6), 300)
    classify.data.value = "Earthquakes, all rows (synthetic)"
    yield redraw("Explorer: a click among 2,000 points", classify, lambda: classify.click(30, 20), 100)
    _, classify = tabs_for(None)
    classify.data.value, classify.step.value = "Clusters that overlap", "update"
    yield redraw("Explorer: single updates, on a new rate", classify, setter(classify.rate.box, 0.5, 1), 100)
    X, y = rb.datasets.clusters(context.rows(1_000_000), (1, -1))
    model = rb.Perceptron().fit(X, y)

    def draw():
        rb.plot.boundary(model, X, y, ax=blank_figure().add_subplot()).figure.savefig(io.BytesIO(), format="png")

    yield Figure(f"`plot.boundary` on {len(y):,} points, to PNG", median_seconds(draw, repeats=3)[0], "s", 3)
