"""What counts as an outlier: anything over so many times its usual size.

The limit depends on what is measured, and all the limits are here. `data/outliers.py` measures the usual sizes of a
table, in ways that the outliers themselves cannot sway.
"""

from typing import Any

from rosenblatt.kernels.simd.compile import inlined

COLUMN_LIMIT = 4
"""For a column's standard deviation, against its winsorised one."""

ROW_LIMIT = 3
"""For a row's standardised length, against the root mean square of all the rows' lengths."""

SLIP_LIMIT = 300
"""For a row's standardised length, against 1. So far out, it is a slip such as 999999, and not part of a long tail."""

STREAM_LIMIT = 3.5
"""For a streamed value's distance from its column's mean, against the standard deviation so far.

Values are clipped to that, so up to one outlier in twelve leaves the scale bounded.
"""

KERNEL_ROW_LIMIT = 10
"""For a row's similarity to itself in the kernel perceptron, against the median of all the rows'."""

FILL_LIMIT = 1
"""For how far a column's mean lies outside the range of most of its values, against that range. The mean fills gaps."""

UNITS_LIMIT = 5
"""For an input's distance from its mean while association units are chosen, against its standard deviation."""


@inlined
def is_outlier(size: Any, usual: Any, limit: float) -> Any:
    """Whether `size` is over `limit` times the `usual` one. To compare squares, square the limit too.

    >>> is_outlier(7.0, 2.0, ROW_LIMIT), is_outlier(6.0, 2.0, ROW_LIMIT)
    (True, False)
    """
    return size > limit * usual
