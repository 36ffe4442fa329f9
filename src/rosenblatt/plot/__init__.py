"""Pictures of the data, of the model and of how it learned.

Each function draws on `ax`, or on a new figure, and returns the Axes. `caption(ax)` says how to read what it drew.
None calls `show` or changes Matplotlib's settings. The names in __init__.pyi load on first use, so that the explorer
can share `style` and `geometry` without Matplotlib.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
