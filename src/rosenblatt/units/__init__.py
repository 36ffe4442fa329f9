"""Association units: a fixed layer in front of the one neuron that learns, which lets its boundary curve.

`sample` takes some rows, `wiring` draws units that suit them, `curvature` asks whether any are needed, `layer` holds
the result, and `parts` shows a trainer the rows with the units' outputs beside them.
"""
