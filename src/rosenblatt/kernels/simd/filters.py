"""The faster twin of the bank of filters in `kernels/waveforms.py`. A lane is a band."""

import numpy as np

from rosenblatt.arrays import Floats, Integers
from rosenblatt.kernels.simd.lanes import broadcast, fma, load, store


def filter_bands(samples: Floats, edges: Integers, sections: Floats, energies: Floats) -> None:
    a1, b1, a2, b2 = load(sections[0], 0), load(sections[1], 0), load(sections[2], 0), load(sections[3], 0)
    a3, b3, gain = load(sections[4], 0), load(sections[5], 0), load(sections[6], 0)
    u1 = u2 = v1 = v2 = w1 = w2 = broadcast(0.0)
    x1 = x2 = samples[edges[0]]  # As if the first value had always been there, so an offset makes no step.
    for tick in range(len(edges) - 1):
        square = broadcast(0.0)
        for place in range(np.uint64(edges[tick]), np.uint64(edges[tick + 1])):
            u = fma(a1, u1, fma(b1, u2, broadcast(samples[place] - x2)))
            v = fma(a2, v1, fma(b2, v2, u - u2))
            w = fma(a3, w1, fma(b3, w2, v - v2))
            x1, x2, u1, u2, v1, v2, w1, w2 = samples[place], x1, u, u1, v, v1, w, w1
            square = fma(w, w, square)
        store(energies[tick], 0, square * gain * gain * broadcast(1 / (edges[tick + 1] - edges[tick])))
