"""Association units: a fixed layer in front of the one neuron that learns, which lets its boundary curve.

`sample` takes some rows, and `drawing` makes `corners` and `relu` features that suit them. `curvature` tests whether
any are needed, and `importance` which are worth a long table's time. `layer` holds the result, `training` puts its
outputs beside the rows, and `stream` does so as rows arrive.
"""
