"""Prints the benchmark as Markdown."""

import argparse
import compileall
import os
import platform
import statistics
import sys
import tempfile
import warnings
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from benchmarks.harness import Case, Context, Figure, median_seconds, result_and_peak

GROUPS = {
    "jobs": "Whole jobs on real tables, against pandas and scikit-learn",
    "perceptron": "The perceptron, on one thread",
    "interfaces": "Other ways in, on one thread",
    "serving": "One raw row, and streams of hashed words, on one thread",
    "abilities": "Each ability through each interface",
    "descent": "Descent and diagnosis, on one thread",
    "features": "Text and categories from a raw table, on one thread",
    "penalties": "Penalties, on one thread",
    "counts": "Counts and prices, on one thread",
    "kernel": "The kernel perceptron, on one thread",
    "curves": "Curves against boosting, on one thread",
    "units": "Association units against gradient boosting, on one thread",
    "files": "Reading files",
    "cores": "Two threads against one",
    "commands": "Whole commands, with every core open to both sides",
    "scale": "Dask",
    "pictures": "Pictures and the explorer",
    "waveforms": "The earthquake detector, on one thread",
}
PACKAGES = "numpy", "numba", "scipy", "scikit-learn", "pandas", "pyarrow", "dask", "river", "mlpack", "obspy"
PACKAGES += "glum", "lightgbm", "skglm", "vowpalwabbit"


def memory_bandwidth():
    """Bytes a second that one core reads."""
    values = np.ones(2**26)
    return values.nbytes / median_seconds(lambda: values @ values)[0]


def duration(seconds):
    seconds = float(f"{seconds:.3g}")
    unit, size = next(
        (unit, size) for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)) if seconds >= size or unit == "µs"
    )
    return f"{seconds / size:.3g} {unit}"


def measure(case, bandwidth):
    """The table's row, the ratio, and whether both sides did the same work."""
    agreed = case.agree(case.ours(), case.theirs())
    peak = result_and_peak(case.ours)[1]
    ours, theirs = median_seconds(case.ours, case.theirs)
    ratio = theirs / ours
    target = f"{case.target:g}x{' **missed**' * (ratio < case.target)}" if case.target else ""
    share = f"{case.bytes_read / ours / bandwidth:.0%}" if case.bytes_read else ""
    cells = (
        case.name,
        case.peer,
        duration(ours),
        f"{ratio:.{1 + (ratio < 3)}f}x" if agreed else "**not the same work**",
        target,
        f"{peak / 1e6:,.0f}",
        share,
    )
    return f"| {' | '.join(cells)} |", ratio, agreed


def run_group(name, context, bandwidth):
    print(f"\n### {GROUPS[name]}\n")
    figures = []
    ratios = []
    all_agreed = True
    for item in import_module(f"benchmarks.{name}").cases(context):
        if isinstance(item, Figure):
            figures.append(item)
        elif isinstance(item, Case) and context.only in item.name:
            if not ratios:
                print("| Work | Against | Our time | Ratio | Target | Peak MB | Bandwidth |\n|" + "---|" * 7)
            row, ratio, agreed = measure(item, bandwidth)
            print(row, flush=True)
            ratios.append((ratio, item.peer))
            all_agreed &= bool(agreed)
    if name == "perceptron" and (against := [ratio for ratio, peer in ratios if peer == "scikit-learn"]):
        print(f"\nThe geometric mean against scikit-learn is {statistics.geometric_mean(against):.1f}x.")
    if figures:
        print("\n" * bool(ratios) + "| Measurement | Value | At most |\n|---|---|---|")
    for figure in figures:
        limit = f"{figure.at_most:g}{' **missed**' * (figure.value > figure.at_most)}" if figure.at_most else ""
        print(f"| {figure.name} | {figure.value:,.{0 if figure.value >= 100 else 2}f} {figure.unit} | {limit} |")
    return all_agreed


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", choices=[*GROUPS, []], help="by default, all")
    parser.add_argument("--seed", type=int, default=0, help="any but 0 changes the shapes and the data")
    parser.add_argument("--scale", type=float, default=1, help="a share of the rows, for a quick run")
    parser.add_argument("--only", default="", help="time only the rows whose name holds this text")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    os.environ["MPLBACKEND"] = "Agg"
    # An installed package has its bytecode, as the peers do. A clone may not.
    compileall.compile_dir(Path(find_spec("rosenblatt").origin).parent, quiet=1)
    for module in ("sklearn.linear_model", "scipy.linalg"):  # Their thread pools must exist to be limited.
        import_module(module)
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        bandwidth = memory_bandwidth()
        versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
        print(f"Seed {options.seed}, on {os.cpu_count()} cores, one of which reads {bandwidth / 1e9:.0f} GB/s.")
        kernels = sorted({pool.get("architecture") or "?" for pool in threadpool_info() if pool["user_api"] == "blas"})
        print(f"BLAS runs its {' and '.join(kernels)} kernels.")
        print(f"Python {platform.python_version()}, {versions}.")
        context = Context(options.seed, options.scale, Path(folder), options.only)
        agreed = [run_group(name, context, bandwidth) for name in options.groups or GROUPS]
    return 0 if all(agreed) else "In some rows the two sides did not do the same work."


if __name__ == "__main__":
    sys.exit(main())
