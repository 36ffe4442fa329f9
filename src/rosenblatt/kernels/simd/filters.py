"""The vectorised variant of the bank of filters in `kernels/waveforms.py`. A lane is a band."""

import numpy as np

from rosenblatt.core.arrays import Floats, Integers
from rosenblatt.kernels.simd.lanes import broadcast, fma, load, store


def filter_bands(samples: Floats, edges: Integers, sections: Floats, energies: Floats) -> None:
    a1 = load(sections[0], 0)
    b1 = load(sections[1], 0)
    a2 = load(sections[2], 0)
    b2 = load(sections[3], 0)
    a3 = load(sections[4], 0)
    b3 = load(sections[5], 0)
    gain = load(sections[6], 0)
    u1 = u2 = v1 = v2 = w1 = w2 = broadcast(0.0)
    first = edges[0]  # As if that value had always been there, so an offset makes no step.
    for tick in range(len(edges) - 1):
        square = broadcast(0.0)
        for place in range(edges[tick], edges[tick + 1]):
            inner = samples[np.uint64(max(first, place - 2))] - samples[np.uint64(max(first, place - 4))]
            x = samples[np.uint64(place)] - samples[np.uint64(max(first, place - 6))] - 3 * inner
            u = fma(a1, u1, fma(b1, u2, broadcast(x)))
            v = fma(a2, v1, fma(b2, v2, u))
            w = fma(a3, w1, fma(b3, w2, v))
            u2 = u1
            u1 = u
            v2 = v1
            v1 = v
            w2 = w1
            w1 = w
            square = fma(w, w, square)
        store(energies[tick], 0, square * gain * gain * broadcast(1 / (edges[tick + 1] - edges[tick])))
