"""Association units: a fixed layer in front of the one neuron that learns, which lets its boundary curve.

`sample` takes some rows, `wiring` draws `corners` and `hinges` that suit them, and `curvature` asks whether any are
needed. `layer` holds the result, `training` puts its outputs beside the rows, and `stream` does so as rows arrive.
"""
