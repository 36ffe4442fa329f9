"""Association units: a fixed layer in front of the one neuron that learns, which lets its boundary curve.

`sample` takes some rows, `wiring` draws `corners` and `hinges` that suit them, `curvature` asks whether any are needed,
and `audition` which are worth a long table's time. `layer` holds the result, `training` puts its outputs beside the
rows, and `stream` does so as rows arrive.
"""
